// The official client, connected to moonlet in a scratch home, and a scripted model on loopback.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { validate } from "./schema.js";

const CONFIG = { models: { mock: { window: 100000, efforts: ["low", "high"], price: { input: 1, output: 2 } } } };

export const totals = { lines: 0, kinds: new Set() };

/** Each step of the script is `{think, say, call: [name, args], stall}`. */
async function startModel(script, requests) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") {
      return response.end(JSON.stringify({ data: [{ id: "mock" }, { id: "other" }] }));
    }
    requests.push(await json(request));
    const { think, say, call, stall } = script.shift() ?? { say: "The script has run out." };
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    const written = call && { name: call[0], arguments: JSON.stringify(call[1]) };
    const tool_calls = call && [{ index: 0, id: `call_${requests.length}`, type: "function", function: written }];
    response.setHeader("content-type", "text/event-stream");
    send({ choices: [{ delta: { reasoning_content: think, content: say, tool_calls } }] });
    if (!stall) {
      const usage = { prompt_tokens: 2000, completion_tokens: 20 };
      send({ choices: [{ delta: {}, finish_reason: call ? "tool_calls" : "stop" }], usage });
      response.end("data: [DONE]\n\n");
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

/** Runs `work(editor)` in a new session, then closes the connection and validates all that moonlet wrote. */
export async function withEditor({ script = [], args = [], mcpServers = [] }, work) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "moonlet-acp-")));
  const [cwd, config] = [join(home, "work"), join(home, ".config/moonlet")];
  [cwd, config].forEach((folder) => mkdirSync(folder, { recursive: true }));
  writeFileSync(join(config, "config.json"), JSON.stringify(CONFIG));

  const editor = { cwd, requests: [], updates: [], questions: [], choices: [], onUpdate() {} };
  const model = await startModel(script, editor.requests);
  const options = ["--base-url", `http://127.0.0.1:${model.address().port}/v1`, "--model", "mock", ...args];
  const env = { PATH: process.env.PATH, HOME: home };
  const agent = spawn(process.env.MOONLET, [...options, "/acp"], { cwd: home, env, stdio: ["pipe", "pipe", "inherit"] });
  const exit = once(agent, "close");

  const [methods, output] = [new Map(), []];
  agent.stdout.on("data", (chunk) => output.push(chunk));
  const input = new WritableStream({
    write(bytes) {
      const { id, method } = JSON.parse(Buffer.from(bytes));
      if (method && id !== undefined) methods.set(id, method);
      agent.stdin.write(bytes);
    },
  });
  const app = client({ name: "moonlet-interop" })
    .onNotification("session/update", ({ params }) => {
      editor.updates.push(params.update);
      editor.onUpdate(params.update);
    })
    .onRequest("session/request_permission", ({ params }) => {
      editor.questions.push(params);
      const kind = editor.choices.shift();
      return { outcome: { outcome: "selected", optionId: params.options.find((o) => o.kind === kind).optionId } };
    });

  try {
    await app.connectWith(ndJsonStream(input, Readable.toWeb(agent.stdout)), async (context) => {
      editor.hello = await context.request("initialize", { protocolVersion: 1, clientCapabilities: { auth: { terminal: true } } });
      editor.session = await context.request("session/new", { cwd, mcpServers });
      const { sessionId } = editor.session;
      editor.request = (method, params) => context.request(method, { sessionId, ...params });
      editor.cancel = () => context.notify("session/cancel", { sessionId });
      editor.prompt = async (text, ...blocks) =>
        (await editor.request("session/prompt", { prompt: [{ type: "text", text }, ...blocks] })).stopReason;
      editor.all = (kind) => editor.updates.filter((update) => update.sessionUpdate === kind);
      editor.text = (kind) => editor.all(kind).reduce((text, update) => text + (update.content.text ?? ""), "");
      await work(editor);
      // Its answer follows the session's last update.
      await editor.request("session/close");
    });
  } finally {
    agent.stdin.end();
    await exit;
    model.close().closeAllConnections();
    rmSync(home, { recursive: true });
  }

  assert.deepEqual(await exit, [0, null]);
  const lines = Buffer.concat(output).toString().split("\n");
  assert.equal(lines.pop(), "");
  lines.forEach((line) => validate(line, methods));
  assert.equal(methods.size, 0, "every request is answered");
  // What the SDK handed on is what was sent: it neither dropped nor repaired anything, and no field is made up.
  const sent = lines.map((line) => JSON.parse(line).params?.update).filter(Boolean);
  assert.deepEqual(editor.updates, sent);
  totals.lines += lines.length;
  sent.forEach((update) => totals.kinds.add(update.sessionUpdate));
}
