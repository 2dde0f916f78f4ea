// A scratch project, a scripted model, `moonlet /web` and a browser tab on it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { after } from "node:test";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
after(() => browser.close());

// A reply is `{think, say, calls: [[name, args]], until, rest}`. It is held open until the promise `until` resolves,
// and then says the `rest`. With `refuse` it is an error with that text. With `to` it is only for a conversation that
// began with that prompt.
async function streamReply({ think, say, calls = [], until, rest, refuse }, response, turn) {
  if (refuse) return response.writeHead(401).end(JSON.stringify({ error: { message: refuse } }));
  const send = (delta, finish_reason = null) =>
    response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  if (think) send({ reasoning_content: think });
  for (const content of say?.split(/(?<= )/) ?? []) send({ content });
  calls.forEach(([name, args], index) =>
    send({ tool_calls: [{ index, id: `call_${turn}_${index}`, function: { name, arguments: JSON.stringify(args) } }] }),
  );
  await until;
  if (rest) send({ content: rest });
  send({}, calls.length ? "tool_calls" : "stop");
  response.end("data: [DONE]\n\n");
}

async function startModel(t, site) {
  const model = { script: [], requests: [], visits: [] };
  const server = http.createServer(async (request, response) => {
    if (request.url === "/v1/chat/completions") {
      const body = await json(request);
      const prompt = body.messages.find(({ role }) => role === "user").content;
      const index = model.script.findIndex(({ to }) => !to || to === prompt);
      const [reply] = index < 0 ? [{ say: "The script has run out." }] : model.script.splice(index, 1);
      return streamReply(reply, response, model.requests.push(body));
    }
    model.visits.push(request.url);
    const body = { "/v1/models": '{"data":[{"id":"scripted"},{"id":"scripted-large"}]}', ...site }[request.url];
    response.writeHead(body ? 200 : 404, { "content-type": "text/html" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(model, { origin: `http://127.0.0.1:${server.address().port}` });
}

// The test fails if the page throws, breaks its own content policy, or asks for anything from elsewhere.
export async function stage(t, { args = [], committed, files = {}, site, ...context } = {}) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "moonlet-panel-")));
  const cwd = path.join(home, "orbit");
  const env = { PATH: process.env.PATH, HOME: home, MOONLET_LOCAL_SERVERS: "" };
  const write = (contents) => {
    for (const [name, content] of Object.entries(contents)) {
      fs.mkdirSync(path.dirname(path.join(cwd, name)), { recursive: true });
      fs.writeFileSync(path.join(cwd, name), content);
    }
  };
  fs.mkdirSync(cwd);
  if (committed) {
    write(committed);
    const commit = "git -c user.name=Test -c user.email=test@example.invalid commit -qm First";
    execFileSync("sh", ["-c", `git init -qb main && git add . && ${commit}`], { cwd, env });
  }
  write(files);

  const model = await startModel(t, site);
  const options = ["--base-url", model.origin + "/v1", "--model", "scripted", ...args];
  const tab = await browser.newContext({ viewport: { width: 1440, height: 900 }, ...context });
  const faults = [];
  const origins = new Set();
  let moonlet, ended;
  t.after(async () => {
    await tab.close();
    moonlet.kill();
    await ended;
    fs.rmSync(home, { recursive: true });
    assert.deepEqual(faults, []);
  });

  const page = await tab.newPage();
  page.setDefaultTimeout(Number(process.env.PANEL_PATIENCE_MS ?? 60_000));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content Security|sandbox/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => origins.has(new URL(request.url()).origin) || faults.push(request.url()));
  async function start(more) {
    moonlet = spawn(process.env.MOONLET, [...options, ...more, "/web"], { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
    ended = once(moonlet, "exit");
    const { value: url } = await createInterface(moonlet.stdout)[Symbol.asyncIterator]().next();
    origins.add(new URL(url).origin);
    await page.goto(url);
    await page.locator("#model option", { hasText: "scripted-large" }).waitFor({ state: "attached" });
  }
  await start([]);

  const see = (text, within = "body") => page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();
  return {
    page,
    model,
    // The first process, if there has been a restart.
    moonlet,
    async restart(...more) {
      moonlet.kill("SIGKILL");
      await ended;
      await start(more);
    },
    // All that moonlet has stored, as one text.
    stored() {
      const names = fs.readdirSync(home, { recursive: true }).filter((name) => /state.*\.jsonl?$/.test(name));
      return names.map((name) => fs.readFileSync(path.join(home, name), "utf8")).join("\n");
    },
    see,
    read: (name) => fs.readFileSync(path.join(cwd, name), "utf8"),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    idle: () => page.locator("#stop").waitFor({ state: "hidden" }),
    async send(text, ...replies) {
      model.script.push(...replies);
      await page.getByLabel("Message").fill(text);
      await page.keyboard.press("Enter");
    },
    async photograph(name) {
      const folder = process.env.PANEL_SCREENSHOTS;
      if (folder) await page.screenshot({ path: path.join(folder, name + ".png") });
    },
  };
}
