-- What each Markdown file in some folders is called, and is for.

local definitions = require("skills.definitions")
local front_matter = require("std.front_matter")
local walk = require("skills.walk")

local fs = moonlet.fs

local MAX_NAME_LENGTH = 64

---@class skills.Scan
---@field definitions skills.Definition[]
---@field problems { folder: skills.Folder, text: string }[]
---@field stamps skills.Stamp[] of all on which the rest depends
---@field lacks_trust? boolean a project's link was not followed

---@type moonlet.Regex?
local word_in_any_script

---@param kind skills.Kind
---@param path string
---@param relative string the end of the path, below its folder
---@param fields table<string, string|table>
---@return string name empty if nothing usable is left of it
---@return string? ascii_name what the first release made of it, if that differs
local function name_of(kind, path, relative, fields)
  local stem = path:match("([^/]+)%...$")
  local name = front_matter.text(fields.name)
  if kind == "commands" then
    name = relative == "" and stem or relative:match("^/(.*)%...$"):gsub("/", ":")
  elseif not name then
    name = kind == "skills" and stem:upper() == "SKILL" and path:match("([^/]+)/[^/]*$") or stem
  end
  if not name:find("[^%w_:.-]") then
    return name
  end
  word_in_any_script = word_in_any_script or assert(moonlet.regex([[[\p{L}\p{M}\p{N}_:.-]+]]))
  local ascii_name = name:lower():gsub("[^%w_:.-]+", "-"):match("%w.*%w")
  name = table.concat(word_in_any_script:all(name:lower()), "-"):match("[%w\128-\255].*%f[^%w\128-\255]")
  if not name or (utf8.len(name) or #name) > MAX_NAME_LENGTH then
    name = ascii_name
  end
  return name or "", ascii_name ~= name and ascii_name or nil
end

---Plugins keep translated READMEs among their files. The first release took one for a command, where it looked.
---@param folder skills.Folder
---@param relative string
---@return boolean
local function is_readme(folder, relative)
  if not relative:find("/README%.[^/]*$") then
    return false
  end
  local pack = folder.pack
  return folder.is_loose
    or pack and pack.is_reported and fs.stat(pack.root .. "/.claude-plugin") ~= nil
    or false
end

---@param kind skills.Kind
---@param folder skills.Folder
---@param relative string
---@return skills.Definition?, string?
local function define(kind, folder, relative)
  local path = folder.path .. relative
  local fields, body = definitions.read_head(path)
  if not fields then
    return nil, body
  end
  local description = front_matter.text(fields.description)
    or (kind == "commands" or folder.is_loose) and body:match("[^#%s][^\n]*")
  if not description then
    return nil, path .. (kind == "commands" and ": it is empty" or ': its front matter has no "description"')
  end
  local name, ascii_name = name_of(kind, path, relative, fields)
  if name == "" or (utf8.len(name) or #name) > MAX_NAME_LENGTH then
    return nil, ('%s: its name needs 1 to %d letters, digits or "_:.-"'):format(path, MAX_NAME_LENGTH)
  end
  local when = front_matter.text(fields.when_to_use)
  fields.description = nil
  return {
    kind = kind,
    folder = folder,
    origin = folder.origin,
    pack = folder.pack,
    path = path,
    name = name,
    ascii_name = ascii_name,
    description = (when and description .. " " .. when or description):gsub("%s+", " "),
    fields = kind == "agents" and fields or nil,
    usage = front_matter.text(fields.argument_hint),
    is_unlisted = front_matter.flag(fields.disable_model_invocation),
    has_no_command = front_matter.flag(fields.user_invocable) == false,
    is_linked = folder.origin == "project" and fs.resolve(path) ~= path,
  }
end

---@param kind skills.Kind
---@param folders skills.Folder[]
---@return skills.Scan
return function(kind, folders)
  local found, seen = { definitions = {}, problems = {}, stamps = {} }, {}
  for _, folder in ipairs(folders) do
    local files, problem = walk(folder.path, kind, found.stamps)
    for _, relative in ipairs(files) do
      local path = folder.path .. relative
      if not definitions.may_read({ path = path, origin = folder.origin }) then
        found.lacks_trust = true
      elseif not (seen[path] or is_readme(folder, relative)) then
        seen[path] = true
        local definition, why = define(kind, folder, relative)
        found.definitions[#found.definitions + 1] = definition
        found.problems[#found.problems + 1] = why
          and { folder = folder, text = why .. "; the file is skipped" }
      end
    end
    found.problems[#found.problems + 1] = problem and { folder = folder, text = problem }
  end
  return found
end
