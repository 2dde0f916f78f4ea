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
---@return table<string, any>
local function logged_by(agent)
  local all = agent:state("mends")
  return type(all) == "table" and all or {}
end

---@param agent moonlet.Agent
---@param key string
---@param list? models.Mend[]
local function record(agent, key, list)
  local all = logged_by(agent)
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

---@param model moonlet.Model
---@param list models.Mend[]
---@return moonlet.Model
local function mended(model, list)
  model = merge(model, { body = {} })
  for _, mend in ipairs(list) do
    local fields = (not mend.effort or mend.effort == model.wanted_effort) and mend.fields or {}
    model = merge(model, fields)
    model.max_output = mend.cap and math.min(mend.cap, model.max_output or mend.cap) or model.max_output
    if fields.api or fields.efforts then
      require("models.effort").apply(model, model.wanted_effort)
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
  local logged = logged_by(agent)[key]
  logged = logged and memory.is_whole(logged) and logged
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
  if logged_by(agent)[key] then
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
  local reply, has_passed
  -- A new mend is a guess until the server has taken it, and a wrong one could leave the session stuck.
  local _ <close> = moonlet.defer(function()
    if #list > known and not has_passed then
      record(agent, key_of(model), known > 0 and { table.unpack(list, 1, known) } or nil)
    end
  end)
  repeat
    event.model = list[1] and mended(model, list) or model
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

  has_passed = not reply.is_error or reply.kind == "overflow"
  if #list > known and not reply.is_error then
    memory.keep(key_of(model), list)
  end
  return reply
end

return mends
