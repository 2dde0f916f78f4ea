-- A list of names and descriptions for the prompt, within a budget.

local BUDGET = 8000
---In a small window the budget is a sixteenth of it, at four bytes a token.
local BYTES_PER_WINDOW_TOKEN = 1 / 4
---A list of up to this many fits any window.
local FEW = 3
local MAX_DESCRIPTION = 1024
---With less than this a description says nothing, so entries are left out instead.
local MIN_DESCRIPTION = 60

---@alias skills.Listed { name: string, description: string, path?: string }

---@param entry skills.Listed
---@param width integer
---@return string
local function line_for(entry, width)
  local description = moonlet.text.clip(entry.description, width)
  if description ~= entry.description then
    description = description .. "…"
  end
  local place = entry.path and " (" .. entry.path .. ")" or ""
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

---Shortens the longest descriptions first, and then leaves out the last entries.
---@param entries skills.Listed[]
---@param overflow string where the others are, with %d for their count
---@param agent moonlet.Agent
---@return prompt.Item[]
return function(entries, overflow, agent)
  local budget = #entries > FEW and budget_for(agent) or BUDGET
  local width = MAX_DESCRIPTION
  while true do
    local items, room = {}, budget
    for _, entry in ipairs(entries) do
      local text = line_for(entry, width)
      room = room - #text - 1
      if room < 0 then
        break
      end
      items[#items + 1] = { id = entry.name, text = text }
    end
    if room >= 0 then
      return items
    elseif width == MIN_DESCRIPTION then
      table.insert(items, { id = "the others", text = overflow:format(#entries - #items) })
      return items
    end
    width = math.max(width * 3 // 4, MIN_DESCRIPTION)
  end
end
