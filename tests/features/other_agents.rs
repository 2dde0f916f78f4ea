//! The flags and variables of other agents.
