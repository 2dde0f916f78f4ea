//! Compiles the bundled Lua to bytecode, and lists it with the skills and the manual for `script::bundle`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Folders in the package, and their names in the bundle.
const FOLDERS: [(&str, &str); 4] =
    [("kernel/script/runtime", "runtime"), ("lua", "lua"), ("skills", "skills"), ("docs", "docs")];
const TEXT_EXTENSIONS: [&str; 6] = ["lua", "md", "html", "css", "js", "json"];

fn main() {
    println!("cargo::rerun-if-changed=kernel/build.rs");
    let root = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap());
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    // A debug build reads the files from the checkout, so that editing one needs no rebuild.
    let embedded = env::var("PROFILE").unwrap() == "release";
    let mut code = format!("const FOLDERS: [(&str, &str); 4] = {FOLDERS:?};\n");
    writeln!(code, "const CHECKOUT: Option<&str> = {:?};", (!embedded).then_some(&root)).unwrap();

    let mut files = Vec::new();
    for (folder, name) in FOLDERS.iter().filter(|_| embedded) {
        println!("cargo::rerun-if-changed={folder}");
        collect(&root.join(folder), name, &mut files);
    }
    files.sort();

    let lua = mlua::Lua::new();
    code.push_str("static FILES: &[Embedded] = &[\n");
    for (index, (name, path)) in files.iter().enumerate() {
        let text = fs::read_to_string(path).unwrap();
        let mut bytecode = Vec::new();
        if name.ends_with(".lua") && !text.starts_with("---@meta") {
            let chunk = lua.load(&text).set_name(format!("@bundled:{name}"));
            bytecode = chunk.into_function().unwrap_or_else(|error| panic!("{error}")).dump(false);
        }
        let compiled = out.join(format!("{index}.luac"));
        fs::write(&compiled, bytecode).unwrap();
        // The runtime is not for users to copy, so its source stays out.
        let text =
            if name.starts_with("runtime/") { "\"\"".into() } else { format!("include_str!({path:?})") };
        writeln!(
            code,
            "Embedded {{ name: {name:?}, text: {text}, bytecode: include_bytes!({compiled:?}) }},"
        )
        .unwrap();
    }
    code.push_str("];\n");
    fs::write(out.join("bundle.rs"), code).unwrap();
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
