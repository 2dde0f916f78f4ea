//! The six core tools.
