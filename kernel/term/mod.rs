//! The line editor, and the one way to the screen.

mod editor;
mod screen;

pub use editor::{Line, read_line};
pub use screen::{clean, restore, write};
