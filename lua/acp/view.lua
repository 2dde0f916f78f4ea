-- What an agent does, passed on to the editor as it happens.

local updates = require("acp.updates")

local MAX_PROGRESS_BYTES = 4000
local MAX_HELD_BYTES = 256

---@class acp.View
---@field session acp.Session
---@field open_calls table<string, string?> their progress so far, by id
---@field paragraph? { kind: string, held: string } the one that is being streamed
---@field last_kind? string of the last update that takes room in the conversation
---@field last_text? string of the turn's last reply or result
---@field last_stop? string why the turn's last reply ended
---@field is_apart? boolean the client is a program, which wants moonlet's words apart from the model's
local View = {}
View.__index = View

---@param session acp.Session
---@return acp.View
function View.new(session)
  return setmetatable({ session = session, open_calls = {} }, View)
end

---@param update table
function View:send(update)
  local kind = update.sessionUpdate
  self.last_kind = (kind:find("_chunk$") or kind == "tool_call") and kind or self.last_kind
  self.session.peer:notify("session/update", { sessionId = self.session.id, update = update })
end

---@param self acp.View
---@param kind string
---@param text string
local function send_text(self, kind, text)
  if text ~= "" then
    self:send({ sessionUpdate = kind, content = { type = "text", text = text } })
  end
end

---Editors join adjacent chunks of one kind, so a new paragraph may need a blank line.
---@param self acp.View
---@param kind string
---@return string
local function gap_before(self, kind)
  return self.last_kind == kind and "\n\n" or ""
end

function View:end_paragraph()
  local paragraph = self.paragraph
  self.paragraph = nil
  if paragraph then
    send_text(self, paragraph.kind, paragraph.held)
  end
end

---An unfinished word is held back, since it may turn out to be a secret.
---@param kind "agent_message_chunk"|"agent_thought_chunk"
---@param text string
function View:stream(kind, text)
  local paragraph = self.paragraph
  if text == "" then
    return
  elseif not paragraph or paragraph.kind ~= kind then
    self:end_paragraph()
    paragraph = { kind = kind, held = gap_before(self, kind) }
    self.paragraph = paragraph
  end
  text = moonlet.text.masked(paragraph.held .. text)
  paragraph.held = text:sub(-MAX_HELD_BYTES):match("[!-~]*$")
  send_text(self, kind, text:sub(1, #text - #paragraph.held))
end

---@param text string a paragraph of Markdown
---@param kind? string of chunk, if it is not the agent's message
function View:say(text, kind)
  self:end_paragraph()
  kind = kind or "agent_message_chunk"
  send_text(self, kind, text ~= "" and gap_before(self, kind) .. moonlet.text.masked(text) or "")
end

---moonlet's own words are quoted, to tell them from the model's.
---@param text string
function View:remark(text)
  if self.is_apart then
    self:end_paragraph()
    local notice = { sessionId = self.session.id, text = moonlet.text.masked(text) }
    return self.session.peer:notify("_moonlet/notice", notice)
  end
  self:say("> " .. text:gsub("\n", "\n> "))
end

---@param call moonlet.Call
---@return string
function View:id_of(call)
  return call.agent == self.session.agent and call.id or call.agent.id .. ":" .. call.id
end

---@param description table from `updates.call`
function View:begin_call(description)
  self:end_paragraph()
  self.open_calls[description.toolCallId] = ""
  description.sessionUpdate, description.status = "tool_call", "pending"
  self:send(description)
end

---@param id string
---@param changes table
function View:update_call(id, changes)
  if self.open_calls[id] then
    changes.sessionUpdate, changes.toolCallId = "tool_call_update", id
    self.open_calls[id] = (changes.status or "in_progress") == "in_progress" and self.open_calls[id] or nil
    self:send(changes)
  end
end

function View:report_usage()
  local agent = self.session.agent
  local measure, cost = require("compaction.api").measure(agent), agent:usage().cost_usd
  self:send({
    sessionUpdate = "usage_update",
    used = math.floor(measure.tokens),
    size = measure.window,
    cost = cost and { amount = cost, currency = "USD" },
  })
end

function View:begin_turn()
  self.last_kind, self.last_text, self.last_stop = nil, nil, nil
end

function View:end_turn()
  self:end_paragraph()
  for id in pairs(self.open_calls) do
    self:update_call(id, updates.result({ text = "The call was interrupted.", is_error = true }))
  end
end

---A subagent's calls are shown, since they may need permission, but not its words.
---@type table<string, fun(view: acp.View, event: table)>
local OF_ANY_AGENT = {}
---@type table<string, fun(view: acp.View, event: table)>
local OF_OWN_AGENT = {}

function OF_ANY_AGENT.call(view, event)
  view:begin_call(updates.call(view:id_of(event.call), event.call))
end

---An update replaces the content, so each carries the end of all so far.
function OF_ANY_AGENT.progress(view, event)
  local id = view:id_of(event.call)
  if view.open_calls[id] then
    local text = (view.open_calls[id] .. event.text):sub(-MAX_PROGRESS_BYTES):gsub("^[\x80-\xBF]+", "")
    view.open_calls[id] = text
    view:update_call(id, { content = { updates.text_content(text) } })
  end
end

function OF_ANY_AGENT.result(view, event)
  view.last_text = event.result.text
  view:update_call(view:id_of(event.call), updates.result(event.result))
end

function OF_ANY_AGENT.notice(view, event)
  view:remark((event.text:gsub("agree when moonlet asks in a terminal", "type /trust to be asked")))
end

function OF_ANY_AGENT.print(view, event)
  if view.is_apart then
    return view:remark(event.text)
  end
  view:say(updates.literal(event.text))
end

function OF_OWN_AGENT.text(view, event)
  view:stream("agent_message_chunk", event.text)
end

function OF_OWN_AGENT.reasoning(view, event)
  view:stream("agent_thought_chunk", event.text)
end

---What was sent can't be taken back, so the remark marks where the reply starts again.
function OF_OWN_AGENT.retry(view, event)
  view:remark(("%s; trying again in %.1f s"):format(event.text, event.seconds))
end

function OF_OWN_AGENT.reply(view, event)
  view:end_paragraph()
  view.last_text, view.last_stop = moonlet.text.masked(event.reply.text), event.reply.stop
  view:report_usage()
end

function OF_OWN_AGENT.todos(view, event)
  view:send(updates.plan(event.todos))
end

---@param event table of the `show` operation
function View:show(event)
  local show = OF_ANY_AGENT[event.type] or event.agent == self.session.agent and OF_OWN_AGENT[event.type]
  if show then
    show(self, event)
  end
end

return View
