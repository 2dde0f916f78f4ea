//! Pure functions on text that would be too slow, or too easy to get wrong, in Lua.

use aws_lc_rs::digest;
use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::Encoding;
use mlua::{BString, Lua, LuaString};

use super::pattern::Pattern;
use super::{Host, Json, Runtime};
use crate::agent::clip;
use crate::os::system;
use crate::tools::bash::Filter;
use crate::tools::{diff, glob, image, spelling};

const MAX_RANDOM_BYTES: usize = 1024;

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("regex", |_, _, pattern: String| Ok(Pattern::new(&pattern)))?;
    runtime.define("hash", |_, _, text: LuaString| {
        Ok(hex(digest::digest(&digest::SHA256, &text.as_bytes()).as_ref()))
    })?;
    runtime.define("random", |_, _, count: usize| match count {
        0..=MAX_RANDOM_BYTES => Ok(hex(&system::random(count)?)),
        _ => Err(mlua::Error::runtime(format!("random gives at most {MAX_RANDOM_BYTES} bytes"))),
    })?;
    runtime.define("base64", |_, _, bytes: LuaString| Ok(BASE64_STANDARD.encode(bytes.as_bytes())))?;
    runtime.define("from_base64", |_, _, text: LuaString| {
        Ok(BASE64_STANDARD.decode(text.as_bytes()).map(BString::from).map_err(|error| error.to_string()))
    })?;
    runtime.define("from_percent", |_, _, text: LuaString| {
        Ok(BString::from_iter(percent_encoding::percent_decode(&text.as_bytes())))
    })?;
    runtime.define("clip", |_, _, (text, limit): (LuaString, usize)| {
        Ok(clip(&text.to_string_lossy(), limit).to_owned())
    })?;
    runtime.define("decode", decode)?;
    runtime.define("diff", |_, _, (old, new): (LuaString, LuaString)| {
        Ok(diff::unified(&old.to_string_lossy(), &new.to_string_lossy()))
    })?;
    runtime.define("edit_distance", |_, _, (from, to): (LuaString, LuaString)| {
        Ok(spelling::distance(&from.to_string_lossy(), &to.to_string_lossy()))
    })?;
    runtime.define("glob", |_, _, (pattern, path): (LuaString, LuaString)| {
        Ok(glob::matches(&pattern.to_string_lossy(), &path.to_string_lossy()))
    })?;
    runtime.define("output_filter", |lua, host, ()| {
        let mut filter = Filter::new(&host.secrets);
        lua.create_function_mut(move |lua, chunk: Option<LuaString>| {
            lua.create_string(filter.pass(chunk.map(|chunk| chunk.as_bytes()).as_deref()))
        })
    })?;
    runtime.define("image", |_, _, bytes: LuaString| {
        Ok(image::load(&bytes.as_bytes()).map(|image| Json(image.to_json())))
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
        if host.secrets.find(&text.as_bytes()).is_empty() {
            return Ok(text);
        }
        lua.create_string(&*host.secrets.mask(&text.to_string_lossy()))
    })
}

/// A byte order mark decides, or else the label. What is not valid in that encoding becomes U+FFFD.
fn decode(
    _: &Lua,
    _: &Host,
    (bytes, label): (LuaString, Option<LuaString>),
) -> mlua::Result<Result<String, String>> {
    let (bytes, label) = (bytes.as_bytes(), label.map_or("utf-8".into(), |label| label.to_string_lossy()));
    let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
    Ok(match marked.or_else(|| Encoding::for_label_no_replacement(label.as_bytes())) {
        Some(encoding) => Ok(encoding.decode_with_bom_removal(&bytes).0.into_owned()),
        None => Err(format!("the encoding \"{label}\" is unknown")),
    })
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
