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
/// Bytecode loads faster than text, but takes three times the room. Most runs need none of the files whose paths
/// begin so, beyond what the index lists, so those are compiled on first use. All other bytecode but the
/// runtime's is deflated, which halves it.
const SELDOM_USED: &str = "\
    acp/ best_of/ extending/ fetch/ goals/ help/ hooks/ jobs/ map/ mcp/ panel/ permissions/ questions/ sandbox/ \
    semantic_search/ sessions/ small_models/ subagents/ worktrees/ checks/run checks/syntax compaction/chart \
    compaction/choosing compaction/commands compaction/compact compaction/items compaction/mask \
    compaction/overflow compaction/pins compaction/steps compaction/summary deferred_tools/lookup \
    front/config_edit front/http front/mentions front/query front/terminal/diff front/terminal/markdown/ \
    front/terminal/plain_text front/terminal/programs front/url input/shell memory/command memory/facts \
    memory/passed_over memory/recall memory/search memory/terms models/abilities models/commands \
    models/doctor models/key_command models/listing models/login models/mend models/query models/rejections \
    models/remedies models/servers old_names one_shot/attach one_shot/tools other_agents/front_end \
    other_agents/whole_replies packs/add packs/checkout packs/command packs/copy packs/manifest \
    packs/marketplace packs/report packs/source packs/store project/is_script project/scripts_in project/stand_in receipt/changes \
    receipt/listing recovery/advice recovery/other_names recovery/server_errors recovery/stray_calls \
    recovery/waits repl/commands repl/completion repl/relay repl/shell secrets/command secrets/files \
    secrets/placeholders secrets/store skills/active skills/command skills/files skills/scan skills/search \
    skills/slots skills/template skills/tool skills/walk std/new_file std/rpc todos/list undo/commands \
    undo/diff undo/format_1 undo/kept undo/restore undo/rewind undo/standing undo/take_back";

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

    let (mut entries, mut texts, mut bytecode) = (String::new(), Vec::new(), Vec::new());
    for (name, source) in &files {
        let is_runtime = name.starts_with("runtime/");
        // The runtime is not for users to copy, so it needs no text.
        let text = append(&mut texts, &deflate(if is_runtime { b"" } else { source.as_bytes() }));
        let is_code = name.ends_with(".lua") && !source.starts_with("---@meta");
        let path = name.trim_start_matches("lua/");
        let is_always_used = is_runtime || files["lua/index.lua"].contains(path);
        let is_seldom_used = !is_always_used && SELDOM_USED.split(' ').any(|start| path.starts_with(start));
        let code = (is_code && !is_seldom_used).then(|| {
            let code = compile(name, source);
            append(&mut bytecode, &if is_runtime { code } else { deflate(&code) })
        });
        let fields =
            format!("name: {name:?}, text: {text:?}, bytecode: {code:?}, is_packed: {}", !is_runtime);
        entries += &format!("Embedded {{ {fields} }},\n");
    }
    let index = [
        format!("const FOLDERS: [(&str, &str); 4] = {FOLDERS:?};"),
        format!("const CHECKOUT: Option<&str> = {checkout:?};"),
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
