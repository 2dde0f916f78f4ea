-- The scripts that a command line names, with a fingerprint of them for trust to rest on.

local around = require("project.around")
local lists = require("std.lists")

local fs = moonlet.fs

local EXTENSIONS = lists.set("sh bash zsh fish py js mjs cjs ts rb pl php lua awk jq ps1")
local INTERPRETERS = lists.set(". source sh bash dash zsh fish python node deno bun ruby perl php lua")
local EXECUTABLE = tonumber("111", 8)

---@param command string
---@param project string
---@return string[] words without their quotes, and without the targets of output redirections
local function words_of(command, project)
  local paths, words = moonlet.paths, {}
  local folders = {
    CLAUDE_PROJECT_DIR = project,
    MOONLET_PROJECT_DIR = project,
    PWD = paths.workspace,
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

---A log that the command writes to is named too, and must not make its trust lapse.
---@param path string
---@param is_interpreted? boolean
---@return boolean
local function is_script(path, is_interpreted)
  local stat = fs.stat(path)
  return stat ~= nil
    and stat.kind == "file"
    and (
      is_interpreted
      or stat.mode & EXECUTABLE ~= 0
      or EXTENSIONS[path:match("%.(%w+)$")]
      or fs.read(path, { limit = 2 }) == "#!"
    )
end

---@param line string
---@param argv? string[] the same as words, if it runs without a shell
---@param project? string
---@return string[] names
---@return string fingerprint
return function(line, argv, project)
  project = project or moonlet.paths.project
  local words = { table.unpack(argv or {}) }
  lists.extend(words, words_of(line, project))
  local folders, previous = { moonlet.paths.workspace, project }, ""
  local seen, names, lines = {}, {}, {}
  for _, word in ipairs(words) do
    local program = (previous:match("^.*/(.*)") or previous):gsub("(%a)[%d.]+$", "%1")
    for _, folder in ipairs({ table.unpack(folders) }) do
      local path = fs.resolve(word:find("^[/~]") and word or folder .. "/" .. word)
      if previous == "cd" then
        folders[#folders + 1] = path
      elseif not seen[path] and is_script(path, INTERPRETERS[program]) then
        local stat = assert(fs.stat(path))
        local content = fs.read(path) or ("%d %f"):format(stat.size, stat.changed)
        local entry = moonlet.hash(content) .. " " .. word
        -- A copy's script that is just as the original's needs no trust of its own.
        if seen[around.in_copy(path)] ~= entry then
          names[#names + 1], lines[#lines + 1] = word, entry
        end
        seen[path] = entry
      end
    end
    previous = word:find("^%-") and previous or word
  end
  return names, table.concat(lines, "\n")
end
