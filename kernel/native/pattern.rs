//! `moonlet.regex`: a regular expression, with methods that answer as Lua's string functions do.

use mlua::{IntoLua, Lua, LuaString, MultiValue, UserData, UserDataMethods};
use regex::bytes::{Captures, Regex, RegexBuilder};

use crate::tools::expression;

/// A search takes memory for each group in each state.
const MAX_GROUPS: usize = 64;

pub struct Pattern(Regex);

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self, String> {
        let compiled = expression::compile(&mut RegexBuilder::new(pattern), pattern.len());
        let regex = compiled.map_err(|error| error.to_string())?.map_err(|error| error.to_string())?;
        if regex.captures_len() - 1 > MAX_GROUPS {
            return Err(format!("over the limit of {MAX_GROUPS} groups; write (?:...) for those not needed"));
        }
        Ok(Self(regex))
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
