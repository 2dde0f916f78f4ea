// What the MCP checks share: moonlet and Node in a scratch home, with none of this machine's variables.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const interop = path.dirname(import.meta.dirname);
export const node = [process.execPath, "--require", path.join(interop, "loopback.cjs")];
export const bin = (name) => path.join(interop, "node_modules/.bin", name);

export const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "moonlet-mcp-")));
export const work = path.join(home, "work");
fs.mkdirSync(work);
const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  fs.rmSync(home, { recursive: true, force: true });
});

export function configure(name, text) {
  const file = path.join(home, ".config/moonlet", name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

/** The child has `output`, which grows, and `done`, a promise of its exit code. */
export function start([program, ...args], variables = {}) {
  const env = { PATH: process.env.PATH, HOME: home, MOONLET_LOCAL_SERVERS: "", ...variables };
  const child = spawn(program, args, { cwd: work, env, stdio: ["ignore", "pipe", "pipe"], timeout: 300_000 });
  children.add(child);
  child.output = "";
  for (const pipe of [child.stdout, child.stderr]) pipe.setEncoding("utf8").on("data", (text) => (child.output += text));
  child.done = once(child, "close").then(([code]) => (children.delete(child), code));
  return child;
}
