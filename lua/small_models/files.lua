-- Choosing the files that go along with a task, so that the model spends no turn on looking for them.

local Finder = require("small_models.finder")
local Selection = require("small_models.selection")
local definitions = require("map.api").definitions
local intent = require("small_models.intent")
local lists = require("std.lists")

---Once the likely file is there, others are added only up to this many bytes in all.
local GUESSES = { room = 3500 }
local ASKED_FOR = { is_asked_for = true }
local MAX_HOPS = 2
---The files of a project up to this size are all shown, if nothing points to any.
local FEW_FILES = 12
local CODE_NAMES =
  { "%a[%w]*_[%w_]+", "%f[%w]%l+%u%w*", "`([%w_]+)", "([%w_]+)%(", "([%w_]+) function", "function ([%w_]+)" }
local CREATING =
  assert(moonlet.regex([[(?i)(?:\b(?:create|write|add|make|new|implement|put) |创建|新建|写)[^;\n]*]]))
local OTHER_TEXT = "**/*.{md,txt,json,toml,yaml,yml,html,css,sql,ini,cfg,csv}"

---@class small_models.Task
---@field prompt string
---@field command? string the check
---@field failure? string what the check printed, if it failed
---@field recent? string[] the files that an earlier prompt was about
---@field is_retry? boolean the files may differ from what the prompt has attached

local files = {}

---@param list small_models.File[]
---@return small_models.File[]
function files.editable(list)
  return lists.filter(list, function(file)
    return not file.is_test
  end)
end

---@param list small_models.File[]
---@return small_models.File[] those that the user wants changed; not data that the prompt only mentions beside them
function files.asked_for(list)
  local named = lists.filter(files.editable(list), function(file)
    return file.is_asked_for
  end)
  local sources = lists.filter(named, function(file)
    return definitions.understands(file.path) or not file.exists
  end)
  return sources[1] and sources or named
end

---@param list small_models.File[]
---@return small_models.File[]
local function sources_among(list)
  return lists.filter(files.editable(list), function(file)
    return definitions.understands(file.path)
  end)
end

---@param file small_models.File
---@return string
function files.shown_text(file)
  return file.excerpt or table.concat(file.lines, "\n")
end

---An ordinary word that happens to be a function's name is no clue by itself.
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

---@param finder small_models.Finder
---@param request string
---@return string[] paths that it wants created
local function new_paths_in(finder, request)
  return lists.filter(Finder.path_words(CREATING:match(request) or ""), function(word)
    local is_path = word:find("^[%w_][%w_/-]*%.%a%w*$") and not word:find("^%u%l+%.js$")
    local has_known_ending = definitions.understands(word) or moonlet.text.glob(OTHER_TEXT, word)
    return is_path and has_known_ending and not moonlet.fs.stat(word) and not finder:named_in(word)[1]
  end)
end

---Adds the files that the prompt names, or whose functions it names.
---@param selection small_models.Selection
---@param finder small_models.Finder
---@param request string
local function add_asked_for(selection, finder, request)
  selection:add(finder:named_in(request), ASKED_FOR)
  local only, lowered = not selection.files[2] and selection.files[1], request:lower()
  if only and only.is_test and not (lowered:find("pass") or lowered:find("fail")) then
    -- "Fix the typo in test_a.py", unlike "Fix what test_a.py shows".
    local name = only.path:match("[^/]*$"):lower():gsub("%p", "%%%0")
    only.is_test = not (lowered:find(" [it][no] %S*" .. name) or lowered:find("^%a+ %S*" .. name))
  end
  local names = code_names(request)
  if next(names) and not sources_among(selection.files)[1] then
    selection:add(lists.slice(finder:defining(names), 1, 2), ASKED_FOR)
  end
  for _, path in ipairs(new_paths_in(finder, request)) do
    selection:add_new(path)
  end
end

---Adds the files that those so far name, and the sources that define what they use.
---@param selection small_models.Selection
---@param finder small_models.Finder
local function follow_names(selection, finder)
  local is_source_named = sources_among(files.asked_for(selection.files))[1]
  local names = is_source_named and {} or selection.names
  for _ = 1, is_source_named and 1 or MAX_HOPS do
    local texts = {}
    for _, file in ipairs(selection.files) do
      texts[#texts + 1] = not (is_source_named and file.is_test) and files.shown_text(file) or nil
    end
    Selection.add_names(names, table.concat(texts, "\n"), 0.5)
    for _, path in ipairs(lists.extend(finder:named_in(table.concat(texts, "\n")), finder:defining(names))) do
      selection:add({ path }, sources_among(selection.files)[1] and GUESSES or nil)
    end
  end
end

---@param agent moonlet.Agent
---@param task small_models.Task
---@return small_models.File[] files those that the prompt names, if only as "the config" or by a function in them
function files.named(agent, task)
  local selection, finder = Selection.new(agent, task), Finder.new()
  local request = intent.first_paragraph(task.prompt)
  selection:add(finder:named_in(request), ASKED_FOR)
  local names = code_names(request)
  selection:add(not selection.files[1] and next(names) and lists.slice(finder:defining(names), 1, 2) or {})
  local words = lists.set(request:lower():gsub("%W", " "))
  local called_so = lists.filter(finder.paths, function(path)
    return words[path:lower():match("^(%w%w%w%w+)%.%w+$") or ""]
  end)
  selection:add(not selection.files[1] and called_so or {}, GUESSES)
  return selection.files
end

---@param agent moonlet.Agent
---@param task small_models.Task
---@return small_models.File[]
function files.for_change(agent, task)
  local selection, finder = Selection.new(agent, task), Finder.new()
  if not task.failure then
    local request = intent.first_paragraph(task.prompt)
    add_asked_for(selection, finder, request)
    selection:add(not selection.files[1] and request == task.prompt and task.recent or {})
    return selection.files
  end
  add_asked_for(selection, finder, task.prompt)
  local pointed_to = finder:named_in(task.failure .. "\n" .. task.command)
  selection:add(lists.filter(pointed_to, Finder.is_test))
  selection:add(pointed_to)
  follow_names(selection, finder)
  if not sources_among(selection.files)[1] then
    local sources = lists.filter(finder.paths, definitions.understands)
    selection:add(#sources <= FEW_FILES and sources or {})
    selection:add(
      not files.editable(selection.files)[1] and #finder.paths <= FEW_FILES and finder.paths or {}
    )
  end
  return selection.files
end

return files
