-- Where skills, commands and subagent types are kept.

local others = require("other_agents.api").files

local fs, paths = moonlet.fs, moonlet.paths

---@alias skills.Kind "skills"|"commands"|"agents"

---@class skills.Pack
---@field name string what stands before the colon in `/pack:name`
---@field other_name? string which may stand there too
---@field root string
---@field data string a folder that outlasts its updates
---@field paths table<skills.Kind, string[]> its folders and single files of each kind
---@field is_reported? boolean /install has told the user what it allows, and which files can't be used

---@class skills.Folder
---@field path string
---@field origin "user"|"project"
---@field pack? skills.Pack
---@field is_loose? boolean its files need no front matter, and a command's `$NAME` is an argument

---Other agents' folders, in the project and in the home folder, strongest first.
local USUAL = { ".agents", ".claude" }
---These agents share only the format of skills with us.
local ONLY_SKILLS = { ".codex", ".cursor", ".gemini", ".github", ".opencode", ".config/opencode" }

local places = {
  ---@type skills.Pack[]
  packs = {},
}

---@type table<string, boolean>
local is_there = setmetatable({}, {
  __index = function(known, path)
    known[path] = fs.stat(path) ~= nil
    return known[path]
  end,
})

---@param kind skills.Kind
---@param pack skills.Pack
---@return skills.Folder[]
function places.of_pack(kind, pack)
  local folders = {}
  for _, path in ipairs(pack.paths[kind]) do
    -- /install has seen that they are there.
    folders[#folders + 1] = (pack.is_reported or fs.stat(path))
        and { path = path, origin = "user", pack = pack }
      or nil
  end
  return folders
end

---@param kind skills.Kind
---@return skills.Folder[] strongest first
function places.all(kind)
  local folders, seen = {}, {}
  local function add(root, origin, is_loose)
    local path = root .. "/" .. kind
    if not seen[path] and is_there[root] and fs.stat(path) then
      seen[path] = true
      table.insert(folders, { path = path, origin = origin, is_loose = is_loose })
    end
  end
  local function add_other_agents(parent, origin)
    for _, names in ipairs({ USUAL, others[kind], kind == "skills" and ONLY_SKILLS or nil }) do
      for _, name in ipairs(names) do
        add(parent .. "/" .. name, origin, names == others[kind])
      end
    end
  end
  local around = require("project.api").folders_around()
  for index = #around, 1, -1 do
    add(around[index] .. "/.moonlet", "project")
    if around[index] ~= paths.home then
      add_other_agents(around[index], "project")
    end
  end
  add(paths.config, "user")
  if paths.home then
    add_other_agents(paths.home, "user")
  end
  -- Last, since what a pack loses here is still reached as `pack:name`.
  for index = #places.packs, 1, -1 do
    require("std.lists").extend(folders, places.of_pack(kind, places.packs[index]))
  end
  return folders
end

return places
