-- A stored conversation, sent to the editor: with what a summary has replaced, but not what was rewound.

local rpc = require("std.rpc")
local sessions = require("sessions.api")
local updates = require("acp.updates")

---@param path string
---@return fun(seq: any): boolean is_kept
local function survivors(path)
  local rewinds, gaps = {}, {}
  for entry in sessions.entries(path) do
    if entry.type == "rewind" and math.type(entry.to) then
      table.insert(rewinds, { after = entry.to, to = entry.seq })
    end
  end
  local function is_kept(seq)
    local kept = math.type(seq) ~= nil
    for _, gap in ipairs(gaps) do
      kept = kept and not (seq > gap.after and seq <= gap.to)
    end
    return kept
  end
  -- A later rewind may take back an earlier one.
  for index = #rewinds, 1, -1 do
    gaps[#gaps + 1] = is_kept(rewinds[index].to) and rewinds[index] or nil
  end
  return is_kept
end

---@param view acp.View
---@param entry table
local function send_entry(view, entry)
  if entry.type == "user" and not entry.source then
    view:say(entry.text, "user_message_chunk")
    for _, image in ipairs(entry.images or {}) do
      view:send({ sessionUpdate = "user_message_chunk", content = updates.image(image) })
    end
  elseif entry.type == "reply" then
    view:say(rpc.string(entry.reasoning) or "", "agent_thought_chunk")
    view:say(entry.text)
    for _, call in ipairs(entry.calls or {}) do
      view:begin_call(updates.call(call.id, call))
    end
  elseif entry.type == "result" then
    view:update_call(entry.id, updates.result(entry))
  end
end

---@param view acp.View
---@param agent moonlet.Agent
return function(view, agent)
  local path = assert(agent.path)
  local is_kept = survivors(path)
  view:begin_turn()
  for entry in sessions.entries(path) do
    if is_kept(entry.seq) and not pcall(send_entry, view, entry) then
      warn(("entry %d of this session is damaged, and is not shown; /inspect says more"):format(entry.seq))
    end
  end
  view:end_turn()
  if agent:state("todos") then
    view:send(updates.plan(agent:state("todos")))
  end
  view:report_usage()
end
