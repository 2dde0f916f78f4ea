//! Puts the bundled Lua (as bytecode), the skills and the manual into a release build, for `native::bundle`.

mod bytecode;
mod linking;
#[path = "../native/packing.rs"]
mod packing;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Folders in the package, and their names in the bundle.
const FOLDERS: [(&str, &str); 4] =
    [("kernel/runtime", "runtime"), ("lua", "lua"), ("skills", "skills"), ("docs", "docs")];
const TEXT_EXTENSIONS: [&str; 6] = ["lua", "md", "html", "css", "js", "json"];
/// The folders of `lua/lib/` whose bytecode is not packed, since unpacking it would slow every start.
const USED_BY_EVERY_RUN: [&str; 6] = ["context", "frontend", "markdown", "memory", "models", "secrets"];

fn main() {
    println!("cargo::rerun-if-changed=kernel/build");
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap());
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    // A debug build reads the files from the checkout, so that editing one needs no rebuild.
    let is_release = env::var("PROFILE").unwrap() == "release";
    let mut files = Vec::new();
    for (folder, name) in FOLDERS.iter().filter(|_| is_release) {
        println!("cargo::rerun-if-changed={folder}");
        collect(&root.join(folder), name, &mut files);
    }
    files.sort();

    let mut bundle = Bundle::default();
    for (name, path) in &files {
        bundle.add(name, &fs::read_to_string(path).unwrap());
    }
    bundle.write(&out, (!is_release).then_some(&root));

    if is_release {
        for option in linking::options_that_work(&out) {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
}

#[derive(Default)]
struct Bundle {
    /// Rust source, an `Embedded` for each file.
    entries: String,
    plain: Vec<u8>,
    /// Packed one by one, to be quick to get at.
    modules: Vec<u8>,
    /// Packed as one, to be small.
    texts: Vec<u8>,
}

impl Bundle {
    fn add(&mut self, name: &str, text: &str) {
        let bytecode = if name.ends_with(".lua") && !text.starts_with("---@meta") {
            format!("Some(Place::{})", self.add_bytecode(name, &bytecode::compile(name, text)))
        } else {
            "None".to_owned()
        };
        let text = match name.split('/').next() {
            // The runtime is not for users to copy, and skills are read at every start.
            Some("runtime") => "Plain(0..0)".to_owned(),
            Some("skills") => format!("Plain({:?})", append(&mut self.plain, text.as_bytes())),
            _ => format!("Text({:?})", append(&mut self.texts, text.as_bytes())),
        };
        writeln!(self.entries, "Embedded {{ name: {name:?}, text: Place::{text}, bytecode: {bytecode} }},")
            .unwrap();
    }

    fn add_bytecode(&mut self, name: &str, bytecode: &[u8]) -> String {
        let feature = name.strip_prefix("lua/lib/").and_then(|module| module.split_once('/'));
        if feature.is_none_or(|(folder, _)| USED_BY_EVERY_RUN.contains(&folder)) {
            return format!("Plain({:?})", append(&mut self.plain, bytecode));
        }
        let start = append(&mut self.modules, &checked_pack(bytecode)).start;
        format!("Module {{ start: {start}, length: {} }}", bytecode.len())
    }

    fn write(self, out: &Path, checkout: Option<&PathBuf>) {
        let texts_start = self.modules.len();
        let packed = [self.modules, checked_pack(&self.texts)].concat();
        let code = [
            format!("const FOLDERS: [(&str, &str); 4] = {FOLDERS:?};"),
            format!("const CHECKOUT: Option<&str> = {checkout:?};"),
            format!("const PACKED_BYTES: usize = {};", packed.len()),
            format!("const TEXTS_START: usize = {texts_start};"),
            format!("static FILES: &[Embedded] = &[\n{}];", self.entries),
        ];
        fs::write(out.join("bundle.rs"), code.join("\n")).unwrap();
        fs::write(out.join("plain"), self.plain).unwrap();
        fs::write(out.join("packed"), packed).unwrap();
    }
}

fn checked_pack(bytes: &[u8]) -> Vec<u8> {
    let packed = packing::pack(bytes);
    assert!(packing::unpack(&packed, bytes.len()) == bytes);
    packed
}

fn append(blob: &mut Vec<u8>, bytes: &[u8]) -> std::ops::Range<usize> {
    blob.extend_from_slice(bytes);
    blob.len() - bytes.len()..blob.len()
}

fn collect(folder: &Path, name: &str, files: &mut Vec<(String, PathBuf)>) {
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let path = entry.unwrap().path();
        let name = format!("{name}/{}", path.file_name().unwrap().display());
        if path.is_dir() {
            collect(&path, &name, files);
        } else if TEXT_EXTENSIONS.iter().any(|extension| path.extension() == Some(extension.as_ref())) {
            files.push((name, path));
        }
    }
}
