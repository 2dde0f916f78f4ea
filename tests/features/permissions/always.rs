//! What the answer "always" allows from then on.

use super::judged;
use crate::support::*;

/// Answers "always" to the line, which is then not run.
#[track_caller]
fn after_always(line: &str, allowed: &[&str], asked: &[&str]) {
    let project = Project::new();
    project.write("sub/a", "").git_init().user_script(
        "user.lua",
        r#"moonlet.on("ask", function() return "always" end)
        moonlet.on("execute", function() return "skipped" end)"#,
    );
    run_calls(&project, &["Go."], [bash(line)]).1.exits(0);
    judged(&project, &[], "allow", &[&[line], allowed].concat());
    judged(&project, &[], "ask", asked);
}

#[test]
fn input_and_variables_belong_to_the_line_that_was_seen() {
    after_always("python3 - <<E\nprint(1)\nE", &[], &["python3 - <<E\nevil()\nE", "echo x | python3 -"]);
    after_always("bash <<E\nls\nE", &[], &["bash <<E\nrm a\nE", "bash < sub/a"]);
    after_always(
        "for f in *.tmp; do rm \"$f\"; done",
        &[],
        &["for f in *; do rm \"$f\"; done", "f=a; rm \"$f\""],
    );
    after_always("find . -name '*.o' | xargs rm -f", &[], &["ls | xargs rm -f"]);
    after_always("cd sub && rm -rf *", &[], &["rm -rf *"]);
    after_always("rm \"$f\"", &[], &["for f in *; do rm \"$f\"; done"]);
    #[rustfmt::skip]
    after_always("sh", &["ls && sh"], &[
        "sh <<< x", "echo x | sh", "echo x |\nsh", "echo x | (ls; sh)", "echo x | { ls; sh; }", "{ sh; } < sub/a", "(sh) < sub/a",
        "echo x > >(sh)", "echo x | while true; do sh; done", "echo x |& sh",
    ]);
}

#[test]
fn git_gets_no_wider_power() {
    after_always("git config --file x --get a", &[], &["git config core.pager x"]);
    after_always("git clean -n -e a", &[], &["git clean -fdx"]);
    after_always("git add -n .", &[], &["git add ."]);
    after_always("git commit --dry-run", &[], &["git commit"]);
    after_always("git reset HEAD f", &[], &["git reset --hard"]);
    after_always("git push origin fix", &[], &["git push --force origin main"]);
    after_always(
        "git -C sub commit -m a",
        &["git commit -am b", "git -C . commit"],
        &["git -C .. commit", "git -c a=b commit"],
    );
}

#[test]
fn a_runner_is_covered_with_any_arguments() {
    for (runner, other) in [
        ("pytest", "pytest2"),
        ("python -m pytest", "python -m pip"),
        ("PYTHONPATH=src .venv/bin/python3 -m pytest", "PYTHONPATH=x .venv/bin/python3 -m pytest"),
        ("uv run pytest", "uv run rm"),
        ("uv run --frozen pytest", "uv run --frozen rm"),
        ("python3 manage.py test", "python3 manage.py flush"),
        ("node --test", "node a.js"),
        ("npx tsc", "npx rimraf"),
        ("cargo test", "cargo install"),
        ("npm run build", "npm run deploy"),
        ("./gradlew test", "./gradlew publish"),
    ] {
        let allowed = [runner.to_owned(), format!("cd sub && {runner} -x b 2>&1 | tail")];
        after_always(&format!("{runner} tests/a.py"), &[&allowed[0], &allowed[1]], &[other]);
    }
    after_always("npm install a", &[], &["npm install b"]);
    after_always("make test", &[], &["make test install"]);
    after_always("black --check src", &[], &["black src"]);
    after_always("go run a.go", &[], &["go run b.go"]);
}
