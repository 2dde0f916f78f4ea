//! Linker options that make the release binary smaller, on disk and in memory. Not every linker and C library
//! takes them, so each is first tried on a small program, and left out if that does not build and run.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

pub fn options_that_work(out: &Path) -> Vec<String> {
    let variable = |name| env::var(name).unwrap_or_default();
    // A build with debug information is for a debugger or a profiler, which needs the unwinding tables.
    if variable("HOST") != variable("TARGET") || variable("DEBUG") == "true" {
        return Vec::new();
    }
    let layout = out.join("layout.ld");
    fs::write(&layout, include_str!("layout.ld")).unwrap();
    let wanted = [
        // glibc reads these from 2.36 on.
        "-Wl,-z,pack-relative-relocs".to_owned(),
        format!("-Wl,--no-eh-frame-hdr,-T,{}", layout.display()),
    ];
    let (source, program) = (out.join("probe.rs"), out.join("probe"));
    fs::write(&source, "fn main() { println!(\"{:?}\", std::env::args()) }").unwrap();
    let succeeds = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    let works = |option: &String| {
        let mut rustc = Command::new(variable("RUSTC"));
        rustc.arg(&source).arg("-o").arg(&program).args(["-Cpanic=abort", &format!("-Clink-arg={option}")]);
        rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
        rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
        succeeds(&mut rustc) && succeeds(&mut Command::new(&program))
    };
    wanted.into_iter().filter(works).collect()
}
