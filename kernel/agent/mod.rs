//! Messages, the log and the loop's decisions. Nothing here does I/O.

mod entry;
mod history;
pub mod json;
mod message;
mod text;

pub use entry::{Entry, FORMAT_VERSION, SNAPSHOT_MARKS};
pub use history::{History, INTERRUPTED, Item, Step};
pub use message::{Call, Image, Message, Prompt, Reply, Stop, ToolResult, ToolSpec, Usage, UserMessage};
pub use text::{Text, clip};
