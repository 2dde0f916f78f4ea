-- What the page showed and a log's messages don't tell. It is stored as notes, for replay.lua.

local bounded = require("panel.bounded")

local MAX_TEXT_BYTES = 64 * 1024

local notes = {}

---@param agent moonlet.Agent
---@param what "input"|"idle"|"item"|"call"|"result"|"subagent" docs/sessions.md has the fields of each
---@param fields table
function notes.write(agent, what, fields)
  fields.type, fields.kind, fields.what = "note", "panel", what
  fields.text = fields.text and bounded(fields.text, MAX_TEXT_BYTES)
  -- A script's `details` may hold what JSON can't, and that must not end the run.
  local is_written, problem = pcall(agent.append, agent, fields)
  if not is_written then
    require("std.once").warn("a part of the page is not stored with the session: " .. tostring(problem))
  end
end

return notes
