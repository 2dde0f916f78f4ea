//! `/undo`, `/redo`, `/rewind` and `/retry`.

mod files;
mod rewind;
