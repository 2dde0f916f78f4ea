-- What is carried through a compaction word for word, beside the summary.

local measure = require("compaction.measure")
local tokens = require("compaction.tokens")

---What can be read again may take this share of the window, for each kind.
local SHARE = 1 / 8

local carry = {}

---@param agent moonlet.Agent
---@return string[]
function carry.sections(agent)
  local event = { agent = agent, sections = {} }
  moonlet.call("context.carry", event)
  return event.sections
end

---@param agent moonlet.Agent
---@return number bytes
function carry.room(agent)
  return measure(agent).window * SHARE * tokens.BYTES
end

---The items that came in later messages. One that does not fit is only named, or no compaction could ever make room.
---@param agent moonlet.Agent
---@param items prompt.Item[]
---@return string[] texts
function carry.beyond_the_prompt(agent, items)
  local prompt = agent:prompt()
  local system = prompt and prompt.system or ""
  local room = carry.room(agent)
  local texts = {}
  for _, item in ipairs(items) do
    if not system:find(moonlet.text.masked(item.text), 1, true) then
      local text = item.text
      if #text > room then
        text = ("%s still holds, but is too long to repeat. Read it when you need it."):format(item.id)
      end
      table.insert(texts, text)
      room = room - #text
    end
  end
  return texts
end

return carry
