-- `/conform URL` plays the user for the conformance suite: it goes through /mcp to all that the server offers.

local json = moonlet.json

local EXAMPLES = { string = "a", number = 2, integer = 2, boolean = true }

-- Says yes to a form, and leaves a field that has a default to that.
moonlet.on("ask", function(question)
  if question.kind == "text" then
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
    assert(moonlet.call("mcp.attach", { servers = { suite = { url = url } } }))
    local function enter(line)
      local outcome = agent:input(line)
      print(line, outcome.error or outcome.text)
      return outcome.text
    end
    local listing = enter("/mcp tools suite")
    local calls = json.decode(os.getenv("MCP_CONFORMANCE_CONTEXT") or "{}").toolCalls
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
