-- Deny and ask rules: whether one covers a call, and which files they hide.

local places = require("safety.places")
local rule = require("safety.rule")
local rulebook = require("safety.rulebook")

local fs, first = moonlet.fs, rulebook.first

local MAX_FILES = 20000
---Programs that change the files that they are given, or with "last" only the last.
local WRITERS = {
  chmod = true,
  chown = true,
  dd = true,
  mkdir = true,
  mv = true,
  rm = true,
  rmdir = true,
  shred = true,
  tee = true,
  touch = true,
  truncate = true,
  unlink = true,
  cp = "last",
  install = "last",
  ln = "last",
  rsync = "last",
}

local limits = {}

---@param list safety.Rule[]
---@return string[] globs of what they keep from being read
function limits.hidden(list)
  local globs = {}
  for _, candidate in ipairs(list) do
    local own = candidate.kind == "read" and rule.globs(candidate) or {}
    table.move(own, 1, #own, #globs + 1, globs)
  end
  return globs
end

---@param folder string
---@param reading shell.Reading
---@param only? string a glob for the names that matter
---@return string[] names
---@return any is_cut
local function files_in(folder, reading, only)
  if (fs.stat(folder) or {}).kind ~= "folder" then
    return {}, false
  elseif reading.sees == "names" then
    return fs.list(folder) or {}, false
  end
  local names, is_cut =
    fs.walk(folder, { ignored = not reading.skips_ignored, glob = only, limit = MAX_FILES })
  return names or {}, is_cut
end

---Looks for a file that a command would show, by way of a folder, and that may not be read unasked.
---@param reading shell.Reading
---@param globs string[]
---@param minds_keys? boolean
---@return string? path
---@return boolean? is_unsure there were too many to look at
function limits.exposed(reading, globs, minds_keys)
  local is_unsure = false
  for _, folder in ipairs(reading.sees and (globs[1] or minds_keys) and reading.paths or {}) do
    local names, is_cut = files_in(folder, reading, not globs[1] and places.KEY_FILES or nil)
    is_unsure = is_unsure or is_cut and true
    for _, name in ipairs(names) do
      local path = (folder .. "/" .. name):gsub("/$", "")
      local is_hidden = minds_keys and places.key_name(path)
      for _, glob in ipairs(globs) do
        is_hidden = is_hidden or moonlet.text.glob(glob, path)
      end
      if is_hidden and not (reading.skips_dotfiles and name:find("^%.")) then
        return path
      end
    end
  end
  return nil, is_unsure
end

---@param list safety.Rule[]
---@param reads string[]
---@param writes string[]
---@return safety.Rule?
local function covering_paths(list, reads, writes)
  local found
  for _, path in ipairs(reads) do
    found = found or first(list, "read", rule.matches_path, path)
  end
  -- An edit shows the file, and can move its secrets.
  for _, path in ipairs(writes) do
    found = found
      or first(list, "write", rule.matches_path, path)
      or first(list, "read", rule.matches_path, path)
  end
  return found
end

---The files that a command seems to read and write. Any word may be a path, also after = or @.
---@param command shell.Command
---@param folders string[]
---@return string[] reads
---@return string[] writes
local function touched(command, folders)
  local files, wrappers = require("shell.files"), require("shell.wrappers")
  local reads, writes = files.named(command.reads, folders), files.named(command.writes, folders)
  local list = command.words
  local name = list[1] and wrappers.program(list[1]) or ""
  local writer = WRITERS[name] or (name == "sed" or name == "perl") and wrappers.join(list):find(" %-%-?%a*i")
  for index = 2, require("shell.readers").is_fileless(name) and 0 or #list do
    local value = not list[index].dynamic and list[index].text:match("^.*[=@:](.+)")
    local is_written = writer and (writer ~= "last" or index == #list) and not list[index].text:find("^%-")
    for _, path in ipairs((files.named({ list[index], value and { text = value } or nil }, folders))) do
      local kind, into = (fs.stat(path) or {}).kind, is_written and writes or reads
      into[#into + 1] = (kind or is_written) and path or nil
      -- A rule for all that is in a folder covers the folder, too.
      into[#into + 1] = kind == "folder" and path .. "/\1" or nil
    end
  end
  return reads, writes
end

---@param list safety.Rule[]
---@param words shell.Word[]
---@return safety.Rule? sure
---@return safety.Rule? possible
local function covering_command(list, words)
  local wrappers = require("shell.wrappers")
  local texts, start = {}, nil
  for index, word in ipairs(words) do
    local is_unknown = word.dynamic or index == 1 and word.glob
    start = start or is_unknown and table.concat(texts, " ") .. (index > 1 and " " or "") or nil
    texts[index] = index == 1 and wrappers.program(word) or word.text
  end
  local sure = first(list, "command", rule.matches_command, table.concat(texts, " "))
    or first(list, "command", rule.matches_command, wrappers.join(words))
    or first(list, "command", rule.matches_command, wrappers.join(words, "raw"))
  return sure, start and first(list, "command", rule.may_match_command, start)
end

---A search through a folder that holds a file which the rules hide.
---@param list safety.Rule[]
---@param command shell.Command
---@param folders string[]
---@return safety.Rule?
local function covering_search(list, command, folders)
  local globs = limits.hidden(list)
  for _, folder in ipairs(globs[1] and command.words[1] and folders or {}) do
    local reading = require("shell.readers").read(command.words, folder)
    local path = reading and reading.sees == "content" and limits.exposed(reading, globs)
    if path then
      return covering_paths(list, { path }, {})
    end
  end
end

---@param list safety.Rule[]
---@param line string
---@return safety.Rule? sure
---@return string? doubt
local function covering_line(list, line)
  local script, obstacle, is_cut = require("shell.wrappers").uncover(line)
  local folders = require("shell.files").folders(script)
  local sure, possible = first(list, "command", rule.matches_command, line), nil
  local has_path_rules = first(list, "read") or first(list, "write")
  for _, command in ipairs(script) do
    local by_words, maybe = covering_command(list, command.words)
    sure, possible = sure or by_words, possible or maybe
    if has_path_rules and not sure then
      sure = covering_paths(list, touched(command, folders)) or covering_search(list, command, folders)
    end
  end
  possible = possible or obstacle and first(list, "command") or is_cut and has_path_rules or nil
  return sure, possible and ("%s may hide what %s covers"):format(obstacle or "an expansion", possible.text)
end

---@param list safety.Rule[] the deny rules, or the ask rules
---@param call moonlet.Call
---@return safety.Rule? sure one that covers the call
---@return string? doubt why it can't be ruled out that one does
function limits.covering(list, call)
  local access = call.access
  local sure, doubt =
    first(list, nil, rule.matches_call, call) or covering_paths(list, access.reads, access.writes), nil
  for _, host in ipairs(access.hosts) do
    sure = sure or first(list, "host", rule.matches_host, (host:gsub("%.$", "")))
  end
  for _, line in ipairs(list[1] and access.commands or {}) do
    local found, why = covering_line(list, line)
    sure, doubt = sure or found, doubt or why
  end
  return sure, doubt
end

return limits
