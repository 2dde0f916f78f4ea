//! Modes, rules, egress and the audit.

mod always;
mod denied_files;
mod egress;
mod in_the_repl;
mod indirect_calls;
mod modes;
mod paths;
mod queries;
mod rule_sources;
mod shell;
mod shell_fuzz;
mod shell_parser;

use crate::support::*;

/// The verdict on each command, or call written like a rule. Nothing is run.
#[track_caller]
fn verdicts(project: &Project, flags: &[&str], lines: &[impl AsRef<str>]) -> Vec<String> {
    let lines: Vec<&str> = lines.iter().map(AsRef::as_ref).collect();
    let path = project.root.join("lines.json");
    project.write(&path, json!(lines).to_string()).user_script(
        "judge.lua",
        r#"moonlet.command { name = "judge", run = function(path, agent)
          local verdicts = {}
          for index, line in ipairs(moonlet.json.decode(moonlet.fs.read(path))) do
            verdicts[index] = moonlet.find("command", "permissions").run("check " .. line, agent)
          end
          return moonlet.json.encode(verdicts)
        end }"#,
    );
    let output = project.moonlet(flags).args(&["/judge", path.to_str().unwrap()]).run().exits(0);
    let verdicts: Vec<String> = serde_json::from_value(output.json()).unwrap();
    assert_eq!(verdicts.len(), lines.len());
    verdicts
}

#[track_caller]
fn judged(project: &Project, flags: &[&str], decision: &str, lines: &[&str]) {
    let verdicts = lines.iter().zip(verdicts(project, flags, lines));
    let wrong: Vec<_> = verdicts.filter(|(_, verdict)| !verdict.starts_with(decision)).collect();
    assert!(wrong.is_empty(), "expected {decision} with {flags:?}: {wrong:#?}");
}

#[test]
fn it_meets_its_spec() {
    assert_meets_spec("permissions");
}
