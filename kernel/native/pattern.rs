//! `moonlet.regex`: a regular expression, with methods that answer as Lua's string functions do.

use mlua::{IntoLua, Lua, LuaString, MultiValue, UserData, UserDataMethods};
use regex::Error;
use regex::bytes::{Captures, Regex, RegexBuilder};

use super::memory;
use crate::os;

/// A search takes memory for each group in each state.
const MAX_GROUPS: usize = 64;
/// The regex crate's own default.
const MAX_COMPILED_BYTES: usize = 10 << 20;
const PARSED_BYTES_PER_BYTE: usize = 400;

pub struct Pattern(Regex);

impl Pattern {
    pub fn new(lua: &Lua, pattern: &str) -> mlua::Result<Result<Self, String>> {
        memory::require(lua, PARSED_BYTES_PER_BYTE * pattern.len())?;
        // Compiling takes several times the size of what it gives.
        let room = os::memory::room(0, usize::MAX).map_or(usize::MAX, |room| room / 8);
        Ok(match RegexBuilder::new(pattern).size_limit(room.min(MAX_COMPILED_BYTES)).build() {
            Err(Error::CompiledTooBig(limit)) if limit < MAX_COMPILED_BYTES => {
                Err(os::memory::refusal().to_string())
            }
            Err(error) => Err(error.to_string()),
            Ok(regex) if regex.captures_len() - 1 > MAX_GROUPS => {
                Err(format!("over the limit of {MAX_GROUPS} groups; write (?:...) for those not needed"))
            }
            Ok(regex) => Ok(Self(regex)),
        })
    }

    fn search<'a>(&self, text: &'a [u8], start: Option<usize>) -> Option<Captures<'a>> {
        let start = start.unwrap_or(1).saturating_sub(1);
        if start > text.len() { None } else { self.0.captures_at(text, start) }
    }
}

impl UserData for Pattern {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method("find", |lua, pattern, (text, start): (LuaString, _)| {
            let text = text.as_bytes();
            let Some(captures) = pattern.search(&text, start) else {
                return Ok(MultiValue::from_iter([mlua::Nil]));
            };
            let whole = captures.get_match();
            let span = [whole.start() + 1, whole.end()].map(|position| position.into_lua(lua));
            span.into_iter().chain(groups(lua, &captures, 1)).collect()
        });
        methods.add_method("match", |lua, pattern, (text, start): (LuaString, _)| {
            match pattern.search(&text.as_bytes(), start) {
                Some(captures) => groups(lua, &captures, usize::from(captures.len() > 1)).collect(),
                None => Ok(MultiValue::from_iter([mlua::Nil])),
            }
        });
        methods.add_method("all", |lua, pattern, text: LuaString| {
            let text = text.as_bytes();
            let matches = lua.create_table()?;
            for found in pattern.0.find_iter(&text) {
                matches.raw_push(lua.create_string(found.as_bytes())?)?;
            }
            Ok(matches)
        });
    }
}

/// The groups from `first` on. One that took no part in the match is `false`.
fn groups(lua: &Lua, captures: &Captures, first: usize) -> impl Iterator<Item = mlua::Result<mlua::Value>> {
    captures.iter().skip(first).map(|group| match group {
        Some(group) => lua.create_string(group.as_bytes()).map(mlua::Value::String),
        None => Ok(mlua::Value::Boolean(false)),
    })
}
