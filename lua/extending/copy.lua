-- /scripts copy: a bundled feature, written to where it replaces the original.

local lists = require("std.lists")

local fs = moonlet.fs

local BUNDLE = "bundled:lua/"
---The kernel reads these from the bundle alone, and `types` is only for editors.
local NO_FEATURES = lists.set("old_names stages types")

local copy = {}

---@return string[]
function copy.features()
  local names = {}
  for _, entry in ipairs(fs.list(BUNDLE) or {}) do
    local name = entry:gsub("%.lua$", "")
    names[#names + 1] = not NO_FEATURES[name] and name or nil
  end
  return names
end

---@param path string below the bundle's lua/
---@return string? kind
local function kind_of(path)
  return not path:find("..", 1, true) and (fs.stat(BUNDLE .. path) or {}).kind or nil
end

---@param name string a feature, or the path of one of its files or folders
---@return string? source below the bundle's lua/
---@return string? target below the config folder
local function locate(name)
  local path = kind_of(name) and name or kind_of(name .. ".lua") and name .. ".lua"
  local is_feature = lists.find(copy.features(), function(feature)
    return feature == name:match("^[^/.]+")
  end)
  if not path then
    return nil
  elseif is_feature then
    return path, "features/" .. path
  elseif name:find("^types") then
    return path, "lua/lib/types.lua"
  end
  -- What is left is a file by its old name, under which it replaces ours from lua/.
  return kind_of(path) == "file" and not NO_FEATURES[path:match("^[^.]+")] and path or nil, "lua/" .. path
end

---@param name string
---@param folder string the user's config folder, or the project's
---@return string|moonlet.Result|nil, string?
function copy.run(name, folder)
  -- An init.lua replaces its whole feature, so alone it would drop the feature's other scripts.
  name = name:gsub("/$", ""):gsub("%.lua$", ""):gsub("/init$", "")
  local source, target = locate(name)
  if not source then
    local suggestion = moonlet.text.suggest(name:match("[^/]*$"), copy.features())
    local way_out = suggestion ~= "" and suggestion or "; /scripts lists them"
    return { text = ('no feature is named "%s"%s'):format(name, way_out), is_error = true, kind = "usage" }
  end
  target = folder .. "/" .. target
  if fs.stat(target, { follow = false }) then
    return nil, target .. " exists already"
  end
  for _, file in ipairs(kind_of(source) == "folder" and fs.walk(BUNDLE .. source) or { "" }) do
    local below = file == "" and "" or "/" .. file
    local written, why = fs.write(target .. below, assert(fs.read(BUNDLE .. source .. below)))
    if not written then
      -- Half a feature would replace the whole one.
      fs.remove(target, { recursive = true })
      return nil, why
    end
  end
  local effect = target:find("/lua/lib/types%.lua$") and "Open its lua/ folder in your editor for completion."
    or "After /reload it replaces the bundled one. Delete it to go back."
  return ("Wrote %s\n%s"):format(target, effect)
end

return copy
