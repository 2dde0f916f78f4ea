-- Reading the files of skills, commands and subagent types.

local front_matter = require("std.front_matter")
local text_file = require("std.text_file")

local MAX_FILE_BYTES = 256 * 1024
---Most front matter is within this many bytes.
local HEAD_BYTES = 1536
local MAX_DEPTH = 4
local MAX_ENTRIES = 2000

---@class skills.Definition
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
  require("std.once").warn(problem .. "; the file is skipped")
end

---@param names string[] of a folder's entries
---@return string? name
local function skill_file_among(names)
  for _, name in ipairs(names) do
    if name:upper() == "SKILL.MD" then
      return name
    end
  end
end

---@param root string
---@param kind string
---@return string[] files relative to the root
function definitions.files_in(root, kind)
  local files, visited = {}, 0
  local function visit(folder, depth)
    local names = moonlet.fs.list(root .. folder) or {}
    local skill = kind == "skills" and depth > 0 and skill_file_among(names)
    if skill then
      -- All else in its folder belongs to the skill.
      table.insert(files, folder .. "/" .. skill)
      return
    end
    for _, name in ipairs(names) do
      visited = visited + 1
      if visited > MAX_ENTRIES then
        require("std.once").warn(("%s has over %d entries; the rest are skipped"):format(root, MAX_ENTRIES))
        return
      elseif name:find("^[^.].*%.[mM][dD]$") then
        if kind ~= "skills" and name ~= "README.md" then
          table.insert(files, folder .. "/" .. name)
        end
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
  local stat = moonlet.fs.stat(path)
  if not stat or stat.size > MAX_FILE_BYTES then
    return nil
  end
  local fields, body = front_matter.parse(text_file.read(path, HEAD_BYTES) or "")
  if fields and body:find("[^#%s][^\n]*\n") then
    return fields, body
  end
end

---If not, the user has been told.
---@param file { path: string, origin: string }
---@return boolean
local function may_read(file)
  if file.origin ~= "project" then
    return true
  end
  local real = moonlet.fs.resolve(file.path)
  local is_live_link = real ~= file.path and moonlet.fs.stat(real)
  return not is_live_link or require("project.api").imports.may_read(real, file.path)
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
  if not text then
    return nil, tostring(trouble)
  elseif trouble then
    return nil, ("%s: it is over the limit of %d KiB"):format(file.path, MAX_FILE_BYTES // 1024)
  end
  local fields, body = front_matter.parse(text)
  if not fields then
    return nil, file.path .. ": " .. body
  end
  return fields, body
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
---@param relative string the file's path below its root, from the first slash
---@param fields table<string, string|table>
---@return string? name nil if nothing usable is left of it
local function name_of(kind, relative, fields)
  local name = front_matter.text(fields.name)
  if kind == "commands" then
    name = relative:match("^/(.*)%...$"):gsub("/", ":")
  elseif kind == "skills" then
    name = name or relative:match("([^/]+)/[^/]*$")
  else
    name = name or relative:match("([^/]+)%...$")
  end
  if name:find("[^%w_:.-]") then
    return name:lower():gsub("[^%w_:.-]+", "-"):match("%w.*%w")
  end
  return name
end

---@param kind string
---@param root skills.Folder
---@param relative string
---@return skills.Definition?
local function define(kind, root, relative)
  local file = { path = root.path .. relative, origin = root.origin }
  local fields, body = definitions.skim(file)
  if not (fields and body) then
    return nil
  end
  local description = front_matter.text(fields.description)
  if not description and kind == "commands" then
    description = body:match("[^#%s][^\n]*")
  end
  if not description then
    local lack = kind == "commands" and "it is empty" or 'its front matter has no "description"'
    return definitions.skip(file.path .. ": " .. lack)
  end
  local name = name_of(kind, relative, fields)
  if not name or #name > 64 then
    return definitions.skip(file.path .. ': its name needs 1 to 64 ASCII letters, digits or "_:.-"')
  end
  local when = front_matter.text(fields.when_to_use)
  if when then
    description = description .. " " .. when
  end
  return {
    path = file.path,
    origin = file.origin,
    name = name,
    description = description:gsub("%s+", " "),
    fields = fields,
    usage = front_matter.text(fields.argument_hint),
    is_unlisted = front_matter.flag(fields.disable_model_invocation),
    has_no_command = front_matter.flag(fields.user_invocable) == false,
  }
end

---@param kind "skills"|"commands"|"agents"
---@param folders skills.Folder[]
---@return skills.Definition[] definitions of two with one name, the first
function definitions.in_folders(kind, folders)
  local found, seen = {}, {}
  for _, folder in ipairs(folders) do
    for _, relative in ipairs(definitions.files_in(folder.path, kind)) do
      local definition = define(kind, folder, relative)
      if definition and not seen[definition.name] then
        seen[definition.name] = true
        table.insert(found, definition)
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
