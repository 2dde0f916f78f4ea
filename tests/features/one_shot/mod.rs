//! One task from the shell.

mod output;
mod pipes;
mod recipes;
mod schema;
