-- `/conform URL` plays the user for the conformance suite: it goes through /mcp to all that the server offers.

local json = moonlet.json

local EXAMPLES = { string = "a", number = 2, integer = 2, boolean = true }

local CLIENT_DOCUMENT = "https://conformance-test.local/client-metadata.json"

local scenario = os.getenv("MCP_CONFORMANCE_SCENARIO") or ""
local context = json.decode(os.getenv("MCP_CONFORMANCE_CONTEXT") or "{}")

-- Says yes to a form or a login, and leaves a field that has a default to that.
moonlet.on("ask", function(question)
  if question.kind == "text" and question.question:find("^If the browser") then
    -- The browser's redirect has to win.
    moonlet.sleep(3600)
  elseif question.kind == "text" then
    return question.question:find("Enter for") and "" or "true"
  end
  return "yes"
end, { order = 1000 })

-- There is no model to take a prompt.
moonlet.on("run", function()
  return { text = "", status = "done" }
end, { order = 1000 })

local function example_for(tool)
  local args = {}
  for name, property in pairs(tool.schema.properties or {}) do
    args[name] = EXAMPLES[property.type]
  end
  if tool.name == "mcp__suite__json_schema_echo" then
    args.schema = moonlet.find("tool", "mcp__suite__json_schema_2020_12_tool").schema
  end
  return args
end

moonlet.command({
  name = "conform",
  run = function(url, agent)
    local oauth = {
      clientId = scenario == "auth/basic-cimd" and CLIENT_DOCUMENT or context.client_id,
      clientSecret = context.client_secret,
      grantType = scenario:find("client%-credentials") and "client_credentials" or nil,
    }
    assert(moonlet.call("mcp.attach", { servers = { suite = { url = url, oauth = oauth } } }))
    -- So that moonlet offers a wider login, as it does on a terminal.
    moonlet.term.interactive = true -- luacheck: ignore
    local function enter(line)
      local outcome = agent:input(line)
      print(line, outcome.error or outcome.text)
      return outcome.text
    end
    if scenario:find("^auth/") and enter("/mcp login suite") == "" then
      return
    end
    local listing = enter("/mcp tools suite")
    local calls = context.toolCalls
    for _, call in ipairs(calls or {}) do
      enter(("/mcp call suite %s %s"):format(call.name, json.encode(call.arguments)))
    end
    for name in (calls and "" or listing):gmatch("mcp__%S+") do
      enter(("/mcp call %s %s"):format(name, json.encode(example_for(moonlet.find("tool", name)))))
    end
    for name in enter("/mcp prompts suite"):gmatch("/mcp__%S+") do
      enter(name)
    end
  end,
})
