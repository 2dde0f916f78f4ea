-- The size of text: estimates for what no provider has counted yet, and cutting it to fit.

local tokens = { BYTES = 4, PER_IMAGE = 1200 }

---What a protocol wraps around each message: its role, its ids.
local PER_MESSAGE = 16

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
  local prompt = agent:prompt()
  return prompt and tokens.of_text(moonlet.json.encode(prompt)) + #prompt.tools * PER_MESSAGE or 0
end

---@param text string
---@param bytes integer
---@return string
function tokens.without_middle(text, bytes)
  if #text <= bytes then
    return text
  end
  local ending = text:sub(-(bytes // 2)):gsub("^[\x80-\xBF]+", "")
  return moonlet.text.clip(text, bytes // 2) .. " […] " .. ending
end

return tokens
