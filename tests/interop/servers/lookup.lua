-- `/look-up [LEAD]` has a model of 360 million parameters call a tool. It can, under any template, by copying worked examples.
-- They begin with what strict templates refuse: two messages of the user's in a row, two calls in a reply, long ids.
-- LEAD is what each example says before its call.

moonlet.tool({
  name = "lookup",
  description = "Look up a word.",
  params = { word = "cat|dog|apple|river|stone|cloud: the word" },
  readonly = true,
  run = function(args)
    return ("The code of %s is 7421."):format(args.word)
  end,
})

local function add_example(agent, lead, code, words)
  local calls = {}
  for index, word in ipairs(words) do
    calls[index] = { id = "call_for_" .. word, name = "lookup", args = { word = word } }
  end
  agent:append({ type = "user", text = ("Look up %s."):format(table.concat(words, " and ")) })
  agent:append({ type = "reply", text = lead, calls = calls })
  for _, call in ipairs(calls) do
    local text = ("The code of %s is %d."):format(call.args.word, code)
    agent:append({ type = "result", id = call.id, name = "lookup", text = text })
  end
  agent:append({ type = "reply", text = ("It is %d."):format(code) })
end

moonlet.command({
  name = "look-up",
  run = function(lead)
    local agent <close> = assert(moonlet.agent({ tools = { "lookup" } }))
    local tool = moonlet.find("tool", "lookup")
    local declared = { name = tool.name, description = tool.description, schema = tool.schema }
    agent:append({ type = "prompt", system = "Use the lookup tool.", tools = { declared } })
    agent:append({ type = "user", text = "Hello." })
    add_example(agent, lead, 1180, { "cat", "dog" })
    add_example(agent, lead, 3306, { "apple" })
    add_example(agent, lead, 9052, { "river" })
    add_example(agent, lead, 5618, { "stone" })
    return agent:run("Look up cloud.")
  end,
})
