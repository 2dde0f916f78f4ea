-- The files and folders that a command seems to read and write. This is for denying, so any word may be a path.

local files = require("permissions.shell.files")
local lists = require("std.lists")
local readers = require("permissions.shell.readers")
local wrappers = require("permissions.shell.wrappers")

local WRITE_ALL = lists.set("chmod chown dd mkdir mv rm rmdir shred tee touch truncate unlink")
local WRITE_LAST = lists.set("cp install ln rsync")
local WRITE_IN_PLACE = lists.set("sed perl")
local REMOVES = lists.set("chmod chown mv rm shred")
local COPIES = lists.set("7z cp rsync tar zip")
---Stands for any file in a folder, since a rule for all that is in one covers the folder too.
local ANY_FILE = "/\1"

---@param word shell.Word
---@return shell.Word[] candidates the word, and what follows =, @ or : in it
local function with_value(word)
  local value = not word.dynamic and word.text:match("^.*[=@:](.+)")
  return { word, value and { text = value, raw = value } or nil }
end

---`git -C DIR rm` as `rm` in that folder.
---@param words shell.Word[]
---@param folders string[]
---@return shell.Word[] words
---@return string[] folders
local function as_file_tool(words, folders)
  local at = 2
  while words[at + 1] and words[at].text == "-C" do
    folders, at = files.named({ words[at + 1] }, folders), at + 2
  end
  local action = (words[at] or {}).text
  return table.move(words, at, #words, (action == "rm" or action == "mv") and 1 or 2, { words[1] }), folders
end

---@param command shell.Command
---@param folders string[]
---@return string[] reads
---@return string[] writes
---@return { changed: string[], copied: string[] } folders with all that is in them
return function(command, folders)
  local reads, writes = files.named(command.reads, folders), files.named(command.writes, folders)
  local words, trees = command.words, { changed = {}, copied = {} }
  if words[2] and wrappers.program(words[1]) == "git" then
    words, folders = as_file_tool(words, folders)
  end
  local name = words[1] and wrappers.program(words[1])
  if not name or readers.is_fileless(name) then
    return reads, writes, trees
  end
  local writes_all = WRITE_ALL[name] or WRITE_IN_PLACE[name] and wrappers.join(words):find(" %-%-?%a*i")
  local target = #words
  for index = 2, #words do
    target = words[index].text == "-t" and name ~= "rsync" and index + 1 or target
  end
  for index = 2, #words do
    local is_option = words[index].text:find("^%-")
    local is_written = not is_option and (writes_all or WRITE_LAST[name] and index == target)
    local into = is_written and writes or reads
    for _, path in ipairs((files.named(with_value(words[index]), folders))) do
      local stat = moonlet.fs.stat(path)
      into[#into + 1] = (stat or is_written) and path or nil
      if stat and stat.kind == "folder" then
        into[#into + 1] = path .. ANY_FILE
        local is_target = index == target and (WRITE_LAST[name] or name == "mv")
        trees.changed[#trees.changed + 1] = REMOVES[name] and not is_target and path or nil
        trees.copied[#trees.copied + 1] = COPIES[name] and not is_target and path or nil
      end
    end
  end
  return reads, writes, trees
end
