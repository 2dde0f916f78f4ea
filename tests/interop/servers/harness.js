// What the checks of real model servers share: servers on free loopback ports, and moonlet in a scratch home.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { json } from "node:stream/consumers";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

const START_SECONDS = 180;

export const cached = (name) => path.join(process.env.INTEROP_CACHE, name);
const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "moonlet-servers-")));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));
export const folder = () => fs.mkdtempSync(path.join(scratch, "folder-"));

export function write(root, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return root;
}

export const post = (url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });

/** A server of our own. `answer` gets the parsed body, the response and the request. */
export async function mock(answer) {
  const server = http.createServer(async (request, response) =>
    answer(request.method === "POST" ? await json(request) : undefined, response, request),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

export function sendEvents(response, events) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  const frame = (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`;
  response.end(events.map(frame).join(""));
}

/** Starts the program that `describe(port)` gives, and ends it with the test `t`, or else with the file. */
export async function serve(t, healthPath, describe) {
  const { origin, close } = await mock();
  close();
  const { argv, env } = describe(new URL(origin).port);
  const log = path.join(folder(), "log");
  const output = fs.openSync(log, "w");
  const options = { env: { PATH: process.env.PATH, HOME: folder(), ...env }, stdio: ["ignore", output, output] };
  const child = spawn(argv[0], argv.slice(1), options);
  const ended = once(child, "exit");
  (t ? t.after.bind(t) : after)(() => (child.kill(), ended));
  for (let tries = 0; tries < START_SECONDS * 5 && child.exitCode === null; tries++) {
    if ((await fetch(origin + healthPath).catch(() => ({}))).ok) return origin;
    await setTimeout(200);
  }
  assert.fail(`${argv[0]} did not start:\n${fs.readFileSync(log)}`);
}

export async function startOllama(t, models = folder()) {
  const program = cached("ollama/bin/ollama");
  const origin = await serve(t, "/api/version", (port) => ({
    argv: [program, "serve"],
    env: { OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_MODELS: models, OLLAMA_NO_CLOUD: "1" },
  }));
  async function create(name, Modelfile, ...options) {
    const place = { cwd: write(folder(), { Modelfile }), env: { HOME: folder(), OLLAMA_HOST: origin } };
    await promisify(execFile)(program, ["create", name, ...options], place);
  }
  return { origin, create };
}

/** SmolLM2-360M as a GGUF file, which Ollama converts once. */
export async function weights() {
  const file = cached("weights/model.gguf");
  if (!fs.existsSync(file)) {
    const ollama = await startOllama();
    await ollama.create("converted", `FROM ${cached("weights/model")}`, "--quantize", "q8_0");
    const { modelfile } = await (await post(`${ollama.origin}/api/show`, { model: "converted" })).json();
    fs.copyFileSync(modelfile.match(/^FROM (\/.*)$/m)[1], `${file}.new`);
    fs.renameSync(`${file}.new`, file);
  }
  return file;
}

/** Returns a function that runs moonlet in one scratch project, and gives its `code`, `stdout` and `stderr`. */
export function project({ config = {}, files = {}, env = {} }) {
  const script = fs.readFileSync(path.join(import.meta.dirname, "lookup.lua"), "utf8");
  const HOME = write(folder(), { ".config/moonlet/config.json": config, ".config/moonlet/lua/lookup.lua": script });
  const options = { cwd: write(folder(), files), env: { PATH: process.env.PATH, HOME, MOONLET_LOCAL_SERVERS: "", ...env } };
  return (...args) =>
    new Promise((resolve) => {
      const finish = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr });
      execFile(process.env.MOONLET, args, options, finish).stdin.end();
    });
}

/** The model has to call the tool to learn the number. It has no other tool, so it can do no harm. */
export async function assertLooksUp(moonlet, flags = [], lead = "") {
  const run = await moonlet("--profile", "bare", "--temperature", "0", "--max-output", "80", ...flags, `/look-up ${lead}`);
  assert.equal(run.code, 0, run.stderr);
  assert.match(run.stderr, /> lookup /);
  assert.match(run.stdout, /7421/);
  return run;
}
