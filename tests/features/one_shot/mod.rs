//! One task from the shell.

mod attach;
mod literal;
mod output;
mod pipes;
mod recipes;
mod schema;
mod scripts;
mod tools;
