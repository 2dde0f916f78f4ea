//! The order of the bundled layers and tools, which users' scripts and providers' caches rely on.

use super::support::*;

const DESCRIBE: &str = r#"moonlet.on("main", function()
  local lines = {}
  for _, tool in ipairs(moonlet.list("tool")) do
    table.insert(lines, "tool: " .. tool.name)
  end
  for _, layer in ipairs(moonlet.list("layer")) do
    local file = layer.position:match("^bundled:lua/(.*):%d+$")
    lines[#lines + 1] = file and ("layer: %s %.0f %s"):format(layer.operation, layer.order, file)
  end
  assert(moonlet.fs.write("order.txt", table.concat(lines, "\n") .. "\n"))
  return 0
end, { order = 1000 })"#;

#[test]
fn layers_and_tools_keep_their_order() {
    let events =
        "SessionStart UserPromptSubmit PreToolUse PostToolUse Stop PreCompact Notification SessionEnd";
    let hook = json!([{"hooks": [{"type": "command", "command": "true"}]}]);
    let hooks = Value::from_iter(events.split(' ').map(|event| (event, hook.clone())));
    let project = Project::new();
    project
        .user_script("describe.lua", DESCRIBE)
        .user_config(json!({"hooks": hooks}))
        .write("schema.json", "{}");
    let terminal = project.moonlet(&["--log-level", "info", "--schema", "schema.json"]).terminal(24, 80);
    assert_eq!(terminal.wait(), 0, "{}", terminal.text());

    let (actual, pinned) = (project.read("order.txt"), include_str!("order.txt"));
    assert!(actual == pinned, "if this is meant, make it tests/house/order.txt:\n{actual}");
}
