//! The three wire protocols.
