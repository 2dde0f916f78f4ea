-- /install: what its arguments ask for.

local Batch = require("packs.store")
local pins = require("packs.pins")

local fs = moonlet.fs

local NO_PACKS = "No packs are installed. /install SOURCE adds one."

local install = {}

---@return string
local function list()
  local lines = {}
  for _, name in ipairs(pins.names()) do
    local folder, pin = pins.FOLDER .. "/" .. name, pins.read(name)
    table.insert(lines, pins.describe(name))
    local runs_code = fs.stat(folder .. "/hooks/hooks.json") or fs.stat(folder .. "/.mcp.json")
    if runs_code and not (pin and pin.parts) then
      local way = pin and "/install update " .. name or "an /install of its folder"
      table.insert(lines, ("  Its hooks and MCP servers are off until %s."):format(way))
    end
  end
  return lines[1] and table.concat(lines, "\n") or NO_PACKS
end

---@param name string
---@return string?, string?
local function remove(name)
  local data = require("packs.contents").of(name).data
  local removed, why = fs.remove(pins.FOLDER .. "/" .. name, { recursive = true })
  if not removed then
    return nil, why
  end
  local kept = not fs.remove(data) and fs.stat(data) and (" Its data stays in %s."):format(data) or ""
  local reloaded, problem = moonlet.reload()
  if not reloaded then
    return ("Removed %s, but its scripts stay until a reload: %s"):format(name, problem)
  end
  return ("Removed %s.%s"):format(name, kept)
end

---@return string[]
function install.complete()
  local words = { "list" }
  for _, name in ipairs(pins.names()) do
    table.insert(words, "update " .. name)
    table.insert(words, "remove " .. name)
  end
  return words
end

---@param names string[]
---@param ref? string
---@return moonlet.Result|string
local function update(names, ref)
  local batch <close> = Batch.new()
  for _, name in ipairs(names) do
    batch:update(name, ref)
  end
  return names[1] and batch:finish() or NO_PACKS
end

---@param text string
---@return moonlet.Result|string|nil, string?
function install.run(text)
  local verb, rest = text:match("^(%S*)%s*(.*)$")
  if text == "list" or text == "" then
    return list()
  elseif text == "update" then
    return update(pins.names())
  elseif verb ~= "list" and verb ~= "update" and verb ~= "remove" then
    local batch <close> = Batch.new()
    require("packs.add")(batch, text)
    return batch:finish()
  end
  local written, ref = rest:match("^([%w\128-\255][%w\128-\255_.-]*)#?(%S*)$")
  if verb == "list" or not written or (verb == "remove" and written ~= rest) then
    return nil
  end
  local name = pins.find(written)
  if not name then
    return nil, ('no pack is named "%s"%s'):format(written, moonlet.text.suggest(written, pins.names()))
  elseif verb == "update" then
    return update({ name }, ref ~= "" and ref or nil)
  end
  return remove(name)
end

return install
