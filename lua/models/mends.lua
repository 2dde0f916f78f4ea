-- When a server rejects the form of a request, the request is mended and sent again.
--
-- A model's mends are in the log before a request has them. Those that worked are also kept for other sessions.

local memory = require("models.mend_memory")
local merge = require("models.registry").merge

local MAX_IN_ONE_REQUEST = 8

local mends = {}

---@param model moonlet.Model
---@return string key which tells one server's model from another's, without storing a password that a URL may hold
local function key_of(model)
  return ("%s@%s"):format(model.name, moonlet.hash(model.base_url):sub(1, 8))
end

---@param agent moonlet.Agent
---@param key string
---@param list? models.Mend[]
local function record(agent, key, list)
  local all = agent:state("mends") or {}
  all[key] = list
  agent:append({ type = "state", key = "mends", value = next(all) and all or nil })
end

---@param body table
---@param path string
local function leave_out(body, path)
  local outer, inner = path:match("^([^.]*)%.?(.*)$")
  if inner == "" then
    body[outer] = moonlet.json.null
  elseif type(body[outer]) == "table" then
    body[outer][inner] = nil
    body[outer] = next(body[outer]) and body[outer] or nil
  end
end

---@param event table
---@param model moonlet.Model
---@param list models.Mend[]
---@return moonlet.Model
local function mended(event, model, list)
  model = merge(model, { body = {} })
  for _, mend in ipairs(list) do
    model = merge(model, mend.fields)
    model.max_output = mend.cap and math.min(mend.cap, model.max_output or mend.cap) or model.max_output
    if mend.fields and (mend.fields.api or mend.fields.efforts) then
      require("models.effort").apply(model, model.wanted_effort)
    elseif mend.has_plain_schemas and not event.system then
      require("models.plain_schemas")(event.agent)
    end
  end
  for _, mend in ipairs(list) do
    for _, path in ipairs(mend.without or {}) do
      leave_out(model.body, path)
    end
  end
  return model
end

---@param agent moonlet.Agent
---@param model moonlet.Model
---@return models.Mend[]
function mends.of(agent, model)
  local key = key_of(model)
  local logged = (agent:state("mends") or {})[key]
  local remembered = not logged and memory.recall(key)
  if remembered then
    record(agent, key, remembered)
  end
  return logged or remembered or {}
end

---So that the next request finds out anew what the server needs.
---@param agent moonlet.Agent
---@param model moonlet.Model
function mends.forget(agent, model)
  local key = key_of(model)
  memory.keep(key, nil)
  if (agent:state("mends") or {})[key] then
    record(agent, key, nil)
  end
end

---@param event table the `model` event
---@param proceed fun(event: table): moonlet.Reply
---@return moonlet.Reply
function mends.request(event, proceed)
  local agent, model = event.agent, event.model
  local list = mends.of(agent, model)
  local known = #list
  local reply
  repeat
    event.model = list[1] and mended(event, model, list) or model
    reply = proceed(event)
    local sent, tried = event.model, {}
    event.model = model
    for _, mend in ipairs(list) do
      tried[mend.note] = true
    end
    local may_mend = reply.is_error and event.server_error and #list < known + MAX_IN_ONE_REQUEST
    local mend = may_mend and require("models.rejections")(sent, reply, event.server_error, tried)
    if mend then
      table.insert(list, mend)
      record(agent, key_of(model), list)
      moonlet.call("show", { type = "retry", agent = agent, text = reply.text, seconds = 0 })
      warn(("from now on, %s gets requests with %s"):format(model.name, mend.note))
    end
    event.has_text_tools = sent.dialect and sent.dialect.text_tools
  until not mend

  if #list > known and reply.kind == "invalid" then
    -- They were guesses, and did not help.
    record(agent, key_of(model), known > 0 and { table.unpack(list, 1, known) } or nil)
  elseif #list > known and not reply.is_error then
    memory.keep(key_of(model), list)
  end
  return reply
end

return mends
