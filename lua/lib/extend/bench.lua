-- The `t` that a spec gets: an agent whose model and user are scripted, a scratch folder, and two assertions.

local OUTERMOST, INNERMOST = { order = 10000 }, { order = -10000 }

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

---@param t table
---@return table<string, function> layers by operation
local function stand_ins(t)
  local layers = {}
  function layers.choose(event)
    return { name = event.name or "scripted", window = 200000 }
  end
  function layers.model(event)
    local reply = table.remove(t.replies, 1)
    reply = type(reply) == "function" and reply(event) or reply
    if type(reply) == "table" and reply.tool then
      return { calls = { { name = reply.tool, args = reply.args or {} } } }
    end
    return reply, not reply and "the scripted model has no more replies" or nil
  end
  function layers.ask(question)
    table.insert(t.questions, question)
    local answer = table.remove(t.answers, 1) or question.kind == "approval" and "yes" or nil
    return answer, not answer and "the spec has no answer" or nil
  end
  function layers.show(event, proceed)
    if event.type == "result" and not event.call.nested then
      table.insert(t.results, event.result)
    elseif event.type == "print" or event.level == "error" then
      proceed(event)
    end
  end
  return layers
end

---@return table t to be closed
return function()
  local t = { replies = {}, answers = {}, results = {}, questions = {}, equal = equal, has = has }
  t.agent = assert(moonlet.agent({ store = false }))
  t.folder =
    moonlet.fs.resolve(("%s/moonlet-spec-%s"):format(os.getenv("TMPDIR") or "/tmp", moonlet.random(6)))
  assert(moonlet.fs.mkdir(t.folder, { private = true }))

  function t.file(name, text)
    assert(moonlet.fs.write(t.folder .. "/" .. name, text))
    return t.folder .. "/" .. name
  end
  function t.run(prompt, replies)
    table.move(replies or {}, 1, #(replies or {}), #t.replies + 1, t.replies)
    return t.agent:input(prompt)
  end

  local handles = {}
  for operation, layer in pairs(stand_ins(t)) do
    handles[operation] = moonlet.on(operation, function(event, proceed)
      local agent = event.agent
      while agent and agent ~= t.agent do
        agent = agent.options.parent
      end
      return (agent and layer or proceed)(event, proceed)
    end, operation == "model" and INNERMOST or OUTERMOST)
  end
  return setmetatable(t, {
    __close = function()
      for _, handle in pairs(handles) do
        handle.remove()
      end
      t.agent:close()
      moonlet.fs.remove(t.folder, { recursive = true })
    end,
  })
end
