//! Keeping secrets from the model, and storing them.

mod masking;
mod own_keys;
mod stored;
