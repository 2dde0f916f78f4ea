//! The steps that keep a context inside its window.

use super::worker::*;
use crate::support::*;

const TASK: &str = "Rename «frobnicate» everywhere,\n  and keep the \"tests\" green.";

fn run(project: &Project, server: &Server, window: usize, more: &[&str]) -> Output {
    let options = ["-y", "--max-turns", "1000", "--context-window", &window.to_string()];
    project.moonlet(&options).args(more).server(server).run()
}

/// How full a window of 32,000 tokens was, in percent, before the prefix first broke.
fn first_break(server: &Server) -> usize {
    let requests = server.requests();
    let pair = requests.windows(2).find(|pair| !pair[1].extends(&pair[0])).expect("a step was taken");
    100 * pair[0].tokens() / 24_000
}

#[test]
fn three_hundred_steps_fit_a_small_window_with_the_request_intact() {
    let project = emitting();
    let sizes = [200, 3_000, 40, 900, 60_000, 1_500, 300];
    let server = worker(300, move |step| match step % 11 {
        0 => (1..6)
            .fold(emit(step, 9_000), |reply, tag| reply.call("emit", json!({"tag": tag, "bytes": 9_000}))),
        _ => emit(step, sizes[step % 7]),
    })
    .window(8_192);
    assert_eq!(run(&project, &server, 8_192, &[TASK]).exits(0).stdout, "Done.\n");
    for request in server.requests().iter().filter(|request| !asks_for_summary(request)) {
        assert!(request.texts("user").iter().any(|text| text.contains(TASK)), "request {}", request.index);
    }
    assert!(!project.entries_of("compaction").is_empty());
    project.command(&["/inspect"]).exits(0);
}

/// Runs a task that needs both a mask and a summary. The server refuses reasoning whose prefix has changed.
fn thoughtful_run(api: Api, window: usize) -> Vec<Request> {
    let project = emitting();
    let step = |step| think("Hm.").say("So. ".repeat(300)).call("emit", json!({"tag": step, "bytes": 3_000}));
    let server = worker(window / 500, step).window(window);
    run(&project, &server, window, &["--api", api.name(), TASK]).exits(0);
    assert!(!project.entries_of("mask").is_empty() && !project.entries_of("compaction").is_empty());
    server.requests()
}

#[test]
fn nine_in_ten_requests_extend_the_last() {
    let requests = thoughtful_run(Api::Chat, 64_000);
    let breaks = requests.windows(2).filter(|pair| !pair[1].extends(&pair[0])).count();
    assert!(breaks * 10 <= requests.len(), "{breaks} of {}", requests.len());
}

#[test]
fn signed_reasoning_stays_valid_through_masks_and_summaries() {
    thoughtful_run(Api::Messages, 20_000);
    thoughtful_run(Api::Responses, 20_000);
}

#[test]
fn the_cap_on_output_shrinks_with_the_window_and_again_past_half() {
    let project = emitting();
    let server = worker(6, |step| emit(step, 50_000));
    run(&project, &server, 32_000, &[TASK]).exits(0);
    let sizes: Vec<_> = server.requests()[1..].iter().map(|request| request.last_result().len()).collect();
    assert!((11_000..=12_000).contains(&sizes[0]) && (5_000..=6_000).contains(&sizes[5]), "{sizes:?}");
    let result = server.request(1).last_result();
    let path = result.split_whitespace().find(|word| word.contains("/outputs/")).unwrap();
    assert!(project.read(path).len() > 50_000);
}

#[test]
fn masking_waits_while_the_cache_is_warm() {
    for (config, range) in
        [(json!({}), 71..76), (json!({"cache_seconds": 0}), 56..61), (json!({"mask_warm_at": 40}), 36..41)]
    {
        let (project, server) = (emitting(), worker(40, |step| emit(step, 2_000)));
        project.user_config(&config);
        run(&project, &server, 32_000, &[TASK]).exits(0);
        assert!(range.contains(&first_break(&server)), "{config}: {}", first_break(&server));
    }
}

#[test]
fn a_session_that_has_rested_is_masked_early() {
    let (project, server) = (emitting(), worker(26, |step| emit(step, 2_000)));
    run(&project, &server, 32_000, &[TASK]).exits(0);
    run(&project, &server, 32_000, &["-c", "soon after"]).exits(0);
    assert!(project.entries_of("mask").is_empty());
    let age = |mut entry: Value| {
        entry["time"] = json!(entry["time"].as_f64().unwrap() - 301.0);
        format!("{entry}\n")
    };
    project.write(project.session(), project.entries().into_iter().map(age).collect::<String>());
    run(&project, &server, 32_000, &["-c", "after lunch"]).exits(0);
    assert_eq!(project.entries_of("mask").len(), 1);
}

#[test]
fn masking_spares_the_latest_and_each_newest_read_and_tells_the_way_back() {
    let project = emitting();
    project.write("a.txt", "alpha\n".repeat(200)).write("b.txt", "beta\n".repeat(200));
    let server = worker(40, |step| match step {
        0..3 => call("read_file", json!({"path": (["a.txt", "b.txt", "./a.txt"][step])})),
        _ => emit(step, 2_000),
    });
    run(&project, &server, 32_000, &[TASK]).exits(0);
    let masked = server.requests().into_iter().find(|request| request.text().contains("Cleared")).unwrap();
    let results = masked.results();
    assert_has(&results[0], "make the call again");
    assert_has(&results[1], "beta");
    assert_has(&results[2], "alpha");
    let (old, latest) = results[3..].split_at(results.len() - 6);
    assert!(old.iter().all(|text| text.starts_with("[Cleared")));
    assert!(latest.iter().all(|text| text.starts_with("<out")));

    let words: Vec<_> = results[7].trim_end_matches(".]").split(' ').rev().collect();
    let number = |index: usize| words[index].parse::<u64>().unwrap();
    let back = project.tool("read_file", json!({"path": words[6], "offset": number(3), "limit": number(0)}));
    assert_has(&back, "<out 7>");
    assert_lacks(&back, "<out 8>");
}

#[test]
fn a_summary_reuses_the_prefix_and_carries_the_latest_request_alone() {
    let project = emitting();
    project.user_script(
        "carry.lua",
        r#"moonlet.on("context.carry", function(event, proceed)
             table.insert(event.sections, "A section, word for word.")
             return proceed(event)
           end)"#,
    );
    run(&project, &worker(1, |step| emit(step, 100)), 16_000, &["The old task."]).exits(0);
    let server = worker(50, |step| emit(step, 100).say("Thinking aloud. ".repeat(100))).window(16_000);
    run(&project, &server, 16_000, &["-c", TASK]).exits(0);
    let summaries: Vec<_> = server.requests().into_iter().filter(asks_for_summary).collect();
    assert!(summaries.len() >= 2);
    for summary in summaries {
        assert!(summary.extends(&server.request(summary.index - 1)));
        assert_has(summary.last_user(), "Failed attempts");
        let next = server.request(summary.index + 1);
        for part in [SUMMARY, TASK, "A section, word for word."] {
            assert_has(&next.texts("user")[0], part);
        }
        assert_lacks(next.text(), "The old task.");
        assert_eq!(next.last_result(), summary.last_result());
    }
}

#[test]
fn reported_usage_counts_and_an_impossible_report_does_not() {
    let project = emitting();
    let server = worker(2, |step| emit(step, 100).usage([2_000, 21_000][step], 0, 20));
    run(&project, &server, 32_000, &[TASK]).exits(0);
    assert_eq!(project.entries_of("compaction").len(), 1);

    let server = worker(30, |step| emit(step, 3_000).usage(10, 0, 5)).window(8_192);
    run(&project, &server, 8_192, &[TASK]).exits(0);

    project.run(&Server::new([emit(0, 100).usage(5_000_000, 0, 5), say("Done.")]), &[TASK]).exits(0);
}

#[test]
fn shadow_only_reports_and_disabled_does_nothing() {
    for (mode, reports) in [("shadow", true), ("disabled", false)] {
        let (project, server) = (emitting(), worker(12, |step| emit(step, 3_000)));
        project.user_config(json!({"compaction": mode}));
        let output = run(&project, &server, 8_192, &[TASK]).exits(0);
        server.assert_each_request_extends_the_last();
        assert_eq!(output.stderr.contains("would clear"), reports, "{output}");
        assert!(server.last().last_result().len() > 3_000);
    }
}

#[test]
fn a_subagent_has_its_own_ladder_also_when_nothing_is_stored() {
    let project = emitting();
    project.user_script(
        "child.lua",
        r#"moonlet.command { name = "child", run = function(text, agent)
             return moonlet.agent({ parent = agent }):run(text)
           end }"#,
    );
    let server = worker(40, |step| emit(step, 3_000).say("Well. ".repeat(100))).window(8_192);
    assert_eq!(run(&project, &server, 8_192, &["--no-session", "/child", "go"]).exits(0).stdout, "Done.\n");
    assert!(server.requests().iter().any(asks_for_summary));
    assert!(project.files(&project.state_dir).is_empty());
}

#[test]
fn a_threshold_is_a_percentage() {
    let project = Project::new();
    project.user_config(json!({"compact_at": 0.85}));
    assert_has(project.command(&["/context"]).exits(2).stderr, "from 1 to 100");
}

#[test]
fn compact_takes_a_focus_and_a_failure_changes_nothing() {
    let (project, server) = (emitting(), worker(4, |step| emit(step, 3_000)));
    run(&project, &server, 64_000, &[TASK]).exits(0);
    let before = project.read(project.session());
    project.run(&Server::new([error(400, "no")]), &["-c", "/compact"]).exits(1);
    assert_eq!(project.read(project.session()), before);

    let details =
        &project.run(&server, &["-c", "-f", "json", "/compact", "the parser"]).exits(0).json()["details"];
    assert!(details["after"].as_u64() < details["before"].as_u64());
    assert_has(server.last().last_user(), "the parser");
    project.run(&server, &["-c", "next"]).exits(0);
    assert_has(server.last().text(), SUMMARY);
    assert_lacks(server.last().text(), "<out 0>");
    assert_has(project.run(&server, &["/compact"]).exits(2).stderr, "--continue");
}

#[test]
fn handoff_starts_a_new_session_and_leaves_the_old_one_whole() {
    let (project, server) = (emitting(), worker(2, |step| emit(step, 500)));
    let old = start_session(&project, &server, &["-y", TASK]);
    assert_has(project.run(&server, &["-c", "/handoff"]).exits(0).stdout, SUMMARY);
    assert_eq!(project.sessions().len(), 2);
    project.run(&server, &["-c", "next"]).exits(0);
    assert!(server.last().text().contains(SUMMARY) && server.last().results().is_empty());
    project.run(&server, &["-r", &old, "back"]).exits(0);
    assert_eq!(server.last().results().len(), 2);
}

#[test]
fn context_shows_what_fills_the_window() {
    let (project, server) = (emitting(), worker(4, |step| emit(step, 6_000)));
    run(&project, &server, 32_000, &[TASK]).exits(0);
    let result = run(&project, &server, 32_000, &["-c", "-f", "json", "/context"]).exits(0).json();
    assert_has(result["text"].as_str().unwrap(), "TTTTTTTTTTTT....");
    assert!(result["details"]["tokens"].as_u64().unwrap().abs_diff(server.last().tokens() as u64) < 50);
    assert_has(project.command(&["/context"]).exits(0).stdout, "assumed");
}

#[test]
fn context_counts_the_prompt_before_the_first_run() {
    let (project, server) = (Project::new(), Server::new([say("Hi.")]));
    project.write("AGENTS.md", "A rule. ".repeat(1000));
    let shown = project.run(&server, &["-f", "json", "/context"]).exits(0).json();
    assert!(project.sessions().is_empty());
    project.run(&server, &["hi"]).exits(0);
    let share = shown["details"]["tokens"].as_f64().unwrap() / server.last().tokens() as f64;
    assert!((0.9..1.1).contains(&share), "{shown}");
}
