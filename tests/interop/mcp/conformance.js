// The official conformance suite's client scenarios, but for most of the extensions.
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
const SINCE_NOVEMBER = ["2025-11-25", ...STATELESS];
const LOGINS = [
  [SINCE_NOVEMBER, "metadata-default metadata-var1 metadata-var2 metadata-var3 basic-cimd pre-registration"],
  [SINCE_NOVEMBER, "scope-from-www-authenticate scope-from-scopes-supported scope-omitted-when-undefined"],
  [SINCE_NOVEMBER, "scope-step-up scope-retry-limit"],
  [[...HANDSHAKE, ...STATELESS], "token-endpoint-auth-basic token-endpoint-auth-post token-endpoint-auth-none"],
  [["2025-03-26"], "2025-03-26-oauth-metadata-backcompat 2025-03-26-oauth-endpoint-fallback"],
  [STATELESS, "resource-mismatch metadata-issuer-mismatch authorization-server-migration"],
  [STATELESS, "offline-access-scope offline-access-not-supported"],
  [STATELESS, "iss-supported iss-not-advertised iss-supported-missing iss-wrong-issuer iss-unexpected iss-normalized"],
  // An extension belongs to no revision.
  [[undefined], "client-credentials-basic"],
];
for (const [revisions, names] of LOGINS) for (const name of names.split(" ")) SCENARIOS[`auth/${name}`] = revisions;

// Coming back late measures the machine's load. Coming back early would be our fault.
const isLateness = ({ id, details }) => id === "client-sse-retry-timing" && details?.actualDelayMs > details?.expectedRetryMs;

configure("lua/conformance.lua", fs.readFileSync(path.join(interop, "mcp/conformance.lua")));
// By hand, `node mcp/conformance.js auth/iss` runs only the scenarios that begin so.
const chosen = Object.entries(SCENARIOS).filter(([name]) => name.startsWith(process.argv[2] ?? ""));
const runs = chosen.flatMap(([name, revisions]) => revisions.map((revision) => [name, revision]));
const totals = { runs: 0, checks: 0, failed: 0 };

async function judge(scenario, revision) {
  const results = path.join(home, `${scenario.replace("/", "-")}-${revision}`);
  const options = ["--scenario", scenario, "--timeout", "120000", "--output-dir", results];
  if (revision) options.push("--spec-version", revision);
  const suite = start([...node, bin("conformance"), "client", "--command", `"$MOONLET" /conform`, ...options], {
    MOONLET: process.env.MOONLET,
    BROWSER: `node "${path.join(interop, "mcp/browser.js")}"`,
    // A port is used again, and the login that is stored for it must not be.
    XDG_STATE_HOME: `${results}-state`,
    NODE_COMPILE_CACHE: path.join(home, "compiled"),
  });
  const code = await suite.done;
  const folder = path.dirname(fs.globSync(`${results}/**/checks.json`)[0] ?? `${results}/none`);
  const read = (name) => (fs.existsSync(`${folder}/${name}`) ? fs.readFileSync(`${folder}/${name}`, "utf8") : "");
  const checks = JSON.parse(read("checks.json") || "[]");
  const passed = checks.filter(({ status }) => status === "SUCCESS").length;
  const faults = checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
  const isGood = passed > 0 && (code === 0 ? faults.length === 0 : faults.length > 0 && faults.every(isLateness));
  console.log(`${isGood ? "ok" : "FAILED"}: ${scenario} at ${revision ?? "any revision"}, ${passed} checks`);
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
