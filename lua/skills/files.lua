-- Reading the skills' files: which folders need no asking, and the files that are inside the binary.

local lists = require("std.lists")

local NOTE_ROOM = 100

local files = {}

---A project's skill opens only a skill's folder in its repository, wherever its links point.
---@param skills skills.Definition[]
---@param folders string[]
function files.add_folders(skills, folders)
  local place = require("project.api").original()
  local root = place.repo or place.workspace
  for _, skill in ipairs(skills) do
    local folder = skill.path:match("^(.*)/")
    if skill.origin == "project" then
      local real = moonlet.fs.resolve(folder)
      local is_in_repo = require("project.api").imports.is_within(real, root)
        and real:find("/skills/", #root, true)
      folders[#folders + 1] = (real == folder or is_in_repo) and real or nil
    elseif skill.origin == "user" and not skill.pack then
      folders[#folders + 1] = moonlet.fs.resolve(folder)
      folders[#folders + 1] = moonlet.fs.resolve(skill.path)
    end
  end
end

---A file that the model reads by itself has no variable filled in.
---@param path string real
---@param text string
---@param skills skills.Definition[]
---@return string note empty if the text names no folder by a variable
function files.note_on_variables(path, text, skills)
  local function holds(folder)
    return require("project.api").imports.is_within(path, moonlet.fs.resolve(folder))
  end
  local skill = lists.find(skills, function(each)
    return holds(each.path:match("^(.*)/"))
  end)
  local pack = lists.find(require("skills.places").packs, function(each)
    return holds(each.root)
  end)
  local values = { SKILL_DIR = skill and skill.path:match("^(.*)/") }
  values.PLUGIN_ROOT, values.PLUGIN_DATA = pack and pack.root, pack and pack.data
  local notes = {}
  for prefix, name in text:gmatch("%${?(%u+_)([%u_]+)") do
    if values[name] and (prefix == "CLAUDE_" or prefix == "MOONLET_") then
      notes[#notes + 1], values[name] = ("\n[For ${%s%s}, write %s]"):format(prefix, name, values[name]), nil
    end
  end
  return table.concat(notes)
end

---@param skills skills.Definition[]
---@return string
function files.list(skills)
  local lines = {}
  for index, skill in ipairs(skills) do
    lines[index] = ("%s (%s)\n  %s"):format(skill.name, skill.path, skill.description)
  end
  return table.concat(lines, "\n")
end

---@param text string
---@param call moonlet.Call
---@return string
local function page(text, call)
  local first = call.args.offset or 1
  local room = call.output_limit - NOTE_ROOM
  local lines, number = {}, 0
  for line in text:gsub("\n$", ""):gmatch("[^\n]*") do
    number = number + 1
    if number >= first then
      local numbered = number .. "\t" .. line
      room = room - #numbered - 1
      if lines[1] and (room < 0 or #lines == call.args.limit) then
        lines[#lines + 1] = ("[There is more: continue with offset=%d.]"):format(number)
        break
      end
      lines[#lines + 1] = numbered
    end
  end
  return lines[1] and table.concat(lines, "\n") or ("[The file has only %d lines.]"):format(number)
end

---Stands in for `read_file`, `list_dir` and `grep`, which know only the disk.
---@param call moonlet.Call
---@param skills skills.Definition[]
---@return string|moonlet.Result|nil result nil for any other tool
function files.read_bundled(call, skills)
  local path = call.access.reads[1]
  local stat = moonlet.fs.stat(path)
  if call.name == "grep" then
    return { text = "Bundled files can't be searched. Use list_dir and read_file.", is_error = true }
  elseif call.name ~= "read_file" and call.name ~= "list_dir" then
    return nil
  elseif not stat then
    return { text = path .. " does not exist. list_dir shows bundled:docs and bundled:lua.", is_error = true }
  elseif call.name == "read_file" and path:find("^bundled:skills/?$") then
    local offered = {}
    for _, skill in ipairs(skills) do
      if not skill.is_unlisted then
        table.insert(offered, skill)
      end
    end
    return page(files.list(offered), call)
  elseif stat.kind == "folder" then
    return table.concat(moonlet.fs.walk(path) or {}, "\n")
  elseif call.name == "list_dir" then
    return path
  end
  return page(assert(moonlet.fs.read(path)), call)
end

return files
