//! The forms in which small models write an edit.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The file after a model has answered each request with `reply`.
fn edited(path: &str, old: &str, prompt: &str, reply: &str) -> String {
    let (project, reply) = (Project::new(), reply.to_owned());
    project.user_config(json!({"syntax_check": false})).write(path, old);
    run_small(&project, &Server::with(move |_| say(&reply)), &["-y", &format!("{prompt} in {path}.")]);
    project.read(path)
}

const PYTHON: &str = "# Licence.\nimport os\n\nLIMIT = 1\n\n\nclass A:\n    size = 2\n\n    @cached\n    def get(self):\n        \
                      return 1\n\n    def put(self):\n        return 2\n\n\ndef free():\n    return 3\n";
const SCRIPT: &str = "// Adds.\nfunction add(a, b) {\n  return a - b;\n}\n\nmodule.exports = { add };\n";

#[test]
fn a_function_takes_the_place_of_its_namesake_and_nothing_else_changes() {
    for (reply, old, new) in [
        ("```python\ndef free():\n    return 4\n\nprint(free())\n```", "return 3", "return 4"),
        ("So:\n```\ndef get(self):\n    return 4\n```\nDone.", "return 1", "return 4"),
        ("```py\nclass A:\n    def put(self):\n        return 4\n```", "return 2", "return 4"),
        (
            "1. Use this:\n   ```py\n   # m.py\n   def free():\n       return 4\n   ```",
            "return 3",
            "return 4",
        ),
        ("```py\nLIMIT = 4\n```", "LIMIT = 1", "LIMIT = 4"),
        ("```py\nimport re\n\ndef free():\n    return 3\n```", "import os", "import re\nimport os"),
        ("```py\ndef other():\n    pass\n```", "return 3\n", "return 3\n\ndef other():\n    pass\n"),
        (
            "m.py\n<<<<<<< SEARCH\nreturn 2\n=======\nx = 4\nreturn x\n>>>>>>> REPLACE",
            "return 2",
            "x = 4\n        return x",
        ),
        (
            "```py\n<<<<<<< SEARCH\n    return 3\n=======\n    return 4\n>>>>>>> REPLACE\n```",
            "return 3",
            "return 4",
        ),
        (
            "```diff\n--- a/m.py\n+++ b/m.py\n@@\n def free():\n-    return 3\n+    return 4\n```",
            "return 3",
            "return 4",
        ),
    ] {
        assert_eq!(edited("m.py", PYTHON, "Fix it", reply), PYTHON.replace(old, new), "{reply}");
    }
    let reply = "```js\nfunction add(a, b) {\n  return a + b;\n}\nconsole.log(add(1, 2));\n```";
    let windows = format!("\u{feff}{}", SCRIPT.replace('\n', "\r\n"));
    assert_eq!(edited("m.js", &windows, "Fix it", reply), windows.replace(" - ", " + "));
}

#[test]
fn a_block_is_fitted_to_its_language_and_its_place() {
    let class = "class A {\n  z() {\n    return 0;\n  }\n  add(a) {\n    return -a;\n  }\n}\n";
    let go = "package a\n\nimport \"fmt\"\n\nfunc Z() {\n}\n\nfunc Up() {\n\tx()\n}\n";
    let c = "int f(int a);\n\nint z(void) {\n}\n\nint f(int a)\n{\n  a--;\nout:\n  return a;\n}\n";
    for (path, text, code, old, new) in [
        ("m.js", class, "add(a) {\n  return a;\n}", "-a", "a"),
        ("m.js", "export function f() {\n  x;\n}\n", "function f() {\n  y;\n}", "x;", "y;"),
        ("m.js", class, "function add(a) {\n  return a;\n}", "-a", "a"),
        (
            "m.ts",
            "export function f() {\n  x;\n}\nexport function g() {}\n",
            "function f() {\n  y;\n}",
            "x;",
            "y;",
        ),
        (
            "m.js",
            "exports.f = () => {\n  x;\n};\nexports.g = 1;\n",
            "exports.f = () => {\n  y;\n};",
            "x;",
            "y;",
        ),
        (
            "m.go",
            go,
            "import (\n\t\"fmt\"\n\t\"os\"\n)\n\nfunc Up() {\n\tx()\n}",
            "import",
            "import \"os\"\nimport",
        ),
        ("m.c", c, "int f(int a)\n{\n  a++;\nout:\n  return a;\n}", "a--", "a++"),
        (
            "m.c",
            "void\nf (int a)\n{\n  x;\n}\n\nint z;\n",
            "void f(int a) {\n  y;\n}",
            "void\nf (int a)\n{\n  x;",
            "void f(int a) {\n  y;",
        ),
        ("m.pm", "sub f {\n  x;\n}\n\nsub g {\n}\n1;\n", "sub f {\n  y;\n}", "x;", "y;"),
        ("m.py", PYTHON, "class A:\n    size = 4", "size = 2", "size = 4"),
        (
            "m.py",
            PYTHON,
            "# Fixed.\ndef get(self):\n    return 4\n\n# Example\nLIMIT = 9",
            "return 1",
            "return 4",
        ),
        ("m.py", PYTHON, "def put(self):\n    ...\n\ndef free():\n    return 4", "return 3", "return 4"),
        ("Makefile", "a:\n\tx\n\nb:\n\tz\n", "a:\n    y", "x", "y"),
        (
            "m.sh",
            "#!/bin/sh\nx=$1\nwc -c $x\n",
            "#!/bin/sh\nx=$1\nwc -l $x\n```\n```\nchmod +x m\n./m",
            "-c",
            "-l",
        ),
    ] {
        assert_eq!(
            edited(path, text, "Fix it", &format!("```\n{code}\n```")),
            text.replace(old, new),
            "{code}"
        );
    }
    assert_eq!(edited("m.py", PYTHON, "Fix it", "def free():\n    return 4"), PYTHON.replace('3', "4"));
    assert_eq!(edited("a.csv", "1,2\n", "Fix it", "```python\nprint(1,2)\n```"), "1,2\n");
}

#[test]
fn a_whole_file_replaces_the_file() {
    let renamed = SCRIPT.replace("add", "sum");
    assert_eq!(edited("m.js", SCRIPT, "Rename add to sum", &format!("```js\n{renamed}```")), renamed);
    let longer = PYTHON.to_owned() + "\n\nif __name__ == '__main__':\n    free()\n";
    assert_eq!(
        edited("m.py", PYTHON, "Add a main", &format!("```py\n{}```", longer.replace("# Licence.\n", ""))),
        longer
    );
    assert_eq!(
        edited("a.ini", "[a]\nx = 1\ny = 2\n", "Set y", "```ini\n[a]\nx = 1\ny = 3\n```"),
        "[a]\nx = 1\ny = 3\n"
    );
}

#[test]
fn a_fragment_never_replaces_a_file() {
    for reply in [
        "```py\n    return 4\n```",
        "m.py\n```py\nimport os\n```",
        "```bash\npython m.py\n```",
        "```py\nclass A:\n    # ... rest unchanged ...\n```",
        "```py\nclass A:\n    size = 2\n```",
        "```py\n<<<<<<< SEARCH\nreturn\n=======\nyield\n>>>>>>> REPLACE\n```",
    ] {
        assert_eq!(edited("m.py", PYTHON, "Fix it", reply), PYTHON, "{reply}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 25, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_stretch_of_a_file_s_own_lines_costs_it_another(
        (path, text) in prop::sample::select(vec![("m.py", PYTHON), ("m.js", SCRIPT), ("m.txt", PYTHON)]),
        skipped in 0..12usize,
        count in 1..12usize,
    ) {
        let stretch: String = text.split_inclusive('\n').skip(skipped).take(count).collect();
        let after = edited(path, text, "Fix it", &format!("{path}\n```\n{stretch}```"));
        prop_assert_eq!(after, text, "{}", stretch);
    }
}
