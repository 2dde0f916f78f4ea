-- The messages in the window, numbered as /context, /drop and /pin know them.

local carry = require("compaction.carry")
local lists = require("std.lists")
local mask = require("compaction.mask")
local pins = require("compaction.pins")
local tokens = require("compaction.tokens")

local LABEL_BYTES = 200
local DROPPED = "[The user took this out of the conversation.]"

---@class compaction.Item
---@field number integer
---@field entry table
---@field who string
---@field label string
---@field tokens integer an estimate
---@field is_dropped boolean

local items = {}

---@param call moonlet.Call
---@return string
local function name_call(call)
  return call.name .. " " .. require("front.subject")(call)
end

---@param entry table
---@param calls table<string, moonlet.Call> those so far, by id
---@return string who
---@return string label
local function describe(entry, calls)
  if entry.type == "result" then
    return "result", calls[entry.id] and name_call(calls[entry.id]) or entry.name
  elseif entry.type == "user" then
    local files = {}
    for path in entry.text:gmatch('\n<file path="([^"\n]*)"') do
      files[#files + 1] = ("[%s] "):format(path)
    end
    return entry.source or "you", table.concat(files) .. entry.text:gsub('\n\n<file path=".*', "")
  end
  local names = {}
  for index, call in ipairs(entry.calls or {}) do
    calls[call.id], names[index] = call, name_call(call)
  end
  return "model", entry.text:find("%S") and entry.text or "calls " .. table.concat(names, ", ")
end

---@param agent moonlet.Agent
---@return compaction.Item[]
function items.list(agent)
  local list, calls, sizes = {}, {}, agent:entries({ brief = true })
  for number, entry in ipairs(agent:entries()) do
    local who, label = describe(entry, calls)
    label = moonlet.text.clip(label, LABEL_BYTES):gsub("%s+", " ")
    list[number] = {
      number = number,
      entry = entry,
      who = who,
      label = label,
      tokens = tokens.of_message(sizes[number]),
      is_dropped = entry.text:sub(1, #DROPPED) == DROPPED,
    }
  end
  return list
end

---@param agent moonlet.Agent
---@param text string such as "3", "3, 5" or "3-7"
---@return compaction.Item[]? chosen nil, and no reason, if the text is not made of numbers
---@return string? why
function items.choose(agent, text)
  local list, chosen, is_chosen = items.list(agent), {}, {}
  for word in text:gmatch("[^%s,]+") do
    local first, last = word:match("^#?(%d+)%-(%d+)$")
    first = first or word:match("^#?(%d+)$")
    local from, to = tonumber(first or ""), tonumber(last or first or "")
    if not (from and to) then
      return nil
    elseif not (list[from] and list[to] and from <= to) then
      local known = list[1] and ("/context numbers them from 1 to %d"):format(#list)
      return nil, ("there is no item %s; %s"):format(word, known or "the conversation is empty")
    end
    for number = from, to do
      chosen[#chosen + 1], is_chosen[number] = not is_chosen[number] and list[number] or nil, true
    end
  end
  return chosen[1] and chosen or nil
end

---A call keeps its place and its result's, since no provider takes one without the other.
---@param agent moonlet.Agent
---@param chosen compaction.Item[]
function items.drop(agent, chosen)
  local messages = {}
  for index, item in ipairs(chosen) do
    messages[index] = { seq = item.entry.seq, text = DROPPED, drops_args = item.entry.type == "reply" or nil }
    if item.entry.source == "summary" then
      local following = agent:entries({ brief = true })[item.number + 1] or {}
      local carried = lists.extend(carry.sections(agent), (pins.sections(agent, following.seq)))
      messages[index].text = table.concat({ DROPPED, table.unpack(carried) }, "\n\n")
      -- Or its notes would come back with the next one.
      agent:append({ type = "state", key = "summary" })
    end
  end
  mask.replace(agent, messages)
end

return items
