//! Puts the bundled Lua, the skills and the manual into a release build, for `native::bundle`.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{env, fs};

use flate2::Compression;
use flate2::bufread::DeflateEncoder;

/// Folders in the package, and their names in the bundle.
const FOLDERS: [(&str, &str); 4] =
    [("kernel/runtime", "runtime"), ("lua", "lua"), ("skills", "skills"), ("docs", "docs")];
const TEXT_EXTENSIONS: [&str; 6] = ["lua", "md", "html", "css", "js", "json"];
/// Neighbouring texts are deflated together until they come to this, which saves an eighth of their room. More would
/// make each slower to read.
const BLOCK_BYTES: usize = 24 << 10;
/// Bytecode loads faster than text, but takes several times the room, and to unpack it would cost more than to load
/// it. So only these have any: the runtime, what the index lists, and the files whose paths begin so, which nearly every
/// run needs. The rest is compiled on first use.
const OFTEN_USED: &str = "\
    index stages compaction/measure compaction/tokens front/glyphs front/slash front/subject memory/places \
    models/catalog models/choice models/describe models/effort models/families models/given models/keys \
    models/mend_memory models/mends models/naming models/places models/presets models/registry models/route \
    models/seller models/variables one_shot/api one_shot/progress one_shot/report other_agents/aliases \
    other_agents/api packs/contents packs/hand_over packs/pins packs/scripts permissions/api \
    permissions/audit_log permissions/shell/harmless project/api project/around project/commands \
    project/has_utf8 project/imports project/is_installed project/other_shell project/places \
    project/repository prompt/api prompt/facts prompt/sections receipt/api receipt/ledger secrets/names \
    skills/api skills/cache skills/catalog skills/find skills/listing skills/names skills/places \
    skills/slash std/encoding std/lists std/mode std/once std/profile std/ui undo/api";

fn main() {
    println!("cargo::rerun-if-changed=kernel/build");
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap());
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    // A debug build reads the files from the checkout, so that editing one needs no rebuild.
    let checkout = (env::var("PROFILE").unwrap() != "release").then_some(&root);
    let mut files = BTreeMap::new();
    for (folder, name) in FOLDERS.iter().filter(|_| checkout.is_none()) {
        println!("cargo::rerun-if-changed={folder}");
        collect(&root.join(folder), name, &mut files);
    }

    let (mut entries, mut bytecode) = (String::new(), Vec::new());
    let mut blocks = Vec::<Vec<u8>>::new();
    for (name, source) in &files {
        if blocks.last().is_none_or(|block| block.len() > BLOCK_BYTES) {
            blocks.push(Vec::new());
        }
        let block = blocks.len() - 1;
        let is_runtime = name.starts_with("runtime/");
        // The runtime is not for users to copy, so it needs no text.
        let text = append(&mut blocks[block], if is_runtime { b"" } else { source.as_bytes() });
        let is_code = name.ends_with(".lua") && !source.starts_with("---@meta");
        let path = name.trim_start_matches("lua/");
        let is_often_used = is_runtime
            || files["lua/index.lua"].contains(path)
            || OFTEN_USED.split(' ').any(|start| path.starts_with(start));
        let code = (is_code && is_often_used).then(|| append(&mut bytecode, &compile(name, source)));
        entries +=
            &format!("Embedded {{ name: {name:?}, block: {block}, text: {text:?}, bytecode: {code:?} }},\n");
    }
    let mut texts = Vec::new();
    let blocks = Vec::from_iter(blocks.iter().map(|block| append(&mut texts, &deflate(block))));
    let index = [
        format!("const FOLDERS: [(&str, &str); 4] = {FOLDERS:?};"),
        format!("const CHECKOUT: Option<&str> = {checkout:?};"),
        format!("static BLOCKS: &[Range<usize>] = &{blocks:?};"),
        format!("static FILES: &[Embedded] = &[\n{entries}];"),
    ];
    fs::write(out.join("bundle.rs"), index.join("\n")).unwrap();
    fs::write(out.join("texts"), texts).unwrap();
    fs::write(out.join("bytecode"), bytecode).unwrap();
}

/// Not stripped, so that an error names its file and line.
fn compile(name: &str, source: &str) -> Vec<u8> {
    let lua = mlua::Lua::new();
    let function = lua.load(source).set_name(format!("@bundled:{name}")).into_function();
    function.unwrap_or_else(|error| panic!("{error}")).dump(false)
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    DeflateEncoder::new(bytes, Compression::best()).read_to_end(&mut packed).unwrap();
    packed
}

fn append(blob: &mut Vec<u8>, bytes: &[u8]) -> Range<usize> {
    blob.extend_from_slice(bytes);
    blob.len() - bytes.len()..blob.len()
}

fn collect(folder: &Path, name: &str, files: &mut BTreeMap<String, String>) {
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let path = entry.unwrap().path();
        let name = format!("{name}/{}", path.file_name().unwrap().display());
        if path.is_dir() {
            collect(&path, &name, files);
        } else if TEXT_EXTENSIONS.iter().any(|extension| path.extension() == Some(extension.as_ref())) {
            files.insert(name, fs::read_to_string(path).unwrap());
        }
    }
}
