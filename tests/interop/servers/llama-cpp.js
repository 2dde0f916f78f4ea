import assert from "node:assert/strict";
import { test } from "node:test";
import { assertLooksUp, cached, mock, post, project, sendEvents, serve, weights } from "./harness.js";

// These weights know none of the makers' tokens, and write the end of a turn as text.
const ENDS_OF_TURN = ["</s>", "[INST]", "[TOOL_RESULTS]", "<|eot_id|>", "<end_of_turn>"];
// Under these the model is too small to copy the examples: it stays silent, or calls and then misreads the result.
const ONLY_JUDGING = ["mistralai-Mistral-Nemo-Instruct-2407", "Mistral-Small-3.2-24B-Instruct-2506", "google-gemma-4-31B-it"];
const TEMPLATES = [
  ...ONLY_JUDGING,
  "mistralai-Ministral-3-14B-Reasoning-2512",
  "meta-llama-Llama-3.1-8B-Instruct",
  "google-gemma-2-2b-it",
  "Qwen-Qwen2.5-7B-Instruct",
];
const model = await weights();

/** A scripted model, each of whose requests has to pass the real server's template. */
async function scriptedBehind(origin) {
  const seen = { refusals: [], script: [] };
  const server = await mock(async (body, response) => {
    if (!body) return response.writeHead(404).end();
    const verdict = await post(`${origin}/apply-template`, body);
    if (!verdict.ok) {
      seen.refusals.push(await verdict.text());
      return response.writeHead(verdict.status).end(seen.refusals.at(-1));
    }
    const paths = seen.script.shift() ?? [];
    if (paths === "fail") return response.writeHead(401).end();
    const call = (path, index) => ({ index, function: { name: "read_file", arguments: JSON.stringify({ path }) } });
    const delta = paths.length ? { tool_calls: paths.map(call) } : { content: "Done. ".repeat(50) };
    sendEvents(response, [{ choices: [{ delta, finish_reason: "stop" }] }]);
  });
  return Object.assign(seen, server);
}

for (const template of TEMPLATES) {
  test(template, async (t) => {
    const origin = await serve(t, "/health", (port) => ({
      argv: [cached("llama-cpp/bin/llama-server"), "--model", model, "--alias", "smol", "--host", "127.0.0.1", "--port", port]
        .concat("--jinja", "--chat-template-file", cached(`templates/${template}.jinja`), "-c", "8192", "--parallel", "1"),
    }));

    await t.test("a session passes through plan mode, --auto, a nested AGENTS.md, a failure and a compaction", async () => {
      const server = await scriptedBehind(origin);
      const moonlet = project({
        config: { base_url: `${server.origin}/v1`, model: "scripted" },
        files: { "a.txt": "a\n".repeat(3000), "part/b.txt": "b", "part/AGENTS.md": "Be brief." },
      });
      for (const [script, code, ...args] of [
        [[["a.txt", "part/b.txt"]], 0, "--plan", "Look."],
        [[["part/b.txt"], "fail"], 1, "-c", "--auto", "Go on."],
        [[], 0, "-c", "Again."],
        [[], 0, "-c", "/compact"],
        [[["a.txt"]], 0, "-c", "More."],
      ]) {
        server.script = script;
        const run = await moonlet(...args);
        assert.equal(run.code, code, run.stderr);
        assert.deepEqual(server.script, []);
      }
      t.diagnostic(`${server.refusals.length} requests were refused and mended`);
      assert.ok(server.refusals.length <= 2, server.refusals.join("\n"));
    });

    await t.test("the real model calls a tool and answers", { skip: ONLY_JUDGING.includes(template) }, async () => {
      const config = { models: { smol: { body: { stop: ENDS_OF_TURN } } } };
      // Without a word to begin with, it takes Mistral's [/INST] for the end.
      const lead = /istral/.test(template) ? "Looking." : "";
      await assertLooksUp(project({ config, env: { MOONLET_LOCAL_SERVERS: origin } }), [], lead);
    });
  });
}
