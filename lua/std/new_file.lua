-- A file that is written piece by piece, and takes its name only when it is whole.

---@class std.NewFile
---@field path string
---@field draft string where it is until then
---@field file? file*
---@field problem? string the first failure
local NewFile = {}
NewFile.__index = NewFile

---A failure is reported by `keep`.
---@param ... string
function NewFile:write(...)
  if self.file and not self.problem then
    self.problem = select(2, self.file:write(...))
  end
end

---Puts the file in its place, over any that is there.
---@return true?, string?
function NewFile:keep()
  if self.file then
    local _, why = self.file:close()
    self.file = nil
    self.problem = self.problem or why or select(2, os.rename(self.draft, self.path))
  end
  if self.problem then
    return nil, ("%s: %s"):format(self.path, self.problem)
  end
  return true
end

function NewFile:__close()
  if self.file then
    self.file:close()
  end
  os.remove(self.draft)
end

---@param path string
---@param options? table `private` or `mode`, as for `fs.write`
---@return std.NewFile file to be held as `<close>`, which removes it unless it was kept
return function(path, options)
  path = moonlet.fs.resolve(path)
  local self = setmetatable({ path = path }, NewFile)
  self.draft = ("%s.moonlet-%s.part"):format(path:match("^.*/"), moonlet.random(6))
  local is_made, why = moonlet.fs.write(self.draft, "", options)
  if is_made then
    self.file, why = io.open(self.draft, "wb")
  end
  self.problem = why and why:gsub("^.*%.part: ", "")
  return self
end
