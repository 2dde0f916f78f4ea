//! Servers whose chat templates take less than the protocol allows.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

fn two_reads() -> Reply {
    say("Reading.")
        .call("read_file", json!({"path": "a.png"}))
        .call("read_file", json!({"path": "part/b.txt"}))
}

#[test]
fn no_template_leaves_a_session_stuck() {
    for (template, most_refusals) in [(Template::Mistral, 2), (Template::Llama3, 1), (Template::Gemma2, 3)] {
        let (project, server) = (Project::new(), Server::new([]).template(template));
        project
            .write("a.png", PNG)
            .write("part/b.txt", "needle ".repeat(2000))
            .write("part/AGENTS.md", "Be brief.");
        let mut replies = 0;
        for (script, code, args) in [
            (vec![two_reads(), say("A plan.")], 0, &["--plan", "Look."][..]),
            (vec![read_file("part/b.txt"), error(401, "No.")], 1, &["-c", "--auto", "Go on."]),
            (vec![say("Fine.")], 0, &["-c", "Again."]),
            (vec![say(SUMMARY)], 0, &["-c", "/compact"]),
            (vec![two_reads(), say("Done.")], 0, &["-c", "More."]),
            (vec![two_reads(), say("Done.")], 0, &["--plan", "A new session."]),
        ] {
            replies += script.len();
            server.push(script);
            project.run(&server, args).exits(code);
            assert_has(server.last().text(), "needle");
        }
        assert_has(server.last().text(), "Be brief.");
        assert_eq!(server.last().pictures(), 1);
        // Gemma's tools as text are found out anew by the second session.
        assert!(
            (1..=most_refusals + 1).contains(&(server.count() - replies)),
            "{template:?}: {}",
            server.count()
        );
    }
}

#[test]
fn a_mend_is_said_once_and_logged_and_the_next_model_gets_the_true_history() {
    let server = Server::new([read_file("a").id("call_of_mine"), read_file("b"), say("Done.")])
        .template(Template::Mistral);
    let project = Project::new();
    let stderr = project.run(&server, &["Go."]).exits(0).stderr;
    assert_eq!(stderr.matches("mock gets requests with ids of nine characters").count(), 1, "{stderr}");
    assert_lacks(stderr, "CallExpression");
    assert_eq!(project.entries_of("state").iter().filter(|entry| entry["key"] == "mends").count(), 1);
    assert!(server.request(3).extends(&server.request(2)));

    let other = agreeable();
    project.run(&other, &["-c", "More."]).exits(0);
    assert_has(other.last().text(), "call_of_mine");
}

#[test]
fn a_template_error_is_not_retried_and_a_guess_that_failed_is_taken_back() {
    let (project, server) =
        (Project::new(), Server::new([jinja_error("Odd."), jinja_error("Odd."), say("Fine.")]));
    assert_has(project.run(&server, &["Go."]).exits(1).stderr, "chat template says: Odd.");
    assert_eq!(server.count(), 2);
    assert_eq!((server.request(1).system(), server.request(1).tools()), (String::new(), vec![]));
    project.run(&server, &["-c", "Again."]).exits(0);
    assert_eq!(server.last().tools(), server.request(0).tools());
}

#[test]
fn a_model_that_is_refused_tools_calls_them_in_text() {
    let server = Server::with(|request| match request.last_user() {
        _ if !request.tools().is_empty() => {
            error(400, "\"auto\" tool choice requires --enable-auto-tool-choice")
        }
        result if result.contains("<tool_response>") => say(result),
        _ => say(r#"<tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>"#),
    });
    let project = Project::new();
    let output =
        project.write("a.txt", "needle").run(&server, &["-m", "openai/gpt-oss-120b", "Go."]).exits(0);
    assert_has(output.stdout, "needle");
    assert_has(server.last().system(), r#"{"name":"read_file","description""#);
    assert_has(&server.last().texts("assistant")[0], "<tool_call>");
}

/// Each step is a message of the user's (0), a reply in words (1), an empty one (2), or one with 1 to 3 calls.
#[test]
fn any_history_passes_each_template_with_all_its_words() {
    const SCRIPT: &str = r#"moonlet.command { name = "history", run = function(steps, agent)
      agent:append { type = "user", text = "word0." }
      local previous = "0"
      for at, step in steps:gmatch("()(%d)") do
        local calls = {}
        for index = 1, tonumber(step) - 2 do
          calls[index] = { id = ("c%d_%d"):format(at, index), name = "lookup", args = {} }
        end
        -- The loop never asks a model that has had the last word.
        if step == "0" or previous == "1" or previous == "2" then
          agent:append { type = "user", text = ("word%d."):format(at) }
        end
        if step ~= "0" then
          agent:append { type = "reply", text = step == "2" and "" or ("word%d."):format(at), calls = calls }
        end
        for _, call in ipairs(calls) do
          agent:append { type = "result", id = call.id, name = "lookup", text = "result of " .. call.id }
        end
        previous = step
      end
      return agent:run("Last.")
    end }"#;
    let config = Config { cases: 12, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&prop::collection::vec(0..6usize, 1..10), |steps| {
        for template in [Template::Mistral, Template::Llama3, Template::Gemma2] {
            let (project, server) = (Project::new(), agreeable().template(template));
            let line = format!("/history {}", String::from_iter(steps.iter().map(usize::to_string)));
            project.user_script("history.lua", SCRIPT).run(&server, &[&line]).exits(0);
            let text = server.last().text();
            let mut rest = text.as_str();
            for (at, step) in (1..).zip(&steps).filter(|(_, step)| **step != 2) {
                let results = (1..step.saturating_sub(1)).map(|index| format!("result of c{at}_{index}"));
                for part in [format!("word{at}.")].into_iter().chain(results) {
                    rest = rest
                        .split_once(&part)
                        .unwrap_or_else(|| panic!("{part} is not in its place: {text}"))
                        .1;
                }
            }
        }
        Ok(())
    });
    outcome.unwrap();
}
