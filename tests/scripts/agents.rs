//! What scripts can do to a run: steer it, nest calls and agents in it, and stand in for the model.

use crate::support::*;

#[test]
fn steering_arrives_after_the_results_and_keeps_the_run_going() {
    let project = Project::new();
    project.user_script(
        "steer.lua",
        r#"moonlet.on("show", function(event, proceed)
          if event.type == "call" then event.agent:steer("first") end
          if event.type == "reply" and event.reply.text == "Done?" then event.agent:steer("second") end
          return proceed(event)
        end)"#,
    );
    let server = Server::new([bash("true"), say("Done?"), say("Done.")]);
    assert_eq!(project.run(&server, &["--yolo", "go"]).exits(0).stdout, "Done.\n");
    assert_eq!([server.request(1).last_user(), server.request(2).last_user()], ["first", "second"]);
    server.assert_each_request_extends_the_last();
}

const CHILD: &str = r#"moonlet.tool { name = "child", readonly = true, run = function(_, call)
  local child <close> = moonlet.agent { parent = call.agent, tools = { "read_*", "bash" }, prompt = "Be small." }
  return child:run("help")
end }"#;

#[test]
fn a_child_has_its_own_tools_and_its_spending_counts_for_the_parent() {
    let project = Project::new();
    project.user_script("child.lua", CHILD);
    let replies =
        [call("child", json!({})), call("grep", json!({"pattern": "x"})), say("Helped."), say("Done.")];
    let server = Server::new(replies.map(|reply| reply.usage(10, 0, 1)));
    let result = project.run(&server, &["-f", "json", "go"]).exits(0).json();
    assert_eq!((&result["turns"], &result["usage"]["input_tokens"]), (&json!(4), &json!(40)));
    assert_eq!(server.request(1).tools(), ["bash", "read_file"]);
    assert!(server.request(1).system().starts_with("Be small."));
    assert_has(server.request(2).last_result(), "Unknown tool");
    assert_eq!(server.request(3).last_result(), "Helped.");
}

#[test]
fn a_child_shares_the_turn_budget() {
    let project = Project::new();
    project.user_script("child.lua", CHILD);
    let server = Server::new([call("child", json!({})), bash("echo 1"), bash("echo 2")]);
    project.run(&server, &["--yolo", "--max-turns", "3", "go"]).exits(3);
    assert_eq!(server.count(), 3);
}

#[test]
fn an_interrupt_reaches_a_childs_command_and_both_logs_stay_paired() {
    let project = Project::new();
    project.user_script("child.lua", CHILD);
    let server = Server::new([call("child", json!({})), bash("echo $$ > pid; sleep 600")]);
    let running = project.moonlet(&["--yolo", "go"]).server(&server).spawn();
    let pid = project.wait_for_pid("pid");
    running.signal(SIGINT);
    running.wait().exits(130);
    wait_until("the command to end", || !is_alive(pid));
    assert_eq!(project.sessions().len(), 2);
    for session in project.sessions() {
        assert_has(project.read(session), "was interrupted");
    }
}

#[test]
fn a_request_beside_the_conversation_leaves_only_its_cost() {
    let project = Project::new();
    project.user_script(
        "aside.lua",
        r#"moonlet.command { name = "go", run = function(_, agent)
          agent:run("one")
          local beside, apart = agent:request { text = "sum up" }, agent:request { text = "judge", system = "Judge." }
          agent:run("two")
          return beside.text .. apart.text .. agent:usage().output_tokens
        end }"#,
    );
    let server = Server::new(["1", "S", "J", "2"].map(|text| say(text).usage(5, 0, 1)));
    assert_eq!(project.run(&server, &["/go"]).exits(0).stdout, "SJ4\n");
    assert!(server.request(1).extends(&server.request(0)));
    assert_eq!((server.request(2).system(), server.request(2).tools()), ("Judge.".into(), vec![]));
    assert_eq!(server.request(3).texts("user"), ["one", "two"]);
}

#[test]
fn a_secret_in_a_call_is_used_as_written_but_never_stored() {
    let project = Project::new();
    project.user_script("mask.lua", r#"moonlet.mask("tangerine-42-dream")"#);
    let result = project.tool("bash", json!({"command": "echo tangerine-42-dream | tee out"}));
    assert_eq!(project.read("out"), "tangerine-42-dream\n");
    assert_lacks(result, "tangerine");
    assert_lacks(project.read(project.session()), "tangerine");
}

#[test]
fn an_http_layer_sees_and_can_repeat_the_models_request() {
    let project = Project::new();
    project.user_script(
        "refresh.lua",
        r#"moonlet.on("http", function(request, proceed)
          assert(moonlet.json.decode(tostring(request.body)).model == request.model.name)
          local response = proceed(request)
          if response.status ~= 401 then return response end
          response:close()
          request.headers.authorization = "Bearer fresh"
          return proceed(request)
        end)"#,
    );
    let server = Server::new([error(401, "expired"), say("In.")]);
    assert_eq!(project.run(&server, &["hi"]).exits(0).stdout, "In.\n");
    assert_eq!(server.last().header("authorization"), Some("Bearer fresh"));
}
