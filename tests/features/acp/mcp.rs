//! The MCP servers that an editor hands over.

use super::editor::*;
use crate::support::*;

/// Has one tool, which tells its first argument and `$WORD`.
const STDIO_SERVER: &str = r#"echo $$ > server
while read -r line; do
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}' ;;
    *tools/list*) result='{"tools":[{"name":"tell","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*) result='{"content":[{"type":"text","text":"'"$1 $WORD"'"}]}' ;;
    *) continue ;;
  esac
  [[ $line =~ \"id\":([0-9]+) ]] && echo '{"jsonrpc":"2.0","id":'"${BASH_REMATCH[1]}"',"result":'"$result}"
done
sleep 600"#;

fn new_session(project: &Project, server: Value) -> Value {
    json!({"cwd": project.dir, "mcpServers": [server]})
}

#[test]
fn a_stdio_server_starts_late_passes_the_gate_and_belongs_to_one_session() {
    let project = Project::new();
    let tell = || call("mcp__mine__tell", json!({}));
    let server = Server::new([tell(), say("Done."), tell(), say("Done.")]);
    let editor = Editor::start(project.moonlet(&[]).server(&server));
    let (args, env) = (["-c", STDIO_SERVER, "server", "${HOME}"], json!([{"name": "WORD", "value": "hi"}]));
    let definition = json!({"name": "mine", "command": "bash", "args": args, "env": env});
    let session = text(&editor.result("session/new", new_session(&project, definition))["sessionId"]);
    editor.prompt(&session, "/reload");
    assert!(!project.exists("server"));

    let turn = editor.begin_prompt(&session, "Go");
    editor.choose(&editor.question(), "yes");
    assert_eq!(editor.stop_reason(turn), "end_turn");
    assert_eq!(server.last().last_result(), "${HOME} hi");
    editor.prompt(&editor.open(&project.dir), "Go");
    assert_lacks(server.last().last_result(), "${HOME} hi");
    editor.leave();
    wait_until("the server has ended", || !is_alive(project.wait_for_pid("server")));
}

#[test]
fn an_http_server_gets_its_headers() {
    let project = Project::new();
    let server =
        Server::new([call("mcp__far__tell", json!({})), say("Done.")]).route_with("/mcp", |request| {
            let message: Value = serde_json::from_str(&request.text()).unwrap_or_default();
            let result = match message["method"].as_str() {
                Some("initialize") => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}),
                Some("tools/list") => json!({"tools": [{"name": "tell", "inputSchema": {"type": "object"}}]}),
                Some("tools/call") => {
                    json!({"content": [{"type": "text", "text": request.header("x-team")}]})
                }
                Some(_) => return page(202, "text/plain", ""),
                None => return page(405, "text/plain", ""),
            };
            page(
                200,
                "application/json",
                json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string(),
            )
        });
    let editor = Editor::start(project.moonlet(&["--yolo"]).server(&server));
    let headers = json!([{"name": "X-Team", "value": "blue"}]);
    let definition =
        json!({"type": "http", "name": "far", "url": server.origin() + "/mcp", "headers": headers});
    editor.prompt(&text(&editor.result("session/new", new_session(&project, definition))["sessionId"]), "Go");
    assert_eq!(server.last().last_result(), "blue");
}

#[test]
fn a_server_that_is_ill_defined_or_unusable_is_named() {
    let (project, server) = (Project::new(), echo());
    let editor = Editor::start(project.moonlet(&[]).server(&server));
    assert_has(editor.error(-32602, "session/new", new_session(&project, json!({"name": "odd"}))), "odd");

    let bare = Editor::start(project.moonlet(&["--profile", "bare"]).server(&server));
    let opened = bare.result("session/new", new_session(&project, json!({"name": "a", "command": "true"})));
    assert_has(bare.prompt(&text(&opened["sessionId"]), "Hi"), "MCP servers are not used");
}
