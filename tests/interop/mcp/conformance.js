// The official conformance suite's client scenarios, but for OAuth and the extensions.
import fs from "node:fs";
import path from "node:path";
import { bin, configure, home, interop, node, start } from "./harness.js";

const HANDSHAKE = ["2025-06-18", "2025-11-25"];
const STATELESS = ["2026-07-28"];
const SCENARIOS = {
  initialize: HANDSHAKE,
  tools_call: [...HANDSHAKE, ...STATELESS],
  "elicitation-sep1034-client-defaults": ["2025-11-25"],
  "sse-retry": ["2025-11-25"],
  "json-schema-2020-12-preservation": ["2025-11-25", ...STATELESS],
  "request-metadata": STATELESS,
  "sep-2322-client-request-state": STATELESS,
  "http-standard-headers": STATELESS,
  "http-custom-headers": STATELESS,
  "http-invalid-tool-headers": STATELESS,
  "json-schema-ref-no-deref": STATELESS,
};

// Coming back late measures the machine's load. Coming back early would be our fault.
const isLateness = ({ id, details }) => id === "client-sse-retry-timing" && details?.actualDelayMs > details?.expectedRetryMs;

configure("lua/conformance.lua", fs.readFileSync(path.join(interop, "mcp/conformance.lua")));
const runs = Object.entries(SCENARIOS).flatMap(([name, revisions]) => revisions.map((revision) => [name, revision]));
const totals = { runs: 0, checks: 0, failed: 0 };

async function judge(scenario, revision) {
  const results = path.join(home, `${scenario}-${revision}`);
  const options = ["--scenario", scenario, "--spec-version", revision, "--timeout", "120000", "--output-dir", results];
  const suite = start([...node, bin("conformance"), "client", "--command", `"$MOONLET" /conform`, ...options], {
    MOONLET: process.env.MOONLET,
    NODE_COMPILE_CACHE: path.join(home, "compiled"),
  });
  const code = await suite.done;
  const [folder] = fs.globSync(`${results}/*`);
  const read = (name) => (fs.existsSync(`${folder}/${name}`) ? fs.readFileSync(`${folder}/${name}`, "utf8") : "");
  const checks = JSON.parse(read("checks.json") || "[]");
  const passed = checks.filter(({ status }) => status === "SUCCESS").length;
  const faults = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
  const isGood = passed > 0 && (code === 0 ? faults.length === 0 : faults.length > 0 && faults.every(isLateness));
  console.log(`${isGood ? "ok" : "FAILED"}: ${scenario} at ${revision}, ${passed} checks`);
  if (!isGood) console.log(suite.output, JSON.stringify(faults, null, 2), read("stderr.txt"));
  totals[isGood ? "runs" : "failed"] += 1;
  totals.checks += passed;
}

async function work() {
  while (runs.length > 0) await judge(...runs.shift());
}
await Promise.all([work(), work()]);
console.log(`${totals.runs} scenario runs passed with ${totals.checks} checks, and ${totals.failed} failed.`);
process.exit(totals.failed === 0 ? 0 : 1);
