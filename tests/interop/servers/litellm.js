import assert from "node:assert/strict";
import { test } from "node:test";
import { cached, folder, mock, project, sendEvents, serve, write } from "./harness.js";

const SIGNATURE = Buffer.from("a signature, as long as the real ones? ".repeat(9)).toString("base64");
const ARGS = { path: "a.txt" };

function asAnthropic({ messages }) {
  const block = (index, content_block, ...deltas) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const thought = (thinking) => ({ type: "thinking_delta", thinking });
  const isFirst = !messages.some(({ role }) => role === "assistant");
  const content = isFirst
    ? [
        ...block(0, { type: "thinking", thinking: "" }, thought("I should "), thought("read it."), { type: "signature_delta", signature: SIGNATURE }),
        ...block(1, { type: "tool_use", id: "toolu_1", name: "read_file", input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(ARGS) }),
      ]
    : block(0, { type: "text", text: "" }, { type: "text_delta", text: "It says hi." });
  return [
    { type: "message_start", message: { id: "msg_1", role: "assistant", content: [], usage: { input_tokens: 1500, output_tokens: 1 } } },
    ...content,
    { type: "message_delta", delta: { stop_reason: isFirst ? "tool_use" : "end_turn" }, usage: { output_tokens: 9 } },
    { type: "message_stop" },
  ];
}

function asGemini({ contents }) {
  const isFirst = !contents.some(({ role }) => role === "model");
  const part = isFirst ? { functionCall: { name: "read_file", args: ARGS }, thoughtSignature: SIGNATURE } : { text: "It says hi." };
  const usageMetadata = { promptTokenCount: 1500, candidatesTokenCount: 9, totalTokenCount: 1509 };
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }], usageMetadata }];
}

let last;
const upstream = await mock((body, response) => {
  last = body;
  sendEvents(response, body.contents ? asGemini(body) : asAnthropic(body));
});
const entry = (model_name, maker) => ({
  model_name,
  litellm_params: { model: `${maker}/${model_name}`, api_base: upstream.origin, api_key: "unused" },
});
const [CLAUDE, GEMINI] = ["claude-sonnet-5-5", "gemini-3.5-flash"];
const settings = write(folder(), { "config.yaml": { model_list: [entry(CLAUDE, "anthropic"), entry(GEMINI, "gemini")] } });
const origin = await serve(undefined, "/health/liveliness", (port) => ({
  argv: [cached("litellm/bin/litellm"), "--config", `${settings}/config.yaml`, "--host", "127.0.0.1", "--port", port],
  env: { LITELLM_LOCAL_MODEL_COST_MAP: "True", LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True", LITELLM_MASTER_KEY: "sk-for-the-interop-check" },
}));

async function readThrough(model, ...flags) {
  const moonlet = project({ files: { "a.txt": "hi" }, env: { LLM_BASE_URL: `${origin}/v1`, LLM_API_KEY: "sk-for-the-interop-check" } });
  async function ask(...args) {
    const run = await moonlet(...args, "What does a.txt say?");
    assert.deepEqual([run.code, run.stdout], [0, "It says hi.\n"], run.stderr);
    assert.doesNotMatch(run.stderr, /trying again/);
  }
  await ask("-m", model, ...flags);
  return ask;
}

test("Claude gets cache markers, its own thinking, and no note in place of empty text", async () => {
  await readThrough(CLAUDE, "--effort", "high");
  const [thinking, call, ...rest] = last.messages.find(({ role }) => role === "assistant").content;
  assert.deepEqual(thinking, { type: "thinking", thinking: "I should read it.", signature: SIGNATURE });
  assert.deepEqual([call.type, rest], ["tool_use", []]);
  assert.deepEqual([last.cache_control, last.system.at(-1).cache_control], [{ type: "ephemeral" }, { type: "ephemeral" }]);
});

test("Gemini gets its signature back, also after a resume, and Claude never sees it", async () => {
  const ask = await readThrough(GEMINI);
  const signature = () => last.contents.find(({ role }) => role === "model").parts[0].thoughtSignature;
  assert.equal(signature(), SIGNATURE);
  await ask("-c", "-m", GEMINI);
  assert.equal(signature(), SIGNATURE);
  await ask("-c", "-m", CLAUDE);
  assert.ok(!JSON.stringify(last).includes(SIGNATURE.slice(0, 20)));
});
