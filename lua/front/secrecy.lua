-- Commands that carry a secret, which nothing else can know to be one before they have run.

local secrecy = {}

---@param line string
---@return integer? position where the secret starts
local function secret_in(line)
  local name, position = line:match("^%s*/config%s+([^%s=]+)[%s=]+()%S")
  local setting = name and moonlet.find("setting", name)
  -- A table, such as that of the MCP servers, may hold tokens.
  if name and (not setting or setting.secret or setting.type == "table") then
    return position
  end
  return line:match("^%s*/secret%s+%S+%s+%S+%s+()%S") or line:match("^%s*/login%s+%S+%s+()%S")
end

---@param line string
---@param mark? string what stands for the secret
---@return string
function secrecy.hide(line, mark)
  local position = secret_in(line)
  return position and line:sub(1, position - 1) .. (mark or "(hidden)") or line
end

return secrecy
