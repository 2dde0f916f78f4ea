//! Keeping secrets from the model, and storing them.

mod masking;
mod stored;
