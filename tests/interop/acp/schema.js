// The SDK repairs or drops a malformed update without a word, so the raw lines are checked here.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";

const file = new URL("../node_modules/@agentclientprotocol/sdk/schema/v1/schema.json", import.meta.url);
const schema = JSON.parse(readFileSync(file));
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema({ $defs: schema.$defs }, "acp");

// The schema's root accepts any params and any result, as those of an extension. So each is held to its method's type.
function typeOf(method, side, suffix) {
  const fits = ([name, type]) => type["x-method"] === method && type["x-side"] === side && name.endsWith(suffix);
  const [name] = Object.entries(schema.$defs).find(fits) ?? assert.fail(`an agent sends no ${method} ${suffix}`);
  return name;
}

/** Throws unless an agent may send this line. `methods` has those of the client's requests, by id. */
export function validate(line, methods) {
  const { jsonrpc, id, method, params, result, error } = JSON.parse(line);
  assert.equal(jsonrpc, "2.0");
  const [name, value] = method
    ? [typeOf(method, "client", id === undefined ? "Notification" : "Request"), params]
    : error
      ? ["Error", error]
      : [typeOf(methods.get(id), "agent", "Response"), result];
  assert.ok(method || methods.delete(id), `nothing is waiting for ${line}`);
  const check = ajv.getSchema(`acp#/$defs/${name}`);
  assert.ok(check(value), `not a valid ${name}: ${line}\n${ajv.errorsText(check.errors)}`);
}
