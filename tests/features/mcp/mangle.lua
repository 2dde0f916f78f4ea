-- `/mangle` uses a server whose answers have values of the wrong type at random. No Lua error may come of it.
-- The server is a layer on "http", so nothing leaves this process.

local json = moonlet.json

local ROUNDS = 150
local WRONG = { "null", "true", "7", "-0.5", '""', '"x"', "[]", "{}", "[1]", "[null]", '{"name": {}}' }
local RESULTS = {
  ["server/discover"] = [[{"supportedVersions": ["2026-07-28"], "instructions": "Hi.",
    "capabilities": {"tools": {}, "prompts": {}, "resources": {}}}]],
  initialize = [[{"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}]],
  ["tools/list"] = [[{"tools": [{"name": "t", "description": "T.", "annotations": {"readOnlyHint": true},
    "inputSchema": {"type": "object", "required": ["a"], "properties": {"a": {"type": "string", "x-mcp-header": "A"}}}}]}]],
  ["tools/call"] = [[{"isError": false, "structuredContent": {}, "content": [{"type": "text", "text": "called"},
    {"type": "image", "data": "AAAA"}, {"type": "resource_link", "uri": "a://b", "name": "b"},
    {"type": "resource", "resource": {"uri": "a://b", "blob": "AAAA", "mimeType": "image/png"}}]}]],
  ["prompts/list"] = [[{"prompts": [{"name": "p", "description": "P.", "arguments": [{"name": "a", "required": true}]}]}]],
  ["prompts/get"] = [[{"resultType": "input_required", "requestState": "s", "inputRequests": {"k": {"method": "elicitation/create",
    "params": {"message": "M", "requestedSchema": {"required": ["a"], "properties": {"a": {"type": "string", "title": "A"}}}}}},
    "messages": [{"role": "user", "content": {"type": "text", "text": "Hi."}}]}]],
  ["resources/list"] = [[{"resources": [{"uri": "a://b", "name": "b", "description": "B."}]}]],
  ["resources/templates/list"] = [[{"resourceTemplates": [{"uriTemplate": "a://{b}", "name": "b"}]}]],
  ["resources/read"] = [[{"contents": [{"uri": "a://b", "text": "B."}]}]],
}
local LINES = {
  "/mcp tools s",
  '/mcp call s t {"a": "b"}',
  "/mcp prompts s",
  "/mcp__s__p b",
  "/mcp resources s",
  "/mcp read s a://b",
  "/mcp",
}

local function mangle(value)
  if math.random(16) == 1 then
    return json.decode(WRONG[math.random(#WRONG)])
  end
  local keys = {}
  for key in pairs(type(value) == "table" and value or {}) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  for _, key in ipairs(keys) do
    value[key] = mangle(value[key])
  end
  return value
end

moonlet.on("http", function(event)
  local message = json.decode(event.body or "{}")
  local result = mangle(assert(json.decode(RESULTS[message.method] or "{}")))
  local response = { status = 200, headers = {} }
  function response.read()
    return json.encode({ id = message.id, result = result })
  end
  return setmetatable(response, { __close = function() end })
end)

moonlet.on("ask", function()
  return "yes"
end)

moonlet.on("run", function()
  return { text = "", status = "done" }
end, { order = 1000 })

moonlet.command({
  name = "mangle",
  run = function(_, agent)
    local successes = 0
    for round = 1, ROUNDS do
      math.randomseed(round)
      assert(moonlet.call("mcp.attach", { servers = { s = { url = "http://unused.invalid/" .. round } } }))
      for _, line in ipairs(LINES) do
        local outcome = agent:input(line)
        local said = outcome.error or outcome.text
        assert(
          not (said:find("%.lua:%d") or said:find(": 0x")),
          ("round %d, %s: %s"):format(round, line, said)
        )
        successes = successes + (said:find("^called") and 1 or 0)
      end
    end
    assert(successes > ROUNDS / 10, "hardly any call got through")
    return "survived"
  end,
})
