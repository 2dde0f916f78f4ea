-- Choosing and reading the files that go along with a task, so that the model spends no turn on reading.

local Finder = require("small.finder")
local excerpt = require("small.excerpt")
local foresee = require("safety.foresee")
local lists = require("lists")

---Bytes of code: in all, of a file that is shown whole, of a test, and in all once the likely file is there.
local ROOM, FILE_ROOM, TEST_ROOM, ROOM_FOR_GUESSES = 8000, 4500, 1500, 3500
local MAX_FILES, MAX_FILE_BYTES, MAX_HOPS = 6, 256 * 1024, 2
---The files of a project up to this size are all shown, if nothing points to any.
local FEW_FILES = 12
local CODE_NAMES =
  { "%a[%w]*_[%w_]+", "%f[%w]%l+%u%w*", "`([%w_]+)", "([%w_]+)%(", "([%w_]+) function", "function ([%w_]+)" }

---@class small.File
---@field path string relative to the workspace
---@field lines string[] all of it
---@field exists boolean
---@field excerpt? string what is shown, if not all
---@field is_asked_for? boolean the prompt names it
---@field is_test? boolean it says what is right, so a block may not change it

---@class small.Task
---@field prompt string
---@field command? string the check
---@field failure? string what the check printed, if it failed
---@field recent? string[] the files of the change before
---@field is_retry? boolean the files may differ from what the prompt has attached

local files = {}

---@param agent moonlet.Agent
---@param path string
---@return string[]? lines nil unless it is text that may be read without a question
function files.read(agent, path)
  local stat = moonlet.fs.stat(path)
  if not stat or stat.size > MAX_FILE_BYTES or foresee.reading(agent, path) ~= "allow" then
    return nil
  elseif
    (moonlet.fs.read(path, { limit = 512 }) or "\0"):find("^[^\xFF\xFE].*%z") or path:find("%.ipynb$")
  then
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

---@param names table<string, number>
---@param text string
---@param weight number
local function add_names(names, text, weight)
  for word in text:gmatch("[%a_][%w_]+") do
    -- Prose has no underscores, and no capitals within its words.
    names[word] = math.max(names[word] or 0, word:find("%l[%u_]") and 2 * weight or weight)
  end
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

---@class small.Choice
---@field agent moonlet.Agent
---@field task small.Task
---@field names table<string, number> what the task and the files so far mention
---@field files small.File[]
---@field tried table<string, true>
---@field bytes integer
local Choice = {}
Choice.__index = Choice

---@param paths string[]
---@param room integer for all files together
---@param is_asked_for? boolean
function Choice:add(paths, room, is_asked_for)
  for _, path in ipairs(paths) do
    local is_test = self.task.failure ~= nil and Finder.is_test(path)
    local share = math.min(room - self.bytes, is_test and TEST_ROOM or FILE_ROOM)
    local lines = not self.tried[path]
      and #self.files < MAX_FILES
      and share > 200
      and files.read(self.agent, path)
    self.tried[path] = true
    if lines then
      local file =
        { path = path, lines = lines, exists = true, is_asked_for = is_asked_for, is_test = is_test }
      ---@type string?
      local shown = table.concat(lines, "\n")
      if #shown > share then
        local pointers = self.task.prompt .. "\n" .. (self.task.failure or "")
        shown = excerpt(file, { names = self.names, lines = lines_named(pointers, path) }, share)
        file.excerpt = shown
        -- The model has not seen it all, so it must not be able to overwrite it.
        self.agent:append({ type = "state", key = "file:" .. moonlet.fs.resolve(path) })
      end
      if shown then
        table.insert(self.files, file)
        self.bytes = self.bytes + #shown
        add_names(self.names, is_test and shown or "", 1)
      end
    end
  end
end

---@return small.File[]
function Choice:editable()
  return lists.filter(self.files, function(file)
    return not file.is_test
  end)
end

---Adds the sources that define what the task and the files so far use.
---@param finder small.Finder
function Choice:follow_names(finder)
  local is_file_named = lists.find(self:editable(), function(file)
    return file.is_asked_for
  end)
  local names = is_file_named and {} or self.names
  for _ = 1, is_file_named and 1 or MAX_HOPS do
    for _, file in ipairs(self:editable()) do
      add_names(names, file.excerpt or table.concat(file.lines, "\n"), 0.5)
    end
    for _, path in ipairs(finder:defining(names)) do
      self:add({ path }, self:editable()[1] and ROOM_FOR_GUESSES or ROOM)
    end
  end
end

---@param finder small.Finder
---@param text string
---@return string[] paths that it names, where no file is yet
local function new_paths_in(finder, text)
  return lists.filter(Finder.path_words(text), function(word)
    local is_path = word:find("^[%w_][%w_/-]*%.%a%w*$") and not word:find("^%u%l+%.js$")
    local has_known_ending = require("map.definitions").understands(word)
      or moonlet.text.glob("**/*.{md,txt,json,toml,yaml,yml,html,css,sql,ini,cfg,csv}", word)
    return is_path and has_known_ending and not moonlet.fs.stat(word) and not finder:named_in(word)[1]
  end)
end

---@param agent moonlet.Agent
---@param task small.Task
---@return small.Choice
local function new_choice(agent, task)
  local self =
    setmetatable({ agent = agent, task = task, names = {}, files = {}, tried = {}, bytes = 0 }, Choice)
  add_names(self.names, task.failure or "", 1)
  add_names(self.names, task.prompt, 2)
  return self
end

---@param agent moonlet.Agent
---@param task small.Task
---@return small.File[] files those that the prompt names
function files.named(agent, task)
  local choice = new_choice(agent, task)
  choice:add(Finder.new():named_in(task.prompt), ROOM, true)
  return choice.files
end

---With no failure to go by, an ordinary word that happens to be a function's name is no clue.
---@param text string
---@return table<string, number>
local function code_names(text)
  local names = {}
  for _, pattern in ipairs(CODE_NAMES) do
    for name in text:gmatch(pattern) do
      names[name] = 1
    end
  end
  return names
end

---@param agent moonlet.Agent
---@param task small.Task
---@return small.File[]
function files.for_change(agent, task)
  local choice, finder = new_choice(agent, task), Finder.new()
  -- Later paragraphs may be piped in, and name files that are not to be changed.
  local request = task.failure and task.prompt or task.prompt:match("^%s*(.-)\n%s*\n") or task.prompt
  choice:add(finder:named_in(request), ROOM, true)
  for _, file in ipairs(choice.files) do
    -- The user may want a test changed, and not made to pass.
    file.is_test = file.is_test
      and (choice.files[2] or request:lower():find("pass") or request:lower():find("fail")) ~= nil
  end
  for _, path in ipairs(new_paths_in(finder, request:match("^[^\n]*"))) do
    if not choice.tried[path] then
      choice.tried[path] = true
      table.insert(choice.files, { path = path, lines = {}, exists = false, is_asked_for = true })
    end
  end
  if not task.failure then
    local names = code_names(request)
    choice:add(not choice.files[1] and next(names) and finder:defining(names) or {}, ROOM)
    choice:add(not choice.files[1] and request == task.prompt and task.recent or {}, ROOM)
    return choice.files
  end
  local pointed_to = finder:named_in(task.failure .. "\n" .. task.command)
  choice:add(lists.filter(pointed_to, Finder.is_test), ROOM)
  choice:add(pointed_to, ROOM)
  choice:follow_names(finder)
  if not choice:editable()[1] and #finder.paths <= FEW_FILES then
    choice:add(finder.paths, ROOM)
  end
  return choice.files
end

---@param file small.File
---@return string
function files.render(file)
  if not file.exists then
    return file.path .. " does not exist yet."
  end
  local text, fence = file.excerpt or table.concat(file.lines, "\n"), "```"
  while text:find(fence, 1, true) do
    fence = fence .. "`"
  end
  local note = (file.is_test and " (a test; do not change it)" or "")
    .. (file.excerpt and " (parts of it)" or "")
  return ("%s%s\n%s%s\n%s\n%s"):format(file.path, note, fence, file.path:match("%.(%w+)$") or "", text, fence)
end

return files
