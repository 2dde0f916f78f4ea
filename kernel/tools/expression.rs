//! Compiling a regular expression in the room that a memory cap leaves.

use regex::Error;
use regex::bytes::{Regex, RegexBuilder};

use crate::os::memory;

/// The regex crate's own default.
const MAX_COMPILED_BYTES: usize = 10 << 20;
const PARSED_BYTES_PER_BYTE: usize = 400;
/// For each thread that searches.
const CAPPED_CACHE_BYTES: usize = 512 << 10;

/// The outer error is a lack of memory, and the inner one a fault of the pattern.
pub fn compile(builder: &mut RegexBuilder, length: usize) -> std::io::Result<Result<Regex, Error>> {
    memory::require(PARSED_BYTES_PER_BYTE * length)?;
    if let Some(room) = memory::room(0, usize::MAX) {
        // Compiling takes several times the size of what it gives.
        builder.size_limit(MAX_COMPILED_BYTES.min(room / 8)).dfa_size_limit(CAPPED_CACHE_BYTES);
    }
    match builder.build() {
        Err(Error::CompiledTooBig(limit)) if limit < MAX_COMPILED_BYTES => Err(memory::refusal()),
        built => Ok(built),
    }
}
