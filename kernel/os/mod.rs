//! Processes, signals, files and HTTP. All of the kernel's `unsafe` is here.

#![allow(unsafe_code)]

pub mod cancel;
pub mod files;
pub mod http;
pub mod journal;
pub mod memory;
pub mod paths;
pub mod process;
pub mod sandbox;
pub mod secrets;
pub mod signals;
pub mod system;
pub mod tty;
pub mod workers;
