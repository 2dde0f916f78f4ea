-- Installed packs of scripts, skills, subagents and commands, each a copy of one commit of a git repository.

local checkout = require("packs.checkout")

local fs, json = moonlet.fs, moonlet.json

local PACKS = moonlet.paths.config .. "/packs"
local PIN = "/.pin.json"
local PIN_VERSION = 1
local CONTENTS = { "lua", "skills", "agents", "commands" }

---Where a pack came from.
---@class packs.Pin
---@field version? integer
---@field url string
---@field ref? string the branch, tag or commit that was asked for
---@field commit? string

local packs = {}

---@return string[]
function packs.names()
  return fs.list(PACKS) or {}
end

---@param name string
---@return boolean
function packs.has(name)
  return fs.stat(PACKS .. "/" .. name) ~= nil
end

---@param name string
---@return packs.Pin?, string?
local function pin_of(name)
  local pin = json.decode(fs.read(PACKS .. "/" .. name .. PIN) or "")
  if
    type(pin) == "table"
    and pin.version == PIN_VERSION
    and type(pin.url) == "string"
    and type(pin.commit) == "string"
  then
    return pin
  end
  return nil, name .. ": not from /install, or from a newer moonlet"
end

---@param name string
---@return string
function packs.describe(name)
  local pin, why = pin_of(name)
  if not pin then
    return why --[[@as string]]
  end
  local without_password = pin.url:gsub("//[^/]*@", "//")
  return ("%s %s %s%s"):format(
    name,
    pin.commit:sub(1, 12),
    without_password,
    pin.ref and "#" .. pin.ref or ""
  )
end

---@param folder string
---@return string
local function contents_of(folder)
  local lines = {}
  for _, kind in ipairs(CONTENTS) do
    local names = fs.list(folder .. "/" .. kind)
    if names then
      table.insert(lines, ("\n  %s/: %s"):format(kind, table.concat(names, ", ")))
    end
  end
  return table.concat(lines)
end

---@param pin packs.Pin gets its `commit`
---@param folder string
---@return string? problem
local function download(pin, folder)
  local commit, why = checkout(pin.url, pin.ref, folder)
  if not commit then
    return why
  end
  pin.version, pin.commit = PIN_VERSION, commit
  return select(2, fs.write(folder .. PIN, json.encode(pin, { pretty = true }) .. "\n", { private = true }))
end

---Keeps the new copy only if all of it loads. Otherwise, and after a cancel, what was there comes back.
---@param folder string
---@param new string
---@param aside string where the old copy waits
---@return string? problem
local function swap_in(folder, new, aside)
  if fs.stat(folder) then
    local moved, why = os.rename(folder, aside)
    if not moved then
      return why
    end
  end
  local has_loaded = false
  local _ <close> = moonlet.defer(function()
    if not has_loaded then
      os.rename(folder, new)
      os.rename(aside, folder)
    end
  end)
  local problem = select(2, os.rename(new, folder)) or select(2, moonlet.reload())
  has_loaded = not problem
  -- The loader's advice is for a broken pack that stays.
  return problem and (problem:gsub("\nNo pack is.*", ""))
end

---@param name string
---@param pin packs.Pin
---@return string?, string?
local function put(name, pin)
  local folder = PACKS .. "/" .. name
  local scratch = ("%s/.pack-%s"):format(moonlet.paths.config, moonlet.random(4))
  local _ <close> = moonlet.defer(function()
    fs.remove(scratch, { recursive = true })
  end)
  local new = scratch .. "/new"
  local before = pin.commit
  local problem = select(2, fs.mkdir(PACKS)) or download(pin, new)
  if not problem then
    if pin.commit == before then
      return "Up to date: " .. packs.describe(name)
    elseif contents_of(new) == "" then
      problem = "it has none of the folders " .. table.concat(CONTENTS, ", ")
    else
      problem = swap_in(folder, new, scratch .. "/old")
    end
  end
  if problem then
    return nil, ("%s was not %s: %s"):format(name, before and "updated" or "installed", problem)
  end
  return ("%s %s%s"):format(before and "Updated" or "Installed", packs.describe(name), contents_of(folder))
end

---@param address string
---@return string?, string?
function packs.add(address)
  local url, ref = address:match("^(.+)#([^#]+)$")
  url = url or address
  if fs.stat(url) then
    url = fs.resolve(url)
  end
  local name = url:gsub("/+$", ""):gsub("/?%.git$", ""):match("[/:](%w[%w_.-]*)$")
  if not name then
    return nil, ("%s is neither a git URL nor a folder whose name is letters, digits and _.-"):format(address)
  elseif packs.has(name) then
    return nil, ("%s is installed already; use /install update %s, or remove it"):format(name, name)
  end
  return put(name, { url = url, ref = ref })
end

---@param name string
---@param ref? string by default, the one that it has
---@return string?, string?
function packs.update(name, ref)
  local pin, why = pin_of(name)
  if not pin then
    return nil, why
  end
  pin.ref = ref or pin.ref
  return put(name, pin)
end

---@param name string
---@return string?, string?
function packs.remove(name)
  local removed, why = fs.remove(PACKS .. "/" .. name, { recursive = true })
  if not removed then
    return nil, why
  end
  local reloaded, problem = moonlet.reload()
  if not reloaded then
    return ("Removed %s, but its scripts stay until a reload: %s"):format(name, problem)
  end
  return ("Removed %s."):format(name)
end

return packs
