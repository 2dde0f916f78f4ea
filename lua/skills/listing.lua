-- A list of names and descriptions for the prompt, within a budget.

local BUDGET = 8000
---In a small window the budget is a sixteenth of it, at four bytes a token.
local BYTES_PER_WINDOW_TOKEN = 1 / 4
---A list of up to this many fits any window.
local FEW = 3
local MAX_DESCRIPTION = 1024
---With less than this a description says nothing, so entries are left out instead.
local MIN_DESCRIPTION = 60
---Paths go before descriptions are cut to less than this, if an entry can be had by its name.
local GOOD_DESCRIPTION = 200
---Where not all can be described, at least this share of the room is for those that are.
local DESCRIBED_SHARE = 1 / 8

---@alias skills.Listed { name: string, description: string, path?: string, full_name?: string }

---@param entry skills.Listed
---@param width integer
---@param has_path boolean
---@return string
local function line_for(entry, width, has_path)
  local description = moonlet.text.clip(entry.description, width)
  if description ~= entry.description then
    description = description .. "…"
  end
  local place = has_path and entry.path and " (" .. entry.path .. ")" or ""
  return ("- %s: %s%s"):format(entry.name, description, place)
end

---It is fixed with the prompt, or each change of window would have the whole list told again.
---@param agent moonlet.Agent
---@return integer
local function budget_for(agent)
  if agent:prompt() then
    return agent:state("list_bytes") or BUDGET
  end
  local bytes = math.floor(math.min((agent:model().window or math.huge) * BYTES_PER_WINDOW_TOKEN, BUDGET))
  if bytes < BUDGET then
    agent:append({ type = "state", key = "list_bytes", value = bytes })
  end
  return bytes
end

---@param entries skills.Listed[]
---@param room number
---@param width integer
---@param has_paths boolean
---@return prompt.Item[] items for as many as fit
local function describe(entries, room, width, has_paths)
  local items = {}
  for index, entry in ipairs(entries) do
    local text = line_for(entry, width, has_paths)
    room = room - #text - 1
    if room < 0 then
      break
    end
    items[index] = { id = entry.name, text = text }
  end
  return items
end

---Shortens the longest descriptions first.
---@param entries skills.Listed[]
---@param room number
---@param least integer of a description's width
---@param has_paths boolean
---@return prompt.Item[]? items nil if they don't all fit
local function describe_all(entries, room, least, has_paths)
  if #entries > FEW and #describe(entries, room, least, has_paths) < #entries then
    return nil
  end
  local width, items = MAX_DESCRIPTION, describe(entries, room, MAX_DESCRIPTION, has_paths)
  while #items < #entries and width > least do
    width = math.max(width * 3 // 4, least)
    items = describe(entries, room, width, has_paths)
  end
  return items
end

---Describes the first entries, and only names the others.
---@param entries skills.Listed[]
---@param room number
---@param overflow string
---@return prompt.Item[]
local function name_all(entries, room, overflow)
  local names = {}
  for index, entry in ipairs(entries) do
    names[index] = entry.name
  end
  local spare = math.max(room - #table.concat(names, " "), room * DESCRIBED_SHARE)
  local items = describe(entries, spare, MIN_DESCRIPTION, false)
  for _, item in ipairs(items) do
    room = room - #item.text - 1
  end
  local others = table.concat(names, " ", #items + 1)
  local kept = #others > room and others:sub(1, math.floor(room)):gsub("%S*$", "…", 1) or others
  table.insert(items, { id = "the others", text = overflow:format(#entries - #items) .. "\n" .. kept })
  return items
end

---@param entries skills.Listed[]
---@param overflow string where the others are, with %d for their count
---@param agent moonlet.Agent
---@param by_name? string how an entry is had, or searched for, without its path
---@return prompt.Item[]
return function(entries, overflow, agent, by_name)
  local budget = #entries > FEW and budget_for(agent) or BUDGET
  local items = describe_all(entries, budget, by_name and GOOD_DESCRIPTION or MIN_DESCRIPTION, true)
  if items then
    return items
  elseif not by_name then
    items = describe(entries, budget, MIN_DESCRIPTION, true)
    table.insert(items, { id = "the others", text = overflow:format(#entries - #items) })
    return items
  end
  local room = math.max(budget - #by_name - #overflow, 0)
  items = describe_all(entries, room, MIN_DESCRIPTION, false) or name_all(entries, room, overflow)
  table.insert(items, 1, { id = "how to find one", text = by_name })
  return items
end
