-- The item that stands for a call, whether it is under way or read from a log.

local bounded = require("panel.bounded")
local lists = require("std.lists")
local looks = require("front.looks")

local MAX_OUTPUT_BYTES = 256 * 1024
local MAX_ARGUMENT_BYTES = 16 * 1024
local MAX_SUBJECT_BYTES = 300
---What the page can draw of a result's `details`.
local TEXTS, NUMBERS = lists.set("diff url title"), lists.set("added removed exit_code job")
---How the gate words a refusal.
local REFUSALS = { "^The user refused this call", "^Permission denied: ", "^%S+ needs approval" }

---@alias panel.Call { id?: string, name: string, args?: table, agent?: moonlet.Agent }

local cards = {}

---@param item panel.Item
---@param call panel.Call
---@param result? moonlet.Result
---@return panel.Item
local function with_look(item, call, result)
  local look = looks.of(call, result)
  local subject = look.subject or require("front.subject")(call --[[@as moonlet.Call]])
  item.subject = moonlet.text.clip(moonlet.text.masked(subject), MAX_SUBJECT_BYTES)
  item.note, item.rows, item.hidden = look.note, look.rows, look.is_hidden
  return item
end

---@param call panel.Call
---@param place { agent?: string, parent?: integer } the subagent that made it, and the item that it is under
---@return panel.Item
function cards.begin(call, place)
  local item = { kind = "call", name = call.name, args = {}, status = "running", text = "" }
  item.agent, item.parent = place.agent, place.parent
  for name, value in pairs(type(call.args) == "table" and call.args or {}) do
    local text = type(value) == "string" and value or moonlet.json.encode(value)
    item.args[tostring(name)] = bounded(text, MAX_ARGUMENT_BYTES)
  end
  return with_look(item, call)
end

---@param item panel.Item
---@param call panel.Call
---@param result moonlet.Result
---@param has_run? boolean so that a tool's own "Permission denied" is not taken for the gate's
---@return panel.Item
function cards.finish(item, call, result, has_run)
  item.status, item.text = result.is_error and "failed" or "done", bounded(result.text, MAX_OUTPUT_BYTES)
  for _, refusal in ipairs(result.is_error and not has_run and REFUSALS or {}) do
    item.denied = item.denied or result.text:find(refusal) and true
  end
  for name, value in pairs(type(result.details) == "table" and result.details or {}) do
    if TEXTS[name] and type(value) == "string" then
      item[name] = bounded(value, MAX_OUTPUT_BYTES)
    elseif NUMBERS[name] and type(value) == "number" then
      item[name] = value
    end
  end
  return with_look(item, call, result)
end

return cards
