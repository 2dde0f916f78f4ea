//! Puts the bundled Lua (as bytecode), the skills and the manual into a release build, for `script::bundle`.

mod bytecode;
mod linking;
#[path = "../script/packing.rs"]
mod packing;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Folders in the package, and their names in the bundle.
const FOLDERS: [(&str, &str); 4] =
    [("kernel/script/runtime", "runtime"), ("lua", "lua"), ("skills", "skills"), ("docs", "docs")];
const TEXT_EXTENSIONS: [&str; 6] = ["lua", "md", "html", "css", "js", "json"];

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
    // What every start needs lies together, so that few pages of the binary are touched.
    files.sort_by_key(|(name, _)| (name.starts_with("lua/lib/"), name.clone()));

    let mut code = format!("const FOLDERS: [(&str, &str); 4] = {FOLDERS:?};\n");
    writeln!(code, "const CHECKOUT: Option<&str> = {:?};", (!is_release).then_some(&root)).unwrap();
    code.push_str("static FILES: &[Embedded] = &[\n");
    let (mut plain, mut texts) = (Vec::new(), Vec::new());
    for (name, path) in &files {
        let text = fs::read_to_string(path).unwrap();
        let is_script = name.ends_with(".lua") && !text.starts_with("---@meta");
        let bytecode =
            append(&mut plain, &if is_script { bytecode::compile(name, &text) } else { Vec::new() });
        let text = match name.split('/').next() {
            // The runtime is not for users to copy, and skills are read at every start.
            Some("runtime") => "Plain(0..0)".to_owned(),
            Some("skills") => format!("Plain({:?})", append(&mut plain, text.as_bytes())),
            _ => format!("Packed({:?})", append(&mut texts, text.as_bytes())),
        };
        writeln!(code, "Embedded {{ name: {name:?}, text: Place::{text}, bytecode: {bytecode:?} }},")
            .unwrap();
    }
    code.push_str("];\n");
    let packed = packing::pack(&texts);
    assert!(packing::unpack(&packed, texts.len()) == texts);
    writeln!(code, "const PACKED_BYTES: usize = {};", packed.len()).unwrap();
    fs::write(out.join("bundle.rs"), code).unwrap();
    fs::write(out.join("plain"), plain).unwrap();
    fs::write(out.join("packed"), packed).unwrap();

    if is_release {
        for option in linking::options_that_work(&out) {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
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
