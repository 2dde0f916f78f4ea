//! The scripts, skills and manual that ship inside the binary.

use std::borrow::Cow;
use std::fs;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use flate2::bufread::DeflateDecoder;
use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, Table};

use super::Runtime;

/// A file, by its places in one of the `BLOCKS` of `TEXTS`, once that is unpacked, and in `BYTECODE`.
struct Embedded {
    name: &'static str,
    block: usize,
    text: Range<usize>,
    bytecode: Option<Range<usize>>,
}

static TEXTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/texts"));
static BYTECODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bytecode"));

// FOLDERS, CHECKOUT (in a debug build) and in a release build BLOCKS and FILES, which is sorted by name.
include!(concat!(env!("OUT_DIR"), "/bundle.rs"));

pub fn install(runtime: &Runtime) -> mlua::Result<()> {
    runtime.define("bundled_names", |_, _, folder: String| Ok(names(&folder)))?;
    runtime.define("bundled_text", |_, _, name: String| Ok(text(&name)))?;
    runtime.define("bundled_chunk", |lua, _, (name, globals): (String, _)| compiled(lua, &name, globals))
}

/// A bundled script as a function, ready to run with `globals`.
pub fn compiled(lua: &Lua, name: &str, globals: Option<Table>) -> mlua::Result<Option<Function>> {
    let (bytes, mode) = match embedded(name).and_then(|file| file.bytecode.clone()) {
        Some(place) => (Some(Cow::Borrowed(&BYTECODE[place])), ChunkMode::Binary),
        None => (text(name).map(|text| text.into_bytes().into()), ChunkMode::Text),
    };
    let Some(bytes) = bytes else { return Ok(None) };
    let chunk = lua.load(&*bytes).set_mode(mode).set_name(format!("@bundled:{name}"));
    chunk.set_environment(globals.unwrap_or_else(|| lua.globals())).into_function().map(Some)
}

fn text(name: &str) -> Option<String> {
    let Some(file) = embedded(name) else { return fs::read_to_string(in_checkout(name)?).ok() };
    let mut block = vec![0; file.text.end];
    DeflateDecoder::new(&TEXTS[BLOCKS[file.block].clone()]).read_exact(&mut block).ok()?;
    String::from_utf8(block.split_off(file.text.start)).ok()
}

/// Every file below `folder`, relative to it, in order.
fn names(folder: &str) -> Vec<String> {
    let below = |file: &Embedded| Some(file.name.strip_prefix(folder)?.strip_prefix('/')?.to_owned());
    let mut names: Vec<_> = FILES.iter().filter_map(below).collect();
    if let Some(root) = in_checkout(folder) {
        list(&root, "", &mut names);
    }
    names.sort();
    names
}

fn list(folder: &Path, prefix: &str, names: &mut Vec<String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            list(&entry.path(), &format!("{name}/"), names);
        } else {
            names.push(name);
        }
    }
}

fn embedded(name: &str) -> Option<&'static Embedded> {
    FILES.binary_search_by_key(&name, |file| file.name).ok().map(|index| &FILES[index])
}

fn in_checkout(name: &str) -> Option<PathBuf> {
    let (top, rest) = name.split_once('/').unwrap_or((name, ""));
    let (folder, _) = FOLDERS.iter().find(|(_, bundled)| *bundled == top)?;
    let stays_inside = rest.is_empty() || rest.split('/').all(|part| !matches!(part, "" | ".."));
    stays_inside.then_some(Path::new(CHECKOUT?).join(folder).join(rest))
}
