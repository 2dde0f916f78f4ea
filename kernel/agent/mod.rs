//! Messages, the log and the loop's decisions. Nothing here does I/O.

mod message;
mod text;

pub use message::{Call, Image, Message, Prompt, Reply, Stop, ToolResult, ToolSpec, Usage, UserMessage};
pub use text::{Text, clip};
