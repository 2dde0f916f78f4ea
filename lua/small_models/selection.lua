-- The files that go along with a task, read through the gate and cut to the room that there is.

local Code = require("small_models.code")
local Finder = require("small_models.finder")
local excerpt = require("small_models.excerpt")
local permissions = require("permissions.api")
local lists = require("std.lists")

---Bytes of code: in all, of a file that is shown whole, of the parts of a longer one, and of a test.
local ROOM, FILE_ROOM, EXCERPT_ROOM, TEST_ROOM = 8000, 4500, 3000, 1500
local MAX_FILES, MAX_FILE_BYTES, LEAST_ROOM = 6, 256 * 1024, 200

---@class small_models.File
---@field path string relative to the workspace
---@field lines string[] all of it
---@field exists boolean
---@field excerpt? string what is shown, if not all
---@field is_asked_for? boolean the prompt names it, or a function in it
---@field is_test? boolean it says what is right, so a block may not change it
---@field assertions? string[] those of the tests inside it, which a block must leave as they are

---@class small_models.Selection
---@field agent moonlet.Agent
---@field task small_models.Task
---@field names table<string, number> what the task and its tests mention, each with a weight
---@field files small_models.File[]
---@field tried table<string, true>
---@field bytes integer
local Selection = {}
Selection.__index = Selection

---@param names table<string, number>
---@param text string
---@param weight number
function Selection.add_names(names, text, weight)
  for word in text:gmatch("[%a_][%w_]+") do
    -- Prose has no underscores, and no capitals within its words.
    names[word] = math.max(names[word] or 0, word:find("%l[%u_]") and 2 * weight or weight)
  end
end

---@param agent moonlet.Agent
---@param task small_models.Task
---@return small_models.Selection
function Selection.new(agent, task)
  local names = {}
  Selection.add_names(names, (task.failure or "") .. " " .. (task.command or ""), 1)
  Selection.add_names(names, task.prompt, 3)
  return setmetatable(
    { agent = agent, task = task, names = names, files = {}, tried = {}, bytes = 0 },
    Selection
  )
end

---@param agent moonlet.Agent
---@param path string
---@return string[]? lines nil unless it is text that may be read without a question
local function read(agent, path)
  local stat = moonlet.fs.stat(path)
  if not stat or stat.size > MAX_FILE_BYTES or not permissions.may_read(agent, path) then
    return nil
  end
  local is_binary = (moonlet.fs.read(path, { limit = 512 }) or ""):find("^[^\xFF\xFE].*%z")
  if is_binary or path:find("%.ipynb$") then
    return nil
  end
  local lines = {}
  repeat
    local result = agent:call("read_file", { path = path, offset = lines[1] and #lines + 1 })
    local count = #lines
    for number, line in (result.text .. "\n"):gmatch("(%d*)\t?([^\n]*)\n") do
      lines[#lines + 1] = tonumber(number) == #lines + 1 and line or nil
    end
    if result.is_error or #lines == count and stat.size > 0 then
      return nil
    end
  until not result.text:find("\n%[Lines %d+%-%d+ shown")
  return lines
end

---@param text string
---@param path string
---@return table<integer, true>
local function lines_named(text, path)
  local numbers, name = {}, path:match("[^/]*$"):gsub("%p", "%%%0")
  for _, joint in ipairs({ "[:(]", '", line ', ": line " }) do
    for number in text:gmatch(name .. joint .. "(%d%d?%d?%d?%d?%d?)") do
      numbers[tonumber(number)] = true
    end
  end
  return numbers
end

---A script that the check runs is a test if its name says so, or if it only asserts.
---@param file small_models.File
---@return boolean
function Selection:is_test(file)
  local name = file.path:match("[^/]*$")
  if Finder.is_test(file.path) then
    return true
  elseif not (self.task.command or ""):find(name, 1, true) then
    return false
  end
  local own_code = lists.find(Code.read(file.path, file.lines).spans, function(span)
    return span.name ~= "main" and not span.name:lower():find("test")
  end)
  local only_asserts = not own_code and table.concat(file.lines, "\n"):find("assert")
  local is_named_so = name:find("test") or name:find("check") or name:find("verif")
  return not file.is_asked_for and (only_asserts or is_named_so) ~= nil
end

---@param file small_models.File
---@param room integer
---@return string? shown nil if it is too long, and nothing in it stands out
function Selection:fit(file, room)
  local text = table.concat(file.lines, "\n")
  if #text <= math.min(room, file.is_test and TEST_ROOM or FILE_ROOM) then
    return text
  end
  local pointers = self.task.prompt .. "\n" .. (self.task.failure or "")
  local clues = { names = self.names, lines = lines_named(pointers, file.path) }
  file.excerpt = excerpt(file, clues, math.min(room, file.is_test and TEST_ROOM or EXCERPT_ROOM))
  -- The model has not seen it all, so it must not be able to overwrite it.
  self.agent:append({ type = "state", key = "file:" .. moonlet.fs.resolve(file.path) })
  return file.excerpt
end

---@param paths string[]
---@param options? { room?: integer, is_asked_for?: boolean } `room` is for all files together
function Selection:add(paths, options)
  options = options or {}
  for _, path in ipairs(paths) do
    local room = (options.room or ROOM) - self.bytes
    local lines = not self.tried[path]
      and #self.files < MAX_FILES
      and room > LEAST_ROOM
      and read(self.agent, path)
    self.tried[path] = true
    if lines then
      local file = { path = path, lines = lines, exists = true, is_asked_for = options.is_asked_for }
      file.is_test = self.task.failure ~= nil and self:is_test(file)
      file.assertions = self.task.failure and Code.read(path, lines):assertions()
      local shown = self:fit(file, room)
      self.files[#self.files + 1] = shown and file
      self.bytes = self.bytes + #(shown or "")
      Selection.add_names(self.names, file.is_test and shown or "", 1)
    end
  end
end

---@param path string where no file is yet
function Selection:add_new(path)
  if not self.tried[path] then
    self.tried[path] = true
    table.insert(self.files, { path = path, lines = {}, exists = false, is_asked_for = true })
  end
end

return Selection
