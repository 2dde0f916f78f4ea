-- /install: reading its arguments.

local packs = require("packs.store")

local NO_PACKS = "No packs are installed. /install GIT-URL adds one."

local install = {}

---@return string
local function list()
  local lines = {}
  for index, name in ipairs(packs.names()) do
    lines[index] = packs.describe(name)
  end
  return lines[1] and table.concat(lines, "\n") or NO_PACKS
end

---@param names string[]
---@param ref? string
---@return moonlet.Result
local function update(names, ref)
  local lines = {}
  local has_failed = false
  for index, name in ipairs(names) do
    local text, why = packs.update(name, ref)
    lines[index] = text or why
    has_failed = has_failed or not text
  end
  return { text = lines[1] and table.concat(lines, "\n") or NO_PACKS, is_error = has_failed }
end

---@return string[]
function install.complete()
  local words = { "list" }
  for _, name in ipairs(packs.names()) do
    table.insert(words, "update " .. name)
    table.insert(words, "remove " .. name)
  end
  return words
end

---@param text string
---@return moonlet.Result|string|nil, string?
function install.run(text)
  local verb, rest = text:match("^(%S*)%s*(.*)$")
  if text == "list" or text == "" then
    return list()
  elseif text == "update" then
    return update(packs.names())
  elseif verb ~= "list" and verb ~= "update" and verb ~= "remove" then
    return packs.add(text)
  end
  local name, ref = rest:match("^(%w[%w_.-]*)#?(%S*)$")
  if verb == "list" or not name or (verb == "remove" and name ~= rest) then
    return nil
  elseif not packs.has(name) then
    return nil, ('no pack is named "%s"%s'):format(name, moonlet.text.suggest(name, packs.names()))
  elseif verb == "update" then
    return update({ name }, ref ~= "" and ref or nil)
  end
  return packs.remove(name)
end

return install
