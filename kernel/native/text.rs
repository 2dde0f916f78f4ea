//! Pure functions on text that would be too slow, or too easy to get wrong, in Lua.

use std::borrow::Cow;

use aws_lc_rs::digest;
use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::Encoding;
use mlua::{Lua, LuaString, Value, Variadic};

use super::pattern::Pattern;
use super::{Host, Runtime, memory};
use crate::agent::clip;
use crate::os::memory::refusal;
use crate::os::system;
use crate::tools::bash::Filter;
use crate::tools::{diff, glob, image, spelling};

const MAX_RANDOM_BYTES: usize = 1024;
const LONGEST_CHARACTER: usize = 4;
/// A diff lists the lines of both texts, and notes the changes among them.
const DIFF_BYTES_PER_LINE: usize = 64;

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("regex", |_, _, pattern: LuaString| Ok(Pattern::new(&pattern.to_str()?)))?;
    runtime.define("hash", |_, _, text: LuaString| {
        Ok(hex(digest::digest(&digest::SHA256, &text.as_bytes()).as_ref()))
    })?;
    runtime.define("random", |_, _, count: usize| match count {
        0..=MAX_RANDOM_BYTES => Ok(hex(&system::random(count)?)),
        _ => Err(mlua::Error::runtime(format!("random gives at most {MAX_RANDOM_BYTES} bytes"))),
    })?;
    runtime.define("base64", |lua, _, bytes: LuaString| {
        memory::require(lua, bytes.as_bytes().len() / 3 * 4)?;
        memory::string(lua, BASE64_STANDARD.encode(bytes.as_bytes()))
    })?;
    runtime.define("from_base64", |lua, _, text: LuaString| {
        memory::require(lua, text.as_bytes().len())?;
        match BASE64_STANDARD.decode(text.as_bytes()) {
            Ok(bytes) => memory::string(lua, bytes).map(Ok),
            Err(error) => Ok(Err(error.to_string())),
        }
    })?;
    runtime.define("from_percent", |lua, _, text: LuaString| {
        memory::require(lua, 2 * text.as_bytes().len())?;
        memory::string(lua, Vec::from_iter(percent_encoding::percent_decode(&text.as_bytes())))
    })?;
    runtime.define("clip", |lua, _, (text, limit): (LuaString, usize)| {
        let bytes = text.as_bytes();
        // Mending never shortens text, so what lies further on can't matter.
        let start = bytes.get(..limit.saturating_add(LONGEST_CHARACTER)).unwrap_or(&bytes);
        memory::string(lua, clip(&memory::text(lua, start)?, limit))
    })?;
    runtime.define("decode", decode)?;
    runtime.define("diff", |lua, _, texts| {
        let unified = with_both(lua, texts, |old, new| {
            let lines = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count();
            let most = 3 * (old.len() + new.len()) + DIFF_BYTES_PER_LINE * (lines(old) + lines(new));
            memory::require(lua, most).map(|()| diff::unified(old, new))
        })?;
        memory::string(lua, unified)
    })?;
    runtime.define("edit_distance", |lua, _, texts| {
        with_both(lua, texts, |from, to| {
            memory::require(lua, 8 * from.len() + 56 * to.len()).map(|()| spelling::distance(from, to))
        })
    })?;
    runtime.define("glob", |lua, _, texts| {
        with_both(lua, texts, |pattern, path| {
            memory::require(lua, 64 * pattern.len() + 8 * path.len()).map(|()| glob::matches(pattern, path))
        })
    })?;
    runtime.define("output_filter", |lua, host, ()| {
        let mut filter = Filter::new(&host.secrets);
        lua.create_function_mut(move |lua, (chunk, wants_rest): (Option<LuaString>, Value)| {
            let chunk = chunk.map(|chunk| chunk.as_bytes());
            memory::require(lua, 6 * chunk.as_ref().map_or(0, |chunk| chunk.len()))?;
            // Even a nil in second place would change a call such as `table.insert(list, filter(chunk))`.
            let mut texts = Variadic::from(vec![memory::string(lua, filter.pass(chunk.as_deref()))?]);
            if wants_rest == Value::Boolean(true) {
                texts.push(memory::string(lua, filter.unsettled())?);
            }
            Ok(texts)
        })
    })?;
    runtime.define("image_type", |_, _, bytes: LuaString| Ok(image::sniff(&bytes.as_bytes())))?;
    runtime.define("has_room", |lua, _, bytes: usize| {
        Ok(memory::require(lua, bytes).map(|()| true).map_err(|_| refusal().to_string()))
    })?;
    runtime.define("add_secret", |_, host, secret: LuaString| {
        host.secrets.add(&secret.to_string_lossy());
        Ok(())
    })?;
    runtime.define("add_secret_pattern", |_, host, (prefixes, pattern): (_, String)| {
        host.secrets.add_pattern(prefixes, &pattern);
        Ok(())
    })?;
    runtime.define("masked", |lua, host, text: LuaString| {
        let bytes = text.as_bytes();
        if host.secrets.find(&bytes).is_empty() {
            return Ok(text);
        }
        let text = memory::text(lua, &bytes)?;
        memory::require(lua, 2 * text.len())?;
        memory::string(lua, &*host.secrets.mask(&text))
    })
}

fn with_both<T>(
    lua: &Lua,
    (one, other): (LuaString, LuaString),
    work: impl FnOnce(&str, &str) -> mlua::Result<T>,
) -> mlua::Result<T> {
    work(&memory::text(lua, &one.as_bytes())?, &memory::text(lua, &other.as_bytes())?)
}

/// A byte order mark decides, or else the label. What is not valid in that encoding becomes U+FFFD.
fn decode(
    lua: &Lua,
    _: &Host,
    (bytes, label): (LuaString, Option<LuaString>),
) -> mlua::Result<Result<LuaString, String>> {
    let (bytes, label) = (bytes.as_bytes(), label.map_or("utf-8".into(), |label| label.to_string_lossy()));
    let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    let Some(encoding) = marked.or_else(|| Encoding::for_label_no_replacement(label.as_bytes())) else {
        return Ok(Err(format!("the encoding \"{label}\" is unknown")));
    };
    // The decoder sets aside three bytes for each, but none for text that needs no change.
    let is_unchanged = encoding == encoding_rs::UTF_8 && str::from_utf8(&bytes).is_ok();
    memory::require(lua, if is_unchanged { 0 } else { 3 * bytes.len() })?;
    let mut text = encoding.decode_with_bom_removal(&bytes).0;
    if let Cow::Owned(text) = &mut text {
        text.shrink_to_fit();
    }
    memory::string(lua, &*text).map(Ok)
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
