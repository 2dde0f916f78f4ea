-- The scripts that a command line names, with a fingerprint of them for trust to rest on.

local around = require("project.around")
local is_script = require("project.is_script")
local lists = require("std.lists")

local fs = moonlet.fs

local INTERPRETERS = lists.set(". source sh bash dash zsh fish python node deno bun ruby perl php lua")

---@param command string
---@param project string
---@return string[] words without their quotes, and without the targets of output redirections
local function words_of(command, project)
  local words = {}
  local folders = {
    CLAUDE_PROJECT_DIR = project,
    MOONLET_PROJECT_DIR = project,
    PWD = around.original().workspace,
    HOME = moonlet.fs.resolve("~"),
  }
  local token = assert(moonlet.regex([[(?:>[>|&]?\s*)?(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>()`])+]]))
  for _, written in ipairs(token:all(command)) do
    if not written:find("^>") then
      local word = written:gsub("%${?([%u_]+)[^}/\"'%s]*}?", folders):gsub("\\(.)", "%1"):gsub("[\"']", "")
      words[#words + 1] = word
      -- It may be a command itself, as after `sh -c`.
      local inner = written:match("^([\"'])(.*%s.*)%1$") and words_of(written:sub(2, -2), project) or {}
      lists.extend(words, inner)
    end
  end
  return words
end

---@param path string
---@param word string
---@return string line
local function mark_of(path, word)
  local stat = assert(fs.stat(path))
  return moonlet.hash(fs.read(path) or ("%d %f"):format(stat.size, stat.changed)) .. " " .. word
end

---In a worktree or a copy, a script that is just as the original's needs no trust of its own.
---@param path string in the original
---@param word string
---@param is_interpreted? boolean
---@return string[] lines
local function marks_of(path, word, is_interpreted)
  local marks = {}
  for _, each in ipairs({ path, moonlet.paths._stand_in and fs.resolve(around.in_copy(path)) }) do
    local mark = is_script(each, is_interpreted) and mark_of(each, word)
    marks[#marks + 1] = mark ~= marks[1] and mark or nil
  end
  return marks
end

---@param line string
---@param argv? string[] the same as words, if it runs without a shell
---@param project? string
---@return string[] names
---@return string fingerprint
return function(line, argv, project)
  project = project or around.original().project
  local words = { table.unpack(argv or {}) }
  lists.extend(words, words_of(line, project))
  local folders, previous = { around.original().workspace, project }, ""
  local seen, names, lines = {}, {}, {}
  for _, word in ipairs(words) do
    local program = (previous:match("^.*/(.*)") or previous):gsub("(%a)[%d.]+$", "%1")
    for _, folder in ipairs({ table.unpack(folders) }) do
      local path = fs.resolve(word:find("^[/~]") and word or folder .. "/" .. word)
      if previous == "cd" then
        folders[#folders + 1] = path
      elseif not seen[path] then
        local marks = marks_of(path, word, INTERPRETERS[program])
        seen[path], names[#names + 1] = marks[1], marks[1] and word
        lists.extend(lines, marks)
      end
    end
    previous = word:find("^%-") and previous or word
  end
  return names, table.concat(lines, "\n")
end
