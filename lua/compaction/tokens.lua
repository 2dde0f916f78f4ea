-- Estimates for what no provider has counted yet.

local tokens = { BYTES = 4, PER_IMAGE = 1200 }

---What a protocol wraps around each message: its role, its ids.
local PER_MESSAGE = 16
local PER_TOOL = 26

---@param text string
---@return integer
function tokens.of_text(text)
  return #text // tokens.BYTES
end

---@param message table a brief entry
---@return integer
function tokens.of_message(message)
  return message.bytes // tokens.BYTES + message.image_count * tokens.PER_IMAGE + PER_MESSAGE
end

---The system prompt and the tool list.
---@param agent moonlet.Agent
---@return integer
function tokens.of_prompt(agent)
  local prompt = agent:prompt({ brief = true })
  return prompt and prompt.bytes // tokens.BYTES + prompt.tool_count * PER_TOOL or 0
end

return tokens
