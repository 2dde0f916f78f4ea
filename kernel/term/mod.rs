//! The line editor, and the one way to the screen.

pub mod editor;
mod output;
mod width;

pub use output::{clean, clean_length, is_capable, make_raw, restore, write};
pub use width::{fitting, width};
