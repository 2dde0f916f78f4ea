// The reference servers, and one that is stateless only, on each of their transports. No model takes part.
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { bin, configure, home, interop, node, start, work } from "./harness.js";

const own = (name) => path.join(interop, "mcp", name);
const stdio = (...args) => ({ command: node[0], args: [...node.slice(1), ...args] });

async function http(route, ...args) {
  const server = start([...node, "--require", own("tell-port.cjs"), ...args], { PORT: "0" });
  const ended = server.done.then(() => Promise.reject(new Error(`${args[0]} ended: ${server.output}`)));
  let port;
  while (!(port = /bound to port (\d+)\./.exec(server.output)?.[1])) await Promise.race([once(server.stdout, "data"), ended]);
  return { url: `http://127.0.0.1:${port}${route}` };
}

// Each step is a line to enter, and what must come of it.
const EVERYTHING = [
  ["/mcp tools s", /^done: mcp__s__echo \{.*message.*mcp__s__get-sum/s],
  ["/mcp", /running, revision 2025-11-25/],
  ['/mcp call s echo {"message": "héllo 🌙"}', /^done: Echo: héllo 🌙$/],
  ['/mcp call s get-sum {"a": 2, "b": 0.5}', /^done: .* 2\.5\.$/],
  ['/mcp call s get-sum {"a": 2}', /^failed: Invalid arguments/],
  ["/mcp call s get-tiny-image", /^done: .*\[image\/png\]$/s],
  ['/mcp call s get-resource-links {"count": 1}', /^done: .*\]\(demo:\/\//s],
  ["/mcp call s get-resource-reference", /^done: .*<resource uri="demo:/s],
  ['/mcp call s get-structured-content {"location": "Chicago"}', /^done: .*"temperature":36/],
  ['/mcp call s trigger-long-running-operation {"duration": 0.2, "steps": 2}', /^done: (1\/2\n)?2\/2\n.*completed/s],
  ["/mcp call s trigger-elicitation-request", /^done: .*declined/s],
  ["/mcp resources s", /^done: demo:\/\/resource\/static.*\{resourceId\}/s],
  ["/mcp read s demo://resource/dynamic/text/7", /^done: <resource .*Resource 7/s],
  ["/mcp read s demo://none", /^failed: MCP server "s": .*not found/],
  ["/mcp prompts s", /\/mcp__s__args-prompt city \[state\]/],
  ['/mcp__s__args-prompt "Santa Fe" state=NM', /^done: .*Santa Fe, NM/],
];
const FILESYSTEM = [
  ['/mcp call s write_file {"path": "a.txt", "content": "one\\n"}', /^done: /],
  ['/mcp call s edit_file {"path": "a.txt", "edits": [{"oldText": "one", "newText": "two"}]}', /^done: .*\+two/s],
  ['/mcp call s read_text_file {"path": "a.txt"}', /^done: two\n$/],
  ['/mcp call s read_text_file {"path": "none.txt"}', /^failed: ENOENT/],
  ['/mcp call s read_multiple_files {"paths": ["a.txt", "private.txt"]}', /^failed: Permission denied/],
  ['/mcp call s move_file {"source": "private.txt", "destination": "b.txt"}', /^failed: Permission denied/],
  ["/mcp resources s", /^done: It has no resources/],
];
const STATELESS = [
  ['/mcp call s add {"a": 2, "b": 3}', /^done: 5$/],
  ["/mcp", /running, revision 2026-07-28/],
  ["/mcp resources s", /^done: note:/],
  ["/mcp read s note://één", /^done: .*a note/s],
  ["/mcp__s__greet the whole team", /^done: Greet the whole team\.$/],
];
const CHANGING = [
  ["/mcp call s grow", /^done: growing/],
  ['/mcp call s add {"a": 1, "b": 1}', /^done: 2/],
  ["/mcp call s grown", /^done: here now$/],
];

const everything = bin("mcp-server-everything");
const SERVERS = {
  "server-everything over stdio": [() => stdio(everything, "stdio"), EVERYTHING],
  "server-everything over HTTP": [() => http("/mcp", everything, "streamableHttp"), EVERYTHING],
  "server-everything over SSE": [async () => ({ type: "sse", ...(await http("/sse", everything, "sse")) }), EVERYTHING],
  "server-everything over SSE, found by itself": [() => http("/sse", everything, "sse"), EVERYTHING.slice(0, 3)],
  "server-filesystem over stdio": [() => stdio(bin("mcp-server-filesystem"), work), FILESYSTEM],
  "stateless-only over stdio": [() => stdio(own("stateless.js")), [...STATELESS, ...CHANGING]],
  "stateless-only over HTTP": [() => http("/mcp", own("stateless.js"), "http"), STATELESS],
};

configure("lua/servers.lua", fs.readFileSync(own("servers.lua")));
fs.writeFileSync(path.join(work, "private.txt"), "not for servers");
let failures = 0;
for (const [title, [define, steps]] of Object.entries(SERVERS)) {
  const s = { ...(await define()), startup_timeout: 120 };
  configure("config.json", JSON.stringify({ mcpServers: { s }, deny: ["Read(private.txt)"] }));
  const file = path.join(home, "steps.json");
  fs.writeFileSync(file, JSON.stringify(steps.map(([line]) => line)));
  const moonlet = start([process.env.MOONLET, "/steps", file]);
  if ((await moonlet.done) !== 0) throw new Error(`${title}: ${moonlet.output}`);
  const results = JSON.parse(fs.readFileSync(file));
  const wrong = steps.map((step, index) => [...step, results[index]]).filter(([, wanted, got]) => !wanted.test(got));
  for (const [line, wanted, got] of wrong) console.log(`FAILED: ${line}\n  wanted ${wanted}\n  got ${got}`);
  console.log(`${title}: ${steps.length - wrong.length} of ${steps.length} steps passed.`);
  failures += wrong.length;
}
process.exit(failures === 0 ? 0 : 1);
