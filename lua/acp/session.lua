-- A session: its prompts, its options, and the layers through which the editor follows it.

local View = require("acp.view")
local mode = require("std.mode")
local options = require("acp.options")
local prompt = require("acp.prompt")
local rpc = require("std.rpc")
local updates = require("acp.updates")
local wire = require("acp.wire")

local STOP_REASONS = { length = "max_tokens", refusal = "refusal" }

---@class acp.Session
---@field id string
---@field agent moonlet.Agent
---@field peer rpc.Peer
---@field view acp.View
---@field notices table[] those that came between prompts
---@field told table<string, string> the last update of each kind that is sent only when it changes
---@field turn? moonlet.Task
---@field is_cancelled? boolean
---@field is_literal? boolean every prompt is mere text
local Session = {}
Session.__index = Session

Session.BUSY =
  { code = rpc.INVALID_REQUEST, message = "a prompt is running in this session; cancel it, or wait" }

---@param self acp.Session
---@return table[] updates
local function current_state(self)
  local agent = self.agent
  local title = agent.path and require("sessions.api").at(agent.path).title or ""
  return {
    { sessionUpdate = "current_mode_update", currentModeId = mode.of(agent) },
    { sessionUpdate = "config_option_update", configOptions = options.list(agent) },
    { sessionUpdate = "available_commands_update", availableCommands = options.commands() },
    title ~= "" and { sessionUpdate = "session_info_update", title = title } or nil,
  }
end

---Tells of whatever a command, an approved plan or a reload has changed.
function Session:report_changes()
  for _, update in ipairs(current_state(self)) do
    local text = moonlet.json.encode(update)
    if self.told[update.sessionUpdate] ~= text then
      self.told[update.sessionUpdate] = text
      self.view:send(update)
    end
  end
end

---@param self acp.Session
local function take_over(self)
  moonlet.on("show", function(event, proceed)
    if event.type == "request" and event.agent == self.agent then
      self:report_changes()
    elseif event.type ~= "notice" then
      self.view:show(event)
    elseif self.turn then
      -- Further in, a notice would be kept for the next prompt.
      return self.view:show(event)
    end
    return proceed(event)
  end, { order = "forward" })
  moonlet.on("ask", function(event)
    return require("acp.questions")(self, event)
  end, { order = "editor" })
  moonlet.on("execute", function(call, proceed)
    self.view:update_call(self.view:id_of(call), { status = "in_progress" })
    return proceed(call)
  end, { order = "editor" })
  -- Nobody can be asked at start-up. And an editor that approves everything should not trust every folder it opens.
  moonlet.command({
    name = "trust",
    group = "Safety",
    description = "Be asked whether to trust this project.",
    run = function()
      return require("extending.api").reload()
    end,
  })
end

---@param peer rpc.Peer
---@param agent moonlet.Agent
---@param notices table[]
---@return acp.Session
function Session.new(peer, agent, notices)
  local self =
    setmetatable({ id = agent.id, agent = agent, peer = peer, notices = notices, told = {} }, Session)
  self.view = View.new(self)
  take_over(self)
  return self
end

---@param method string that of the request that opens it
---@return table result
function Session:introduce(method)
  local agent = self.agent
  if method == "session/load" and agent.path and moonlet.fs.stat(agent.path) then
    require("acp.replay")(self.view, agent)
  end
  -- The result has the first two.
  local modes, configuration = table.unpack(current_state(self))
  self.told = {
    [modes.sessionUpdate] = moonlet.json.encode(modes),
    [configuration.sessionUpdate] = moonlet.json.encode(configuration),
  }
  return {
    sessionId = method == "session/new" and self.id or nil,
    modes = { currentModeId = modes.currentModeId, availableModes = options.modes() },
    configOptions = configuration.configOptions,
  }
end

---@param agent moonlet.Agent
---@param view acp.View
---@param outcome moonlet.Outcome
---@param is_command boolean
---@return table?, rpc.Error?
local function conclude(agent, view, outcome, is_command)
  if outcome.text ~= "" and outcome.text ~= view.last_text then
    local is_markdown = outcome.turns > 0 or rpc.table(outcome.details).format == "markdown"
    view:say(is_markdown and outcome.text or updates.literal(outcome.text))
  end
  local reason = outcome.error and STOP_REASONS[view.last_stop]
  if outcome.status == "failed" and not (is_command or reason) then
    if outcome.kind == "auth" then
      -- The user may store another key before the next prompt.
      require("models.api").forget()
    end
    return nil, wire.lack_of_key(agent:model()) or { message = outcome.error }
  elseif outcome.error then
    view:remark(outcome.error)
  end
  return {
    stopReason = reason or outcome.status == "limit" and "max_turn_requests" or "end_turn",
    _meta = view.is_apart and { moonlet = { text = moonlet.text.masked(outcome.text) } } or nil,
  }
end

---@param params table
---@return table?, rpc.Error?
function Session:prompt(params)
  if self.turn then
    return nil, Session.BUSY
  end
  local view, blocks = self.view, rpc.table(params.prompt)
  view:begin_turn()
  local wishes = rpc.table(rpc.table(params._meta).moonlet)
  view.is_apart = wishes.apart == true
  self.is_cancelled = false
  self.turn = moonlet.spawn(function()
    while self.notices[1] do
      view:show(table.remove(self.notices, 1))
    end
    return prompt.submit(self.agent, blocks, self.is_literal or wishes.literal == true)
  end)
  local outcome, is_command = self.turn:wait()
  self.turn = nil
  view:end_turn()
  if outcome and outcome.agent and outcome.agent ~= self.agent then
    self.agent:close()
    self.agent = outcome.agent
    view:remark(("What follows is stored as session %s."):format(self.agent.id))
  end
  self:report_changes()
  if self.is_cancelled then
    return { stopReason = "cancelled" }
  elseif not outcome then
    return nil, type(is_command) == "table" and is_command or { message = is_command }
  end
  return conclude(self.agent, view, outcome, is_command)
end

function Session:cancel()
  self.is_cancelled = true
  if self.turn and not self.agent:cancel() then
    self.turn:cancel()
  end
end

---@param params table
---@return table?, rpc.Error?
function Session:set_option(params)
  local problem = options.set(self.agent, params.configId, params.value)
  if problem then
    return nil, { code = rpc.INVALID_PARAMS, message = problem }
  end
  self:report_changes()
  return { configOptions = options.list(self.agent) }
end

---@param params table
---@return table?, rpc.Error?
function Session:set_mode(params)
  local result, problem = self:set_option({ configId = "mode", value = params.modeId })
  return result and {}, problem
end

return Session
