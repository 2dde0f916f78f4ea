-- Unsent messages on disk. Each panel has its own folder, and takes over those of panels that have ended.

local lists = require("std.lists")
local pictures = require("panel.pictures")
local secrecy = require("front.secrecy")

local fs, json = moonlet.fs, moonlet.json

local VERSION = 1
local FILE, LOCK = "drafts.json", "lock"

---@class panel.DraftStore
---@field folder string
---@field lock? moonlet.Lock held until moonlet ends, however it does
local Store = {}
Store.__index = Store

---@return panel.DraftStore
function Store.new()
  local workspace = moonlet.paths.sessions:match("[^/]*$")
  local folder = ("%s/drafts/%s/%s/"):format(moonlet.paths.state, workspace, moonlet.random(6))
  fs.mkdir(folder, { private = true })
  return setmetatable({ folder = folder, lock = fs.lock(folder .. LOCK, { timeout = 0 }) }, Store)
end

---A draft can be several messages in one, so each of its lines may be a command with a secret.
---@param text string
---@return string
local function without_secrets(text)
  return (
    secrecy.hide(moonlet.text.masked(text), ""):gsub("[^\n]+", function(line)
      return secrecy.hide(line, "")
    end)
  )
end

---@param messages panel.Message[] the draft, and then those that are not sent
---@return boolean is_saved
function Store:save(messages)
  local written, is_wanted, problem = {}, { [FILE] = true, [LOCK] = true }, nil
  for index, message in ipairs(messages) do
    written[index] = { text = without_secrets(message.text), pictures = message.pictures }
    for position, id in ipairs(message.pictures or {}) do
      is_wanted[id] = true
      if not fs.stat(self.folder .. id) then
        local bytes = moonlet.text.from_base64(message.images[position].data) or ""
        problem = select(2, fs.write(self.folder .. id, bytes, { private = true })) or problem
      end
    end
  end
  local text = json.encode({ version = VERSION, messages = written })
  problem = select(2, fs.write(self.folder .. FILE, text, { private = true })) or problem
  if problem then
    require("std.once").warn("what you have not sent will be lost when moonlet ends: " .. problem)
    return false
  end
  for _, name in ipairs(fs.list(self.folder) or {}) do
    if not is_wanted[name] then
      fs.remove(self.folder .. name)
    end
  end
  return true
end

---@param folder string
---@return panel.Message[]? unless the file is damaged, or of a newer version
local function read(folder)
  local file, messages = json.decode(fs.read(folder .. FILE) or ""), {}
  if type(file) ~= "table" or file.version ~= VERSION then
    return nil
  end
  for index, written in ipairs(file.messages) do
    local images = {}
    for _, id in ipairs(written.pictures or {}) do
      lists.extend(images, { (moonlet.text.image(fs.read(folder .. id:match("^%x*")) or "")) })
    end
    messages[index] = { text = written.text .. "", images = images, pictures = pictures.keep_all(images) }
  end
  return messages
end

---@param take fun(messages: panel.Message[]): boolean whether it has saved them
function Store:inherit(take)
  local root = self.folder:match("^(.*/)[^/]*/$")
  for _, name in ipairs(fs.list(root) or {}) do
    local folder = root .. name .. "/"
    local lock <close> = folder ~= self.folder and fs.lock(folder .. LOCK, { timeout = 0 })
    local is_read, messages = pcall(read, folder)
    if lock and is_read and messages and take(messages) then
      fs.remove(folder, { recursive = true })
    end
  end
end

return Store
