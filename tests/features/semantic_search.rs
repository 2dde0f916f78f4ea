//! Search by meaning.
