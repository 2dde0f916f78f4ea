//! The REPL and the terminal's view, on a pseudo-terminal with a screen emulator.

mod commands;
mod reading;
mod scripts;
mod shell;
mod terminals;
mod typing;
mod working;
