-- The installed packs, and the file in each that says where it came from and what it holds.

local fs, json = moonlet.fs, moonlet.json

local FILE = "/.pin.json"
local VERSION = 1

local pins = { FOLDER = moonlet.paths.config .. "/packs" }

---@class packs.Pin: packs.Source
---@field version? integer
---@field commit? string or for a plain folder, a hash of its content
---@field plugin? string its entry in the marketplace that `url` leads to
---@field parts? packs.Parts the first release wrote none, and never told of a pack's hooks and servers

---@return string[]
function pins.names()
  local names = {}
  for _, name in ipairs(fs.list(pins.FOLDER) or {}) do
    names[#names + 1] = not name:find("^%.") and name or nil
  end
  return names
end

---@param name string
---@return packs.Pin?, string?
function pins.read(name)
  local pin = json.decode(fs.read(pins.FOLDER .. "/" .. name .. FILE) or "")
  if
    type(pin) == "table"
    and pin.version == VERSION
    and type(pin.url) == "string"
    and type(pin.commit) == "string"
  then
    return pin
  end
  return nil, name .. ": not from /install, or from a newer moonlet"
end

---@param folder string
---@param pin packs.Pin
---@return true?, string?
function pins.write(folder, pin)
  pin.version = VERSION
  return fs.write(folder .. FILE, json.encode(pin, { pretty = true }) .. "\n", { private = true })
end

---@param written string
---@return string? name that can be a folder's, and stand before the colon of a command
function pins.fit_name(written)
  return written:gsub("[^%w\128-\255_.-]+", "-"):match("[%w\128-\255].*")
end

---@param written string a pack's name, or the one that its plugin gives itself
---@return string? name
function pins.find(written)
  if fs.stat(pins.FOLDER .. "/" .. written, { follow = false }) then
    return written
  end
  for _, name in ipairs(pins.names()) do
    if ((pins.read(name) or {}).parts or {}).name == written then
      return name
    end
  end
end

---@param url string
---@return string
function pins.without_password(url)
  return (url:gsub("//[^/]*@", "//"))
end

---@param name string
---@return string
function pins.describe(name)
  local pin, why = pins.read(name)
  if not pin then
    return why --[[@as string]]
  end
  local source = pins.without_password(pin.url) .. (pin.ref and "#" .. pin.ref or "")
  return table.concat({ name, pin.commit:sub(1, 12), source, pin.path }, " ")
end

return pins
