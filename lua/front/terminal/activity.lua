-- What is under way, as live rows: running calls with their last lines, subagents, the state and the time.

local calls = require("front.terminal.calls")
local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local theme = require("front.terminal.theme")

local paint = theme.paint

local SPINNER = { "◐", "◓", "◑", "◒" }
local TURNS_PER_SECOND = 4
local MAX_ROWS, TAIL_ROWS, TAIL_BYTES = 10, 5, 4096

---@class ui.Running
---@field call? moonlet.Call
---@field look front.Look
---@field agent? moonlet.Agent a subagent, which the call may have started
---@field started number
---@field output string the end of the call's output
---@field doing? string the subagent's latest call
---@field call_count integer
---@field is_seen? boolean

---@class ui.Activity
---@field started number
---@field state string
---@field retry_at? number
---@field running ui.Running[]
local Activity = {}
Activity.__index = Activity

---@return ui.Activity
function Activity.new()
  return setmetatable({ started = moonlet.now(), state = "working", running = {} }, Activity)
end

---@param call? moonlet.Call
---@return ui.Running
function Activity:add_call(call)
  local look = call and require("front.looks").of(call) or {}
  table.insert(
    self.running,
    { call = call, look = look, started = moonlet.now(), output = "", call_count = 0 }
  )
  return self.running[#self.running]
end

---A subagent shares the row of the call that gave it its prompt.
---@param agent moonlet.Agent
---@param prompt? string
function Activity:add_agent(agent, prompt)
  for _, entry in ipairs(self.running) do
    local given = entry.call
      and not entry.agent
      and type(entry.call.args) == "table"
      and entry.call.args.prompt
    if type(given) == "string" and moonlet.text.masked(given) == prompt then
      entry.agent = agent
      return
    end
  end
  self:add_call(nil).agent = agent
end

---Layers may copy a call, so it is known by its id.
---@param subject moonlet.Call|moonlet.Agent
---@return ui.Running?, integer?
function Activity:find(subject)
  for index, entry in ipairs(self.running) do
    if (entry.call and entry.call.id == subject.id) or entry.agent == subject then
      return entry, index
    end
  end
end

---@param subject moonlet.Call|moonlet.Agent
---@return ui.Running?
function Activity:remove(subject)
  local _, index = self:find(subject)
  return index and table.remove(self.running, index)
end

---@param call moonlet.Call
---@param text string
function Activity:add_output(call, text)
  local entry = self:find(call)
  if entry then
    entry.output = (entry.output .. text):sub(-TAIL_BYTES):gsub("^[\128-\191]+", "")
    -- A note may say how far the call has come.
    entry.look = entry.look.note and require("front.looks").of(entry.call) or entry.look
  end
end

---@param entry ui.Running
---@param mark string
---@param columns integer
---@return string
function Activity.agent_row(entry, mark, columns)
  local seconds = layout.duration(math.floor(moonlet.now() - entry.started))
  local notes = layout.count(entry.call_count, "call") .. glyphs.own(" · ") .. seconds
  if entry.call then
    local doing = entry.doing and layout.fit(entry.doing, columns // 4) .. glyphs.own(" · ") or ""
    return calls.row(mark, calls.title(entry.call, entry.look), doing .. notes, columns)
  end
  local name = paint("strong", layout.line(entry.agent.options.name or "subagent"))
  return calls.row(mark, name .. (entry.doing and " " .. entry.doing or ""), notes, columns)
end

---@param columns integer
---@return string[]
function Activity:rows(columns)
  local rows = {}
  for index, entry in ipairs(self.running) do
    if #rows >= MAX_ROWS then
      rows[#rows + 1] = paint("faint", ("  and %d more"):format(#self.running - index + 1))
      break
    elseif entry.agent then
      rows[#rows + 1] = Activity.agent_row(entry, paint("accent", glyphs.own("↳")), columns)
    elseif not entry.look.is_hidden then
      local look = entry.look
      local note = look.note and "  " .. paint("faint", layout.line(look.note)) or ""
      rows[#rows + 1] = paint("accent", glyphs.own("•")) .. " " .. calls.title(entry.call, look) .. note
      local body = look.rows and layout.last(calls.styled(look.rows), TAIL_ROWS)
      lists.extend(rows, body or calls.tail(entry.output, TAIL_ROWS))
    end
  end
  return rows
end

---@return string
function Activity:summary()
  local now, state = moonlet.now(), self.state
  for _, entry in ipairs(self.running) do
    state = entry.call and "running " .. layout.line(entry.call.name) or state
  end
  if self.retry_at and self.retry_at > now then
    state = ("waiting %ds to retry"):format(math.ceil(self.retry_at - now))
  end
  local seconds = math.max(now - self.started, 0)
  local spinner = SPINNER[math.floor(seconds * TURNS_PER_SECOND) % #SPINNER + 1]
  return paint("accent", glyphs.own(spinner) .. " " .. state)
    .. paint("faint", glyphs.own(" · ") .. layout.duration(math.floor(seconds)))
end

return Activity
