-- A list of texts that the user saved for this project. It is not in the project, where a command or a commit could add to it.

local around = require("project.around")
local lists = require("std.lists")

local fs, json = moonlet.fs, moonlet.json

local VERSION = 1

---@class project.SavedList
---@field folder string in the state folder
---@field field string of the file, that holds the list
---@field noun string for one of the texts
---@field check fun(texts: string[]): any
---@field cached? string[]
local SavedList = {}
SavedList.__index = SavedList

---@param options { folder: string, field: string, noun: string, check: fun(texts: string[]): any }
---@return project.SavedList
function SavedList.new(options)
  return setmetatable(options --[[@as project.SavedList]], SavedList)
end

---@return string
function SavedList:path()
  return ("%s/%s/%s.json"):format(
    moonlet.paths.state,
    self.folder,
    moonlet.hash(around.original().project):sub(1, 16)
  )
end

---@param content? string nil if there is no file
---@return string[]? texts
---@return string? why
function SavedList:parse(content)
  if not content then
    return {}
  end
  local format = {
    type = "object",
    required = { "version", self.field },
    properties = {
      version = { enum = { VERSION } },
      [self.field] = { type = "array", items = { type = "string" } },
    },
  }
  local stored = json.decode(content)
  if stored and json.check(format, stored) and self.check(stored[self.field]) then
    return stored[self.field]
  end
  local problem = "%s is damaged or from a newer moonlet, so no saved %s counts; delete it to start afresh"
  return nil, problem:format(self:path(), self.noun)
end

---@return string[]
function SavedList:texts()
  if not self.cached then
    local texts, why = self:parse(fs.stat(self:path()) and (fs.read(self:path()) or ""))
    if why then
      warn(why)
    end
    self.cached = texts or {}
  end
  return self.cached
end

---@param text string
---@param is_wanted boolean else it is taken out, and must be there
---@return true?, string?
function SavedList:set(text, is_wanted)
  self.cached = nil
  return fs.update(self:path(), function(old)
    local texts, why = self:parse(old)
    if not texts then
      return nil, why
    end
    local kept = lists.extend(json.array(), lists.without(texts, { text }))
    if not is_wanted and #kept == #texts then
      return nil, ("%s is not a saved %s"):format(text, self.noun)
    end
    kept[#kept + 1] = is_wanted and text or nil
    return json.encode(
      { version = VERSION, project = around.original().project, [self.field] = kept },
      { pretty = true }
    ) .. "\n"
  end, { private = true })
end

return SavedList
