-- The `t` that a spec gets: an agent whose model and user are scripted, a scratch folder, and two assertions.

---@param value any
---@return string
local function shown(value)
  local is_data, text = pcall(moonlet.json.encode, value)
  return is_data and text or tostring(value)
end

---@param a any
---@param b any
---@return boolean
local function same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" or a == b then
    return a == b
  end
  for _, side in ipairs({ a, b }) do
    for key in pairs(side) do
      if not same(a[key], b[key]) then
        return false
      end
    end
  end
  return true
end

---@param actual any
---@param expected any
local function equal(actual, expected)
  if not same(actual, expected) then
    error(("expected %s, got %s"):format(shown(expected), shown(actual)), 2)
  end
end

---@param text any
---@param part string
local function has(text, part)
  if type(text) ~= "string" or not text:find(part, 1, true) then
    error(("expected %s in %s"):format(shown(part), shown(text)), 2)
  end
end

---@param bench table
---@return table<string, function> layers by operation
local function stand_ins(bench)
  local layers = {}
  function layers.choose(event)
    return { name = event.name or "scripted", window = 200000 }
  end
  function layers.model(event)
    local reply = table.remove(bench.replies, 1)
    if type(reply) == "function" then
      reply = reply(event)
    end
    if not reply then
      return nil, "the scripted model has no more replies"
    elseif type(reply) == "table" and reply.tool then
      return { calls = { { name = reply.tool, args = reply.args or {} } } }
    end
    return reply
  end
  function layers.ask(question)
    table.insert(bench.questions, question)
    local answer = table.remove(bench.answers, 1)
    if answer then
      return answer
    elseif question.kind == "approval" then
      return "yes"
    end
    return nil, "the spec has no answer"
  end
  function layers.show(event, proceed)
    if event.type == "result" and not event.call.nested then
      table.insert(bench.results, event.result)
    elseif event.type == "print" or event.level == "error" then
      proceed(event)
    end
  end
  return layers
end

---@param agent? moonlet.Agent
---@param ancestor moonlet.Agent
---@return boolean
local function is_or_descends_from(agent, ancestor)
  while agent and agent ~= ancestor do
    agent = agent.options.parent
  end
  return agent ~= nil
end

---@return table bench to be closed
return function()
  local bench = { replies = {}, answers = {}, results = {}, questions = {}, equal = equal, has = has }
  bench.agent = assert(moonlet.agent({ store = false }))
  local temporary = os.getenv("TMPDIR") or "/tmp"
  bench.folder = moonlet.fs.resolve(("%s/moonlet-spec-%s"):format(temporary, moonlet.random(6)))
  assert(moonlet.fs.mkdir(bench.folder, { private = true }))

  function bench.file(name, text)
    local path = bench.folder .. "/" .. name
    assert(moonlet.fs.write(path, text))
    return path
  end
  function bench.run(prompt, replies)
    for _, reply in ipairs(replies or {}) do
      table.insert(bench.replies, reply)
    end
    return bench.agent:input(prompt)
  end

  local handles = {}
  for operation, layer in pairs(stand_ins(bench)) do
    handles[operation] = moonlet.on(operation, function(event, proceed)
      if is_or_descends_from(event.agent, bench.agent) then
        return layer(event, proceed)
      end
      return proceed(event)
    end, { order = operation == "model" and "innermost" or "outermost" })
  end
  return setmetatable(bench, {
    __close = function()
      for _, handle in pairs(handles) do
        handle.remove()
      end
      bench.agent:close()
      moonlet.fs.remove(bench.folder, { recursive = true })
    end,
  })
end
