use crate::support::repl::*;
use crate::support::*;

#[test]
fn wide_characters_wrap_in_a_narrow_terminal() {
    let text = "a".repeat(19) + &"界".repeat(30);
    let (project, server) = (Project::new(), Server::new([say(&text).say(" End.")]));
    let terminal = ready(project.moonlet(&[]).server(&server).terminal(24, 20));
    for piece in ["a".repeat(17), "a".into(), "a".into(), "界".into()] {
        terminal.send(piece);
    }
    wait_for_prompt(&terminal, "a界");
    exchange(&terminal, "", "End.");
    let joined = terminal.text().replace(['\n', ' '], "");
    assert_has(&joined, &format!("andkeys>{}界{text}End.", "a".repeat(19)));
}

#[test]
fn finished_text_is_printed_once_through_resizes() {
    let lines: Vec<String> = (1..=300).map(|line| format!("line {line} of many.\n")).collect();
    let reply = lines.iter().fold(say(""), |reply, line| reply.say(line)).pace(0.001);
    let (project, server) = (Project::new(), Server::new([reply]));
    let terminal = start(&project, &server, &[]);
    terminal.line("go");
    for (step, columns) in [40, 100, 50, 120, 60].into_iter().enumerate() {
        terminal.wait_for(&format!("line {} of", 20 + step * 50));
        terminal.resize(24, columns);
    }
    terminal.wait_for("line 300 of");
    wait_for_prompt(&terminal, ">");
    assert_has(terminal.text(), &format!("> go\n\n{}\n>", lines.concat()));
    assert_lacks(terminal.text(), "Esc stops");
    for wipe in ["\x1b[2J", "\x1b[3J", "\x1b[H", "\x1b[?1049h"] {
        assert_lacks(written(&terminal), wipe);
    }
}

#[test]
fn the_prompt_follows_a_resize() {
    let (project, server) = (Project::new(), parrot());
    let terminal = start(&project, &server, &[]);
    terminal.send("x".repeat(50));
    wait_for_prompt(&terminal, &format!("> {}", "x".repeat(50)));
    terminal.resize(24, 40);
    wait_for_prompt(&terminal, &"x".repeat(12));
    assert_eq!(terminal.text().matches('>').count(), 1);
}

#[test]
fn nothing_that_is_said_controls_the_terminal() {
    let evil = "\x1b]0;title\x07\x1b[2J\u{9b}31m\u{202e}\r\x08";
    let script = [
        think(evil).say(evil).call("write_file", json!({"path": format!("a{evil}"), "content": evil})),
        call("read_file", json!({"path": format!("a{evil}")})).call("nope", json!({evil: evil})),
        bash(&format!("printf %s '{evil}'; exit 1")),
        error(400, evil),
    ];
    let (project, server) = (Project::new(), Server::new(script));
    let terminal = start(&project, &server, &["--verbose", "--accept-edits", "--ask", "Bash"]);
    terminal.line("go");
    terminal.wait_for("[y] yes");
    terminal.send("y");
    server.wait_for(4);
    wait_for_prompt(&terminal, ">");
    exchange(&terminal, "/output 3", "#3 ");
    terminal.send("@\t.");
    wait_for_prompt(&terminal, "> @.");
    for control in ["\x1b]", "\x1b[2J", "\u{9b}", "\u{202e}", "\x08"] {
        assert_lacks(written(&terminal), control);
    }
}

#[test]
fn colours_are_the_terminals_own_and_no_color_turns_them_off() {
    let styles = regex::Regex::new(r"\x1b\[([\d;]*)m").unwrap();
    for no_color in ["", "1"] {
        let (project, server) = (Project::new(), Server::new([bash("false"), say("# Hi\n`code` **End.**")]));
        let terminal =
            ready(project.moonlet(&["-y"]).server(&server).env("NO_COLOR", no_color).terminal(24, 40));
        exchange(&terminal, "go", "End.");
        let all = written(&terminal);
        let codes: Vec<&str> =
            styles.captures_iter(&all).flat_map(|found| found.get(1).unwrap().as_str().split(';')).collect();
        assert_eq!(codes.is_empty(), no_color == "1");
        // No black, white or yellow, and no background.
        assert!(
            codes.iter().all(|code| ["0", "1", "2", "7", "31", "32", "35", "36"].contains(code)),
            "{codes:?}"
        );
    }
}

#[test]
fn a_dumb_terminal_gets_no_escape_sequences() {
    let (project, server) =
        (Project::new(), Server::new([say("Making it.").bash("touch made"), say("**Made.**")]));
    let terminal = project.moonlet(&[]).server(&server).env("TERM", "dumb").terminal(24, 80);
    terminal.wait_for("\n>");
    terminal.send("gp\x7fo\n");
    terminal.wait_for("[y] yes");
    terminal.send("y\n");
    terminal.wait_for("**Made.**");
    terminal.send(CTRL_D);
    assert_eq!((terminal.wait(), project.exists("made")), (0, true));
    assert_eq!(server.last().texts("user"), ["go"]);
    assert_lacks(written(&terminal), "\x1b");
}

#[test]
fn ctrl_z_hands_the_terminal_back_at_the_prompt_and_in_a_run() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("Over.")]));
    let script = "set -m; moonlet -y; echo shell 1; read; fg >/dev/null; echo shell 2; read; fg >/dev/null";
    let terminal = ready(project.shell(script).server(&server).terminal(24, 80));
    terminal.send("go\x1a");
    terminal.wait_for("shell 1");
    assert_restored(&terminal);
    terminal.send("\r");
    wait_for_prompt(&terminal, "> go");
    terminal.send("\r");
    terminal.wait_for("waiting-2");
    terminal.send("more\x1a");
    terminal.wait_for("shell 2");
    assert_restored(&terminal);
    terminal.send("\r");
    project.write("go", "");
    terminal.wait_for("Over.");
    wait_for_prompt(&terminal, "> more");
}

#[test]
fn a_signal_restores_the_terminal_at_the_prompt_and_in_a_run() {
    for (signal, is_running) in [(SIGTERM, false), (SIGTERM, true), (SIGHUP, false)] {
        let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO)]));
        let terminal = start(&project, &server, &["-y"]);
        if is_running {
            terminal.line("go");
            terminal.wait_for("waiting-2");
        }
        terminal.process.signal(signal);
        assert_eq!(terminal.wait(), 128 + signal);
        assert_restored(&terminal);
    }
}

#[test]
fn a_script_that_exits_or_hangs_leaves_the_terminal_restored() {
    for (body, code) in [("os.exit(7)", 7), ("moonlet.fs.write('began', '') io.open('fifo')", 130)] {
        let (project, server) = (Project::new(), parrot());
        project.shell("mkfifo fifo").run().exits(0);
        project.user_script(
            "end.lua",
            &format!("moonlet.command {{ name = 'end', run = function() {body} end }}"),
        );
        let terminal = start(&project, &server, &[]);
        terminal.line("/end");
        if code == 130 {
            wait_until("it hangs", || project.exists("began"));
            terminal.send(CTRL_C);
        }
        assert_eq!(terminal.wait(), code);
        assert_restored(&terminal);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_idle_repl_never_wakes() {
    let (project, server) = (Project::new(), Server::new([bash("true"), say("Over.")]));
    let terminal = start(&project, &server, &["-y"]);
    exchange(&terminal, "go", "Over.");
    let switches = || {
        let threads = std::fs::read_dir(format!("/proc/{}/task", terminal.process.pid)).unwrap();
        let statuses =
            threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("status")).ok());
        statuses.collect::<String>().lines().filter(|line| line.contains("ctxt_switches")).collect::<String>()
    };
    wait_until("no thread runs for two seconds", || {
        let before = switches();
        std::thread::sleep(std::time::Duration::from_secs(2));
        !before.is_empty() && before == switches()
    });
}

#[test]
fn a_one_shot_run_shows_the_same_progress() {
    let (project, server) = (Project::new(), Server::new([bash(UNTIL_GO), say("**Over.**")]));
    let terminal = project.moonlet(&["-y", "go"]).server(&server).terminal(24, 80);
    terminal.wait_for("    waiting-2");
    project.write("go", "");
    assert_eq!(terminal.wait(), 0);
    let text = terminal.text();
    assert!(
        text.starts_with("✓ bash echo")
            && text.ends_with("\n\nOver.\nChanged: go, pid +1 -0\nChecked: nothing")
            && text.lines().count() == 5,
        "{text}"
    );
    assert_restored(&terminal);
}
