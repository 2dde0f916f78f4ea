-- Reading the files of skills, commands and subagent types.

local front_matter = require("std.front_matter")
local text_file = require("std.text_file")

local MAX_FILE_BYTES = 256 * 1024
---Most front matter is within this many bytes.
local HEAD_BYTES = 1536

---@class skills.Definition
---@field kind skills.Kind
---@field path string
---@field origin "bundled"|"user"|"project"
---@field folder? skills.Folder
---@field pack? skills.Pack
---@field name string
---@field full_name? string `pack:name`
---@field other_name? string the same, with the pack's other name
---@field ascii_name? string what the first release called it, if that differs
---@field description string on one line
---@field fields? table<string, string|table> the front matter of a subagent type
---@field usage? string
---@field is_unlisted? boolean the model is not told of it
---@field has_no_command? boolean
---@field is_linked? boolean it is a project's, and lies elsewhere

local definitions = {}

---@param problem string
function definitions.skip(problem)
  require("std.once").warn(problem .. "; the file is skipped")
end

---@param root string
---@param kind string
---@return string[] files relative to the root
function definitions.files_in(root, kind)
  local files, problem = require("skills.walk")(root, kind)
  if problem then
    require("std.once").warn(problem)
  end
  return files
end

---If not, the user has been told.
---@param file { path: string, origin: string }
---@return boolean
function definitions.may_read(file)
  if file.origin ~= "project" then
    return true
  end
  local real = moonlet.fs.resolve(file.path)
  local is_live_link = real ~= file.path and moonlet.fs.stat(real)
  return not is_live_link or require("project.api").imports.may_read(real, file.path)
end

---@param path string
---@return table<string, string|table>? fields
---@return string body_or_why
local function read_whole(path)
  if not moonlet.fs.stat(path) then
    return nil, path .. ": it is gone, or links to nothing"
  end
  local text, trouble = text_file.read(path, MAX_FILE_BYTES)
  if not text then
    return nil, tostring(trouble)
  elseif trouble then
    return nil, ("%s: it is over the limit of %d KiB"):format(path, MAX_FILE_BYTES // 1024)
  end
  local fields, body = front_matter.parse(text)
  return fields, fields and body or path .. ": " .. body
end

---Reads no more than a list needs, as people have hundreds of files. It does not ask whether it may.
---@param path string
---@return table<string, string|table>? fields
---@return string start_or_why of the body, at least one whole line
function definitions.read_head(path)
  local stat = moonlet.fs.stat(path)
  if stat and stat.size <= MAX_FILE_BYTES then
    local fields, body = front_matter.parse(text_file.read(path, HEAD_BYTES) or "")
    if fields and body:find("[^#%s][^\n]*\n") then
      return fields, body
    end
  end
  return read_whole(path)
end

---@param file { path: string, origin: string }
---@return table<string, string|table>? fields
---@return string body_or_why
function definitions.read(file)
  if not definitions.may_read(file) then
    return nil, file.path .. ": it links to a file that is not trusted"
  end
  return read_whole(file.path)
end

---A file that can't be used gets one warning.
---@param file { path: string, origin: string }
---@return table<string, string|table>? fields
function definitions.skim(file)
  if not definitions.may_read(file) then
    return nil
  end
  local fields, why = definitions.read_head(file.path)
  return fields or definitions.skip(why)
end

---Asking for each file's name in turn would have the kernel index all commands again each time.
---@return table<string, moonlet.Command> commands as they are now, by name and by alias
function definitions.commands_by_name()
  local by_name = {}
  for _, command in ipairs(moonlet.list("command")) do
    for _, alias in ipairs(command.aliases or {}) do
      by_name[alias] = by_name[alias] or command
    end
    by_name[command.name] = command
  end
  return by_name
end

return definitions
