use crate::support::repl::*;
use crate::support::*;

/// What the model gets after these keys, each in one write and each followed by the row that it leads to.
#[track_caller]
fn sent(project: &Project, steps: &[(&str, &str)]) -> String {
    let server = parrot();
    let terminal = start(project, &server, &[]);
    for (keys, row) in steps {
        terminal.send(keys);
        wait_for_prompt(&terminal, row);
    }
    assert_eq!(server.count(), 0);
    terminal.send("\r");
    terminal.wait_for("Heard 1.");
    server.request(0).last_user()
}

#[test]
fn two_keys_break_the_line() {
    assert_eq!(sent(&Project::new(), &[("one\ntwo\x1b\rthree", "three")]), "one\ntwo\nthree");
}

#[test]
fn a_paste_is_one_draft_with_or_without_marks() {
    for paste in ["one\rtwo\r\tthree", "\x1b[200~one\rtwo\r\n\tthree\x1b[201~"] {
        assert_eq!(sent(&Project::new(), &[(paste, "        three")]), "one\ntwo\n\tthree");
    }
}

#[test]
fn a_long_paste_is_a_label_and_arrives_whole() {
    let text = (0..3000).map(|line| format!("line {line} 界\t.")).collect::<Vec<_>>().join("\n");
    let paste = format!("see \x1b[200~{}\x1b[201~!", text.replace('\n', "\r"));
    assert_eq!(sent(&Project::new(), &[(&paste, "> see [paste 1: 3000 lines]!")]), format!("see {text}!"));
}

#[test]
fn a_line_and_its_enter_may_come_in_one_write() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    let long = "word ".repeat(600) + "end";
    for (index, line) in ["héllo", &long, "\x1b[200~a\rb\x1b[201~"].into_iter().enumerate() {
        terminal.send(format!("{line}\r"));
        terminal.wait_for(&format!("Heard {}.", index + 1));
        wait_for_prompt(&terminal, ">");
    }
    assert_eq!(server.last().texts("user"), ["héllo", &long, "a\nb"]);
}

#[test]
fn the_editor_gets_the_draft_and_a_cooked_terminal() {
    let (project, server) = (Project::new(), parrot());
    project.write_executable("edit", "#!/bin/sh\necho Editing; read more; echo \" $more\" >> \"$1\"\n");
    let terminal = ready(project.moonlet(&[]).server(&server).env("EDITOR", "./edit").terminal(24, 80));
    terminal.send("draft\x07");
    terminal.wait_for("Editing");
    assert_restored(&terminal);
    terminal.send("and more\r");
    wait_for_prompt(&terminal, "> draft and more");
}

#[test]
fn history_persists_and_is_searched() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "apples", "Heard 1.");
    exchange(&terminal, "pears", "Heard 2.");
    exchange(&terminal, " private", "Heard 3.");
    assert_eq!(
        sent(&project, &[(UP, "> pears"), ("\x15\x12app", "(reverse-i-search)`app': apples")]),
        "apples"
    );
}

#[test]
fn ctrl_c_clears_the_draft_and_up_brings_it_back() {
    assert_eq!(sent(&Project::new(), &[("oops", "> oops"), (CTRL_C, ">"), (UP, "> oops")]), "oops");
}

#[test]
fn emacs_and_vi_keys_edit() {
    let project = Project::new();
    assert_eq!(sent(&project, &[("b c\x01a \x05\x17d", "> a b d")]), "a b d");
    project.user_config(json!({"edit_mode": "vi"}));
    assert_eq!(sent(&project, &[("one two\x1b0dw", "> two")]), "two");
}

#[test]
fn scripts_bind_keys() {
    let project = Project::new();
    project.user_script(
        "keys.lua",
        r#"moonlet.on("repl.keys", function(event, proceed)
          event.keys["ctrl-t"] = function(draft) draft:insert("[" .. #draft.text .. "]") end
          event.keys["f5"] = function() error("broken") end
          return proceed(event)
        end)"#,
    );
    assert_eq!(sent(&project, &[("ab\x1b[D\x14\x1b[15~x", "> a[2]xb")]), "a[2]xb");
}

#[test]
fn tab_completes_commands_arguments_and_paths() {
    let (project, server) = (Project::new(), parrot());
    project.write("src/deep/parser.rs", "").write("src/my notes.md", "").user_script(
        "paint.lua",
        r#"moonlet.command { name = "zpaint", description = "Paint the shed.", run = print,
          complete = function() return { "green", "grey", "red" } end }"#,
    );
    let terminal = start(&project, &server, &[]);
    terminal.send("/zp");
    terminal.wait_for("Paint the shed.");
    for (keys, row) in [
        ("\t", "> /zpaint"),
        ("g\t", "> /zpaint gre"),
        ("\t\t", "> /zpaint grey"),
        ("\x15/config edit_m\tv\t", "> /config edit_mode vi"),
        ("\x15/effort hi\t", "> /effort high"),
        ("\x15see @sr\t", "> see @src/"),
        ("my\t", "> see @\"src/my notes.md\""),
        ("\x15@pars\t", "> @src/deep/parser.rs"),
    ] {
        terminal.send(keys);
        wait_for_prompt(&terminal, row);
    }
}

#[test]
fn shift_tab_cycles_the_mode_and_keeps_the_draft() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    terminal.send(format!("half{SHIFT_TAB}"));
    terminal.wait_for("· accept-edits ·");
    terminal.send(SHIFT_TAB);
    terminal.wait_for("· plan ·");
    terminal.send(SHIFT_TAB.repeat(2));
    terminal.wait_for("· default ·");
    wait_for_prompt(&terminal, "> half");
}

#[test]
fn a_notice_at_the_prompt_goes_above_the_draft() {
    let (project, server) = (Project::new(), parrot());
    project.user_script(
        "later.lua",
        r#"moonlet.spawn(function()
          repeat moonlet.sleep(0.02) until moonlet.fs.stat("go")
          print("News.")
        end, { detached = true })"#,
    );
    let terminal = start(&project, &server, &[]);
    terminal.send("first\nsecond");
    wait_for_prompt(&terminal, "second");
    project.write("go", "");
    terminal.wait_for("News.\n> first\nsecond");
    assert_eq!(terminal.text().matches("first").count(), 1);
    assert_has(terminal.text(), "/help shows");
}

#[test]
fn a_secret_in_a_command_stays_out_of_the_history_and_the_scrollback() {
    let (project, server) = (Project::new(), parrot());
    // With no keyring program in reach, the secrets go to a file in the temporary home.
    let terminal = ready(project.moonlet(&[]).server(&server).env("PATH", "").terminal(24, 80));
    exchange(&terminal, "/secret set ONE hunter-one", "Stored ONE");
    exchange(&terminal, " /secret set TWO hunter-two", "Stored TWO");
    exchange(&terminal, "/config api_key=hunter-three", "use /login");
    assert_lacks(terminal.text(), "hunter");
    exchange(&terminal, "/secrte set FOUR hunter-four", "did you mean");
    terminal.send(format!("/secret set FIVE hunter-five{CTRL_C}"));
    terminal.wait_for("Up brings that back");
    exchange(&terminal, "hello", "Heard 1.");
    let history = std::fs::read_to_string(project.state_dir.join("history")).unwrap();
    assert_eq!(history, "{\"text\":\"hello\",\"version\":1}\n");
    assert_lacks(server.last().text(), "hunter");
}

#[test]
fn a_long_draft_comes_back_from_the_history_whole() {
    let text = "first\n".to_owned() + &"more\n".repeat(5000) + "last";
    let paste = format!("\x1b[200~{text}\x1b[201~");
    let steps =
        [(&*paste, "> [paste 1: 5002 lines]"), (CTRL_C, ">"), (UP, "> first[earlier 1: 25005 bytes]")];
    assert_eq!(sent(&Project::new(), &steps), text);
}

#[test]
fn a_damaged_history_file_gives_what_is_left() {
    let project = Project::new();
    let lines =
        b"{\"text\":\"kept\",\"version\":1}\r\n\xff\n7\n{\"text\":\"later\",\"version\":2}\n{\"text\":\"cut";
    project.write(project.state_dir.join("history"), lines);
    assert_eq!(sent(&project, &[(UP, "> kept")]), "kept");
}

#[test]
fn a_misspelt_key_or_style_is_named() {
    let (project, server) = (Project::new(), parrot());
    project.user_script(
        "keys.lua",
        r#"moonlet.on("repl.keys", function(event) event.keys["Ctrl+T"] = "/status" end)"#,
    );
    let terminal = start(&project, &server, &[]);
    exchange(&terminal, "go", "Heard 1.");
    assert_eq!(terminal.text().matches("no key is called").count(), 1);
    for (theme, problem) in
        [(json!({"acent": "1"}), "no style \"acent\""), (json!({"accent": "blue"}), "SGR")]
    {
        project.user_config(json!({"theme": theme}));
        assert_has(project.moonlet(&["/status"]).run().exits(2).stderr, problem);
    }
}

#[test]
fn the_manuals_script_works() {
    let (project, server) = (Project::new(), Server::new([bash("true"), say("Over.")]));
    let manual = include_str!("../../../docs/repl.md");
    project.user_script("manual.lua", manual.split("```lua\n").nth(1).unwrap().split("```").next().unwrap());
    let terminal = start(&project, &server, &["-y"]);
    terminal.wait_for("· on call");
    terminal.send("\x1b[15~");
    terminal.wait_for("Also      on call");
    terminal.send("\x14");
    terminal.wait_for("> 20");
    exchange(&terminal, "", "Over.");
    assert!(server.last().last_user().starts_with("20"));
}

#[test]
fn a_draft_taller_than_the_screen_is_not_copied_to_the_scrollback() {
    let (project, server) = (Project::new(), parrot());
    let terminal = ready(project.moonlet(&[]).server(&server).terminal(10, 40));
    let lines: Vec<String> = (10..25).map(|line| format!("row {line}")).collect();
    for line in &lines {
        terminal.send(format!("{line}\n"));
        terminal.wait_for(line);
    }
    terminal.send(format!("end{UP}{UP}!{DOWN}?\r"));
    terminal.wait_for("Heard 1.");
    assert_eq!(terminal.text().matches("row 10").count(), 1, "{}", terminal.text());
    assert_eq!(server.last().last_user(), lines[..14].join("\n") + "!\nrow 24?\nend");
    wait_for_prompt(&terminal, ">");
}

#[test]
fn the_editors_file_may_have_a_bom_crlf_or_bad_bytes() {
    for (saved, row, expected) in [
        (r"\357\273\277one\r\ntwo\r\n", "two", "one\ntwo"),
        (r"caf\351\n", "> [paste 1: 4 bytes]", "caf\u{fffd}"),
    ] {
        let (project, server) = (Project::new(), parrot());
        let editor = format!("printf '{saved}' >");
        let terminal = ready(project.moonlet(&[]).server(&server).env("EDITOR", &editor).terminal(24, 80));
        terminal.send("\x07");
        wait_for_prompt(&terminal, row);
        exchange(&terminal, "", "Heard 1.");
        assert_eq!(server.last().last_user(), expected);
    }
}

#[test]
fn shift_enter_breaks_the_line_in_either_spelling() {
    let steps = [("one\x1b[13;2utwo", "two"), ("\x1b[27;2;13~three", "three"), ("\x1b[13;5ufour", "four")];
    assert_eq!(sent(&Project::new(), &steps), "one\ntwo\nthree\nfour");
}

#[test]
fn keys_in_the_newer_spellings_edit_as_the_old_ones_do() {
    let steps = [("bc\x1b[97;5ua", "> abc"), ("\x1b[27;5;101~\x1b[100;2u", "> abcD"), ("\x1b[127u", "> abc")];
    assert_eq!(sent(&Project::new(), &steps), "abc");
}

const REPORTS: [&str; 10] = [
    "\x1b[?61;6c",
    "\x1b[>41;390;0c",
    "\x1b[24;180R",
    "\x1b[<0;12;7M",
    "\x1b[M !!",
    "\x1b[?2026;2$y",
    "\x1b]11;rgb:0000/0000/0000\x07",
    "\x1bP>|XTerm(390)\x1b\\",
    "\x1b[I\x1b[O",
    "\x1b[57441;2u",
];

#[test]
fn a_terminals_reports_are_not_typed() {
    let keys = REPORTS.map(|report| format!("{report}."));
    let rows = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map(|count| format!("> {}", ".".repeat(count)));
    let steps = Vec::from_iter(keys.iter().map(String::as_str).zip(rows.iter().map(String::as_str)));
    assert_eq!(sent(&Project::new(), &steps), "..........");
}

#[test]
fn during_a_run_reports_are_not_typed_either_and_shift_enter_breaks_the_line() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("Over.")]));
    let terminal = start(&project, &server, &["--yolo"]);
    terminal.line("go");
    terminal.wait_for("waiting-2");
    terminal.send(format!("a{}\x1b[13;2ub\r", REPORTS.concat()));
    terminal.wait_for("next step: a b");
    project.write("go", "");
    assert_eq!(server.wait_for(2).last_user(), "a\nb");
}

#[test]
fn ctrl_v_before_a_paste_leaves_just_the_paste() {
    assert_eq!(
        sent(&Project::new(), &[("x\x16", "> x"), ("\x1b[200~pasted\x1b[201~", "> xpasted")]),
        "xpasted"
    );
}

#[test]
fn a_byte_that_is_not_utf_8_costs_only_itself() {
    for paste in [&b"\x1b[200~caf\xe9 au\x80 lait\x1b[201~"[..], b"caf\xe9 au\x80 lait"] {
        let (project, server) = (Project::new(), parrot());
        let terminal = start(&project, &server, &[]);
        terminal.send(paste);
        terminal.wait_for("lait");
        terminal.send("\r");
        assert_eq!(server.wait_for(1).last_user(), "caf\u{fffd} au\u{fffd} lait");
    }
}

#[test]
fn ctrl_d_deletes_within_a_line_and_leaves_from_an_empty_one() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    terminal.send("abc\x01\x04\x04");
    wait_for_prompt(&terminal, "> c");
    terminal.send("\x05 word\x17\x01\x04\x05\x19");
    wait_for_prompt(&terminal, ">  word");
    terminal.send("\x15\x04");
    assert_eq!(terminal.wait(), 0);
}
