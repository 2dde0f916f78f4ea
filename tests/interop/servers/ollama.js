import assert from "node:assert/strict";
import { test } from "node:test";
import { assertLooksUp, post, project, startOllama, weights } from "./harness.js";

// Ollama gives a model tools if its template names them, and learns from the template how a call looks.
const WITH_TOOLS = `TEMPLATE """<|im_start|>system
{{ .System }}{{ range .Tools }}
{{ .Function }}{{ end }}<|im_end|>
{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ if eq .Role "tool" }}user{{ else }}{{ .Role }}{{ end }}
{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""`;
const PLAIN = `TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""`;

const from = `FROM ${await weights()}\nPARAMETER stop <|im_end|>\n`;
const ollama = await startOllama();
// Without a scheme, as people write it.
const env = { OLLAMA_HOST: new URL(ollama.origin).host };

test("with no model, one message says what to pull", async () => {
  const run = await project({ env })("fix the test");
  assert.equal(run.code, 2);
  assert.match(run.stderr, /^moonlet: .* `ollama pull qwen3-coder`.*\n$/);
});

test("a model without tools gets them in its prompt, and /doctor names it", async () => {
  await ollama.create("a-plain-coder", from + PLAIN);
  const moonlet = project({ env });
  assert.match((await assertLooksUp(moonlet)).stderr, /a-plain-coder:latest has no tools/);
  assert.match((await moonlet("--max-output", "20", "/doctor")).stdout, /tools +\S+ has no tools; .*ollama pull/);
});

test("the model with tools is picked, its window is named, and an effort does no harm", async () => {
  await ollama.create("tooled", from + WITH_TOOLS);
  const moonlet = project({ env });
  const { stderr } = await assertLooksUp(moonlet, ["--effort", "high"]);
  assert.match(stderr, /tooled:latest has a window of only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/);
  assert.match(stderr, /takes no effort level/);
  assert.doesNotMatch(stderr, /no tools|HTTP 400/);
});

test("given only its URL, what it refuses is mended", async () => {
  const flags = ["--base-url", `${ollama.origin}/v1`, "-m", "a-plain-coder", "--effort", "xhigh"];
  const { stderr } = await assertLooksUp(project({}), flags);
  assert.match(stderr, /no effort level/);
  assert.match(stderr, /tools described in the prompt/);
});

test("each tag of one model has the window that it runs with", async () => {
  await ollama.create("tooled:wide", `${from}${WITH_TOOLS}\nPARAMETER num_ctx 8192`);
  await post(`${ollama.origin}/api/copy`, { source: "tooled", destination: "tooled:copy" });
  for (const [tag, window] of [["wide", 8192], ["latest", 4096], ["copy", 4096], ["wide", 8192]]) {
    assert.match((await project({ env })("-m", `ollama/tooled:${tag}`, "/model")).stdout, RegExp(`chat, ${window} tokens,`));
  }
});
