//! With a check: it runs first, and each failure brings a fresh try.

use super::*;

#[test]
fn one_short_request_has_all_that_it_takes() {
    let (project, server) = (calculator(), Server::new([add_with("+")]));
    project.write(".moonlet/skills/ship/SKILL.md", "---\nname: ship\ndescription: SHIPS\n---\nShip.");
    let result = pursue(&project, &server, &["--accept-edits", "-f", "json"]).exits(0).json();
    assert_eq!(project.read("calc.sh"), CALC.replace(" - ", " + "));
    assert_eq!(result["changes"], json!([{"path": "calc.sh", "added": 1, "removed": 1}]));
    assert_eq!(
        result["checks"],
        json!([1, 0].map(|code| json!({"command": "sh test.sh", "exit_code": code})))
    );
    let request = server.last();
    for part in [CALC, TEST, "got -1"] {
        assert_has(request.last_user(), part);
    }
    assert_lacks(request.text(), "SHIPS");
    assert!(request.tools().is_empty() && request.size() < 1000, "{}", request.text());
    assert!(request.body["max_tokens"].as_u64().unwrap() <= 1024);
    project.moonlet(&["/undo"]).run().exits(0);
    assert_eq!(project.read("calc.sh"), CALC);
}

#[test]
fn a_fresh_try_has_the_files_put_back_a_clean_context_and_another_temperature() {
    for stored in [&[][..], &["--no-session"]] {
        let wrong = say("```sh\nadd() {\n  echo 0\n}\n\nkeep() {\n  echo spoilt\n}\n```");
        let (project, server) = (calculator(), Server::new([wrong, add_with("+")]));
        pursue(&project, &server, &[&["-y"], stored].concat()).exits(0);
        assert_eq!(project.read("calc.sh"), CALC.replace(" - ", " + "));
        let [first, second] = [0, 1].map(|index| server.request(index));
        assert_eq!(first.body["messages"], second.body["messages"]);
        assert_ne!(first.body["temperature"], second.body["temperature"]);
        if stored.is_empty() {
            project.moonlet(&["/inspect"]).run().exits(0);
        }
    }
}

#[test]
fn a_model_that_copies_short_code_is_asked_to_write_it_anew() {
    for (padding, order) in [(0, "from scratch"), (30, "which line is wrong")] {
        let (project, old) =
            (calculator(), CALC.replacen("{\n", &format!("{{\n{}", "  :\n".repeat(padding)), 1));
        project.write("calc.sh", &old);
        let server = Server::new([say(format!("```sh\n{old}```")), add_with("+")]);
        pursue(&project, &server, &["-y"]).exits(0);
        assert_lacks(server.request(0).last_user(), order);
        assert_has(server.request(1).last_user(), order);
    }
}

#[test]
fn a_later_try_builds_on_an_edit_that_has_changed_the_failure() {
    let project = calculator();
    project.write("test.sh", format!("{TEST}[ $(keep) = mended ] || {{ echo second fault; exit 1; }}\n"));
    let server = Server::new([add_with("*"), add_with("+"), say("```sh\nkeep() {\n  echo mended\n}\n```")]);
    pursue(&project, &server, &["-y"]).exits(0);
    assert_has(server.last().last_user(), "$1 + $2");
    assert_eq!(server.last().texts("user").len(), 1);
}

#[test]
fn a_goal_that_is_not_reached_leaves_the_files_as_they_were_and_can_be_continued() {
    let (project, server) = (calculator(), Server::new([add_with("*"), add_with("/"), add_with("+")]));
    pursue(&project, &server, &["-y", "--max-turns", "2"]).exits(3);
    assert_eq!(project.read("calc.sh"), CALC);
    run_small(&project, &server, &["-y", "-c"]).exits(0);
}

#[test]
fn a_model_that_changes_nothing_or_never_succeeds_is_stopped() {
    type Script = fn(usize) -> Reply;
    let scripts: [(Script, &str, usize); 3] = [
        (|_| say("It looks right to me."), "going nowhere", 6),
        (|_| add_with("-"), "going nowhere", 6),
        (|turn| add_with(&format!("+ {turn} + 1 +")), "after 16 tries", 16),
    ];
    for (script, reason, turns) in scripts {
        let (project, server) = (calculator(), Server::with(move |request| script(request.index)));
        let output = pursue(&project, &server, &["-y"]).exits(3);
        assert_has(&output.stderr, reason);
        assert_has(&output.stderr, "got ");
        assert_eq!((server.count(), project.read("calc.sh").as_str()), (turns, CALC));
    }
}

#[test]
fn what_others_wrote_during_a_try_is_not_put_back() {
    let project = calculator();
    let check = "sh test.sh || { grep -q '[*]' calc.sh && echo '# theirs' >> calc.sh; false; }";
    let server = Server::new([add_with("*"), add_with("+")]);
    run_small(&project, &server, &["-y", "--until", check, "Fix calc.sh."]).exits(0);
    assert_eq!(project.read("calc.sh"), CALC.replace(" - ", " + ") + "# theirs\n");
}

#[test]
fn edits_pass_the_gate_and_spare_the_tests() {
    let (project, server) = (calculator(), Server::with(|_| add_with("+")));
    assert_has(pursue(&project, &server, &[]).exits(4).stderr, "--accept-edits");
    assert_eq!(server.count(), 1);
    pursue(&project, &server, &["-y", "--deny", "Edit(calc.sh)"]).exits(3);
    pursue(&project, &Server::with(|_| say("test.sh\n```sh\n. ./calc.sh\ntrue\n```")), &["-y"]).exits(3);
    assert_eq!([project.read("calc.sh"), project.read("test.sh")], [CALC, TEST]);
}

#[test]
fn tests_inside_a_source_file_are_spared_too() {
    let rust =
        "fn f() -> u8 {\n    assert!(OLD);\n    1\n}\n\n#[test]\nfn two() {\n    assert_eq!(f(), 2);\n}\n";
    let python = "def f():\n    assert OLD\n    return 1\n\n\nassert f() == 2\n";
    for (path, text) in [("m.rs", rust), ("m.py", python)] {
        let project = Project::new();
        project.user_config(json!({"syntax_check": false})).write(path, text);
        let (mended, cheat) = (text.replace("OLD", "NEW"), text.replace("OLD", "NEW").replace('2', "1"));
        let server = Server::new([&cheat, &mended].map(|code| say(format!("```\n{code}```"))));
        run_small(&project, &server, &["-y", "--until", &format!("grep -q NEW {path}"), "Fix it."]).exits(0);
        assert_eq!(project.read(path), mended);
    }
}

#[test]
fn a_block_that_was_cut_off_is_no_edit_and_one_that_was_stopped_is() {
    let open = "```sh\nadd() {\n  echo $(($1 + $2))\n}\n";
    let (project, server) = (calculator(), Server::new([say(open).stop(Stop::Length), say(open)]));
    assert_eq!(pursue(&project, &server, &["-y"]).exits(0).stdout, format!("{open}```\n"));
    assert_eq!(server.last().texts("user").len(), 1);
}

#[test]
fn a_check_that_passes_already_does_not_drop_the_task() {
    let (project, server) = (calculator(), Server::new([add_with("+")]));
    run_small(&project, &server, &["-y", "--until", "true", "Fix calc.sh."]).exits(0);
    assert_has(project.read("calc.sh"), " + ");
}

#[test]
fn with_no_file_to_show_the_model_gets_its_tools() {
    let (project, server) = (Project::new(), Server::new([say("Hm."), bash("mkdir out"), say("Made.")]));
    run_small(&project, &server, &["-y", "--until", "test -d out", "Make a folder for the output."]).exits(0);
    assert_eq!(server.last().tools(), ["bash", "read_file", "write_file", "edit_file"]);
}
