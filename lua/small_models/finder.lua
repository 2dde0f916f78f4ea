-- Finding the project's files that a text names, or whose definitions it uses.

local lists = require("std.lists")
local permissions = require("permissions.api")

local MAX_PATHS = 20000
---In a larger project, definitions are not looked for.
local MAX_INDEXED = 3000
---A name that more files have tells nothing.
local MAX_NAMESAKES = 2
local TEST_PATHS = "{**/{test,tests,spec,specs,__tests__}/**,**/{test_*,tests_*,*_test.*,*.test.*,*.spec.*,*_spec.*,*Test.*,*.t},"
  .. "**/{test,tests,conftest,run_tests}.*}"

---@class small_models.Finder
---@field paths string[]
---@field hidden string[]
---@field by_name? table<string, string[]> the files that define each name, or are called so
local Finder = {}
Finder.__index = Finder

---@return small_models.Finder
function Finder.new()
  local globs = permissions.hidden_globs()
  local paths = moonlet.fs.walk(".", { limit = MAX_PATHS, hidden = globs }) or {}
  return setmetatable({ paths = paths, hidden = globs }, Finder)
end

---@param path string
---@return boolean
function Finder.is_test(path)
  return moonlet.text.glob(TEST_PATHS, path)
end

---@param text string
---@return string[] words that could be paths, relative to the workspace if they are in it
function Finder.path_words(text)
  local words, inside = {}, moonlet.paths.workspace .. "/"
  -- Chinese has no spaces around a name, and a quoted name may have some within it.
  for _, pattern in ipairs({ "[%w_./+-]*[%w_]", "[^%s,;:()'\"`@]*[%w_]", "[\"'`]([^\"'`\n]+)[\"'`]" }) do
    for word in text:gmatch(pattern) do
      table.insert(words, word:sub(1, #inside) == inside and word:sub(#inside + 1) or (word:gsub("^%./", "")))
    end
  end
  return words
end

---@param text string
---@return string[] paths in the order of their mention
function Finder:named_in(text)
  local found, seen = {}, {}
  for _, word in ipairs(Finder.path_words(text)) do
    local is_inside = not (seen[word] or word:find("^/") or word:find("%.%./"))
    seen[word] = true
    if is_inside and word:find("^%l+$") == nil and (moonlet.fs.stat(word) or {}).kind == "file" then
      table.insert(found, word)
    elseif is_inside and word:find("%.%a%w*$") then
      local matches = lists.filter(self.paths, function(path)
        return path:sub(-#word - 1) == "/" .. word
      end)
      lists.extend(found, #matches <= MAX_NAMESAKES and matches or nil)
    end
  end
  return found
end

---@return table<string, string[]>
function Finder:index()
  if self.by_name then
    return self.by_name
  end
  local by_name = {}
  local files = #self.paths <= MAX_INDEXED and require("map.api").scan(moonlet.paths.workspace, self.hidden)
  for _, file in ipairs(files or {}) do
    local names = Finder.is_test(file.path) and "" or file.path:match("([^/]*)%.") .. "\n" .. file.definitions
    for name in names:gmatch("(%S+)[^\n]*\n") do
      by_name[name] = by_name[name] or {}
      if by_name[name][#by_name[name]] ~= file.path then
        table.insert(by_name[name], file.path)
      end
    end
  end
  self.by_name = by_name
  return by_name
end

---@param names table<string, number> a weight for each
---@return string[] paths of the sources that define them, the weightiest first
function Finder:defining(names)
  local weights, paths = {}, {}
  for name, weight in pairs(names) do
    local owners = self:index()[name] or {}
    for _, path in ipairs(#owners <= MAX_NAMESAKES and owners or {}) do
      paths[#paths + 1] = not weights[path] and path or nil
      weights[path] = (weights[path] or 0) + weight / #owners
    end
  end
  table.sort(paths, function(a, b)
    return weights[a] > weights[b] or weights[a] == weights[b] and a < b
  end)
  return paths
end

return Finder
