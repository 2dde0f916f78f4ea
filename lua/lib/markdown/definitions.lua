-- Reading the files of skills, commands and subagent types.

local front_matter = require("front_matter")
local text_file = require("text_file")

local MAX_FILE_BYTES = 256 * 1024
---Most front matter is within this many bytes.
local HEAD_BYTES = 1536
local MAX_DEPTH = 4
local MAX_ENTRIES = 2000

---@class markdown.Definition
---@field path string
---@field origin "bundled"|"user"|"project"
---@field name string
---@field description string on one line
---@field fields? table<string, string|table> its front matter
---@field usage? string
---@field is_unlisted? boolean the model is not told of it
---@field has_no_command? boolean

local definitions = {}

---@param problem string
function definitions.skip(problem)
  require("once").warn(problem .. "; the file is skipped")
end

---@param root string
---@param kind string
---@return string[] files relative to the root
function definitions.files_in(root, kind)
  local files, visited = {}, 0
  local function visit(folder, depth)
    local names = moonlet.fs.list(root .. folder) or {}
    for _, name in ipairs(kind == "skills" and names or {}) do
      if name:upper() == "SKILL.MD" and depth > 0 then
        files[#files + 1] = folder .. "/" .. name
        return
      end
    end
    for _, name in ipairs(names) do
      visited = visited + 1
      if visited > MAX_ENTRIES then
        return require("once").warn(
          ("%s has over %d entries; the rest are skipped"):format(root, MAX_ENTRIES)
        )
      elseif name:find("^[^.].*%.[mM][dD]$") then
        files[#files + 1] = kind ~= "skills" and name ~= "README.md" and folder .. "/" .. name or nil
      elseif name:find("^[^.]") and name ~= "node_modules" and depth < MAX_DEPTH then
        visit(folder .. "/" .. name, depth + 1)
      end
    end
  end
  visit("", 0)
  return files
end

---@param path string
---@return table<string, string|table>? fields nil if the rest of the file has to be read to tell
---@return string? start of the body, at least one whole line
local function read_head(path)
  local is_small = (moonlet.fs.stat(path) or { size = 0 }).size <= MAX_FILE_BYTES
  local fields, body = front_matter.parse(is_small and text_file.read(path, HEAD_BYTES) or "")
  return fields and body:find("[^#%s][^\n]*\n") and fields or nil, body
end

---If not, the user has been told.
---@param file { path: string, origin: string }
---@return boolean
local function may_read(file)
  local real = file.origin == "project" and moonlet.fs.resolve(file.path) or file.path
  return real == file.path or not moonlet.fs.stat(real) or require("project_file").may_read(real, file.path)
end

---@param file { path: string, origin: string }
---@return table<string, string|table>? fields
---@return string body_or_why
function definitions.read(file)
  if not may_read(file) then
    return nil, file.path .. ": it links to a file that is not trusted"
  elseif not moonlet.fs.stat(file.path) then
    return nil, file.path .. ": it is gone, or links to nothing"
  end
  local text, trouble = text_file.read(file.path, MAX_FILE_BYTES)
  if not text or trouble then
    return nil,
      text and ("%s: it is over the limit of %d KiB"):format(file.path, MAX_FILE_BYTES // 1024) or tostring(
        trouble
      )
  end
  local fields, body = front_matter.parse(text)
  return fields, fields and body or file.path .. ": " .. body
end

---Reads no more than a list needs, as people have hundreds of files. A file that can't be used gets one warning.
---@param file { path: string, origin: string }
---@return table<string, string|table>? fields
---@return string? start of the body
function definitions.skim(file)
  if not may_read(file) then
    return nil
  end
  local fields, body = read_head(file.path)
  if not fields then
    fields, body = definitions.read(file)
  end
  if not fields then
    return definitions.skip(body --[[@as string]])
  end
  return fields, body
end

---@param kind string
---@param root markdown.Folder
---@param relative string
---@return markdown.Definition?
local function define(kind, root, relative)
  local file = { path = root.path .. relative, origin = root.origin }
  local fields, body = definitions.skim(file)
  if not (fields and body) then
    return nil
  end
  local description = front_matter.text(fields.description)
    or kind == "commands" and body:match("[^#%s][^\n]*")
  if not description then
    local lack = kind == "commands" and "it is empty" or 'its front matter has no "description"'
    return definitions.skip(file.path .. ": " .. lack)
  end
  local name = kind == "commands" and relative:sub(2, -4):gsub("/", ":")
    or front_matter.text(fields.name)
    or kind == "skills" and relative:match("([^/]+)/[^/]*$")
    or relative:match("([^/]+)%...$")
  if name:find("[^%w_:.-]") then
    name = name:lower():gsub("[^%w_:.-]+", "-"):match("%w.*%w")
  end
  if not name or #name > 64 then
    return definitions.skip(file.path .. ': its name needs 1 to 64 ASCII letters, digits or "_:.-"')
  end
  local when = front_matter.text(fields.when_to_use)
  file.name, file.description = name, (description .. (when and " " .. when or "")):gsub("%s+", " ")
  file.fields, file.usage = fields, front_matter.text(fields.argument_hint)
  file.is_unlisted = front_matter.flag(fields.disable_model_invocation)
  file.has_no_command = front_matter.flag(fields.user_invocable) == false
  return file
end

---@param kind "skills"|"commands"|"agents"
---@param folders markdown.Folder[]
---@return markdown.Definition[] definitions of two with one name, the first
function definitions.in_folders(kind, folders)
  local found, seen = {}, {}
  for _, folder in ipairs(folders) do
    for _, relative in ipairs(definitions.files_in(folder.path, kind)) do
      local definition = define(kind, folder, relative)
      if definition and not seen[definition.name] then
        seen[definition.name], found[#found + 1] = true, definition
      end
    end
  end
  return found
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
