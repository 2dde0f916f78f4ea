-- Giving each feature its share of the installed packs.

local Contents = require("packs.contents")
local pins = require("packs.pins")

local fs = moonlet.fs

---@param name string
---@return boolean
local function is_disabled(name)
  for _, pattern in ipairs(moonlet.settings.disable) do
    if moonlet.text.glob(pattern .. "{,/**}", "packs/" .. name) then
      return true
    end
  end
  return false
end

---A pack's files refer to each other, so all may be read without asking. But the pin may hold a password.
---@param pack packs.Contents
---@param folders string[]
local function add_readable(pack, folders)
  local url = pack.pin and pack.pin.url or ""
  if pins.without_password(url) == url then
    return table.insert(folders, pack.root)
  end
  for _, name in ipairs(fs.list(pack.root) or {}) do
    folders[#folders + 1] = name ~= ".pin.json" and pack.root .. "/" .. name or nil
  end
end

return function()
  local packs = {}
  for index, name in ipairs(pins.names()) do
    local pack = Contents.of(name)
    packs[index] = pack
    require("skills.api").add_pack(pack)
    if pack.parts.hooks[1] and not is_disabled(name) then
      require("hooks.api").install((pack:hooks()))
    end
    if pack.parts.mcpServers[1] and not is_disabled(name) and moonlet.find("command", "mcp") then
      require("mcp.api").add_of_pack(pack.name, (pack:servers()))
    end
  end
  moonlet.on("safety.readable", function(event, proceed)
    for _, pack in ipairs(packs) do
      add_readable(pack, event.folders)
    end
    return proceed(event)
  end)
end
