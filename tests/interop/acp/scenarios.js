import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { totals, withEditor } from "./editor.js";
import { validate } from "./schema.js";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const IMAGE = { type: "image", mimeType: "image/png", data: PIXEL };
const DONE = { say: "Done." };
const TODOS = { call: ["todo_write", { todos: [{ content: "Write", status: "in_progress" }] }] };
const WRITE = { call: ["write_file", { path: "a.txt", content: "one\n" }] };

// The limit only turns a hang into a failure.
const scenario = (name, options, work) => test(name, { timeout: 120_000 }, () => withEditor(options, work));

after(() => console.log(`${totals.lines} lines were valid, with ${totals.kinds.size} kinds of update.`));

test("the validator refuses what is wrong", () => {
  const line = (fields) => JSON.stringify({ jsonrpc: "2.0", ...fields });
  const call = (fields) => {
    const update = { sessionUpdate: "tool_call", toolCallId: "c", title: "t", ...fields };
    return line({ method: "session/update", params: { sessionId: "s", update } });
  };
  const check = (text) => validate(text, new Map([[1, "session/prompt"]]));
  [call({}), line({ id: 1, result: { stopReason: "end_turn" } })].forEach(check);
  for (const wrong of [
    call({ kind: "dance" }),
    call({ locations: {} }),
    line({ id: 1, result: { stopReason: "bored" } }),
    line({ id: 2, error: { code: 1, message: "unasked" } }),
    line({ method: "session/dance", params: {} }),
    "a log line",
  ]) {
    assert.throws(() => check(wrong), wrong);
  }
});

scenario("text, thoughts, a plan and usage", { script: [{ think: "Hm.", ...TODOS }, DONE] }, async (editor) => {
  assert.equal(editor.hello.agentInfo.name, "moonlet");
  assert.equal(await editor.prompt("Go"), "end_turn");
  assert.deepEqual([editor.text("agent_thought_chunk"), editor.text("agent_message_chunk")], ["Hm.", "Done."]);
  assert.equal(editor.all("plan")[0].entries[0].status, "in_progress");
  assert.deepEqual(editor.all("usage_update")[0].cost, { amount: 0.00204, currency: "USD" });
});

scenario("signing in", {}, async (editor) => {
  const [inTerminal, stored] = editor.hello.authMethods;
  assert.deepEqual([inTerminal.type, inTerminal.args], ["terminal", ["login"]]);
  assert.deepEqual(await editor.request("authenticate", { methodId: stored.id }), {});
});

const edit = { call: ["edit_file", { path: "a.txt", old_string: "one", new_string: "two" }] };
const touch = { call: ["bash", { command: "touch made" }] };
scenario("permissions and diffs", { script: [WRITE, edit, touch, DONE] }, async (editor) => {
  editor.choices.push("allow_once", "allow_always", "reject_once");
  assert.equal(await editor.prompt("Go"), "end_turn");
  const path = join(editor.cwd, "a.txt");
  assert.deepEqual(editor.questions[1].toolCall.content[0], { type: "diff", path, oldText: "one\n", newText: "two\n" });
  assert.equal(readFileSync(path, "utf8"), "two\n");
  assert.ok(!existsSync(join(editor.cwd, "made")));
});

scenario("approving a plan", { script: [{ say: "A plan." }, DONE], args: ["--plan"] }, async (editor) => {
  editor.choices.push("allow_once");
  assert.equal(await editor.prompt("Go"), "end_turn");
  assert.equal(editor.all("current_mode_update")[0].currentModeId, "default");
});

const slow = [{ say: "Well, ", stall: true }, { call: ["bash", { command: "echo begun; sleep 600" }] }, DONE];
scenario("cancelling a reply and a command", { script: slow, args: ["--yolo"] }, async (editor) => {
  for (const kind of ["agent_message_chunk", "tool_call_update"]) {
    editor.onUpdate = (update) => update.sessionUpdate === kind && update.content && !update.status && editor.cancel();
    assert.equal(await editor.prompt("Go"), "cancelled");
  }
  assert.equal(editor.all("tool_call_update").at(-1).status, "failed");
  assert.equal(await editor.prompt("Again"), "end_turn");
});

scenario("images, embedded text and links", { script: [DONE] }, async (editor) => {
  const path = join(editor.cwd, "my notes.txt");
  writeFileSync(path, "LINKED");
  const resource = { type: "resource", resource: { uri: "untitled:1", text: "EMBEDDED" } };
  await editor.prompt("See ", IMAGE, resource, { type: "resource_link", name: "notes", uri: pathToFileURL(path).href });
  const sent = JSON.stringify(editor.requests[0].messages.at(-1));
  ["LINKED", "EMBEDDED", PIXEL].forEach((part) => assert.ok(sent.includes(part), part));
});

scenario("modes, models, effort and commands", { script: [DONE] }, async (editor) => {
  assert.deepEqual(editor.session.configOptions.map((option) => option.category), ["mode", "model", "thought_level"]);
  await editor.request("session/set_mode", { modeId: "accept-edits" });
  await editor.request("session/set_config_option", { configId: "effort", value: "high" });
  await editor.request("session/set_config_option", { configId: "model", value: "other" });
  await editor.prompt("Go");
  assert.deepEqual([editor.requests[0].model, editor.requests[0].reasoning_effort], ["other", "high"]);
  assert.ok(editor.all("available_commands_update")[0].availableCommands.some(({ name }) => name === "status"));
  await editor.prompt("/status");
  assert.match(editor.text("agent_message_chunk"), /Mode +accept-edits/);
});

scenario("close, list, load and resume", { script: [WRITE, TODOS, DONE, DONE], args: ["--yolo"] }, async (editor) => {
  const { cwd } = editor;
  await editor.prompt("Go", IMAGE);
  await editor.request("session/close");
  const { sessions } = await editor.request("session/list", { cwd });
  assert.deepEqual(sessions.map(({ sessionId, title }) => [sessionId, title]), [[editor.session.sessionId, "Go"]]);
  await editor.request("session/load", { cwd, mcpServers: [] });
  await editor.request("session/close");
  await editor.request("session/resume", { cwd });
  assert.equal(await editor.prompt("More"), "end_turn");
  assert.deepEqual(editor.all("user_message_chunk").map(({ content }) => content), [{ type: "text", text: "Go" }, IMAGE]);
  assert.equal(editor.all("tool_call").length, 4);
});

scenario("errors", {}, async (editor) => {
  await assert.rejects(editor.request("session/delete"), { code: -32601 });
  await assert.rejects(editor.request("session/prompt", { sessionId: "nobody", prompt: [] }), { code: -32002 });
  await assert.rejects(editor.request("session/new", { cwd: "relative", mcpServers: [] }), { code: -32602 });
  await assert.rejects(editor.request("session/set_mode", { modeId: "dance" }), { code: -32602 });
});

const everything = fileURLToPath(new URL("../node_modules/.bin/mcp-server-everything", import.meta.url));
const withServer = {
  mcpServers: [{ name: "all", command: process.execPath, args: [everything, "stdio"], env: [] }],
  script: [{ call: ["mcp__all__echo", { message: "hi" }] }, { call: ["mcp__all__get-tiny-image", {}] }, DONE],
};
scenario("the editor's MCP server", withServer, async (editor) => {
  editor.choices.push("allow_once", "allow_once");
  await editor.prompt("Go");
  const [echo, picture] = editor.all("tool_call_update").filter(({ status }) => status === "completed");
  assert.equal(echo.content[0].content.text, "Echo: hi");
  assert.equal(picture.content.at(-1).content.type, "image");
});
