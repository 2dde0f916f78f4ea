-- The places that are treated apart: the workspace, files that hold keys, and files that grant power.

local around = require("project.around")

local fs, glob, paths = moonlet.fs, moonlet.text.glob, moonlet.paths

local KEY_FILES =
  "{.env,.env.*,.netrc,.npmrc,.pgpass,.pypirc,.git-credentials,id_rsa,id_dsa,id_ecdsa,id_ed25519,*.pem,*.key,*.p12,*.pfx}"
local KEY_FOLDERS = "{.ssh,.aws,.gnupg,.kube}"
local SAMPLES = ".env.{example,sample,template,dist}"
local POWERFUL = { ".git", ".moonlet", ".mcp.json", ".claude", ".kuncode" }

local places = { KEY_FILES = KEY_FILES }

---@param path string
---@param folder string
---@return boolean
function places.is_within(path, folder)
  return path == folder or folder == "/" or path:sub(1, #folder + 1) == folder .. "/"
end

---@param path string
---@param folders? string[] real paths
---@return string? first of them that it is in
function places.holder(path, folders)
  for _, folder in ipairs(folders or {}) do
    if places.is_within(path, folder) then
      return folder
    end
  end
end

---@param path string
---@param folders string[]
---@return boolean
local function is_within_any(path, folders)
  for _, folder in ipairs(folders) do
    -- The workspace's path is real already, and a link that is put in its place must not widen it.
    if places.is_within(path, folder == paths.workspace and folder or fs.resolve(folder)) then
      return true
    end
  end
  return false
end

---The workspace, and the folders that the user added to it.
---@return string[]
function places.workspace()
  return { paths.workspace, table.unpack((moonlet.settings.permissions or {}).additionalDirectories or {}) }
end

---@param path string
---@return boolean
function places.is_in_workspace(path)
  return is_within_any(path, places.workspace())
end

---@param path string
---@return boolean
function places.is_readable(path)
  if path:find("^bundled:") or places.is_in_workspace(path) then
    return true
  end
  local event = { folders = { paths.outputs } }
  moonlet.call("safety.readable", event)
  return is_within_any(path, event.folders)
end

---@param path string
---@return boolean
function places.is_note(path)
  return is_within_any(path, { paths.state .. "/notes" })
end

---What the workspace itself is in says nothing about a file.
---@param path string
---@return string
local function own_part(path)
  return places.is_within(path, paths.workspace) and path:sub(#paths.workspace + 1) or path
end

---@param path string
---@return string? name the part of the path that marks it as holding keys
function places.key_name(path)
  for name, rest in own_part(path):lower():gmatch("([^/]+)(/?)") do
    -- A folder called .env is a Python environment.
    local is_key = rest == "" and glob(KEY_FILES, name) and not glob(SAMPLES, name)
    if is_key or glob(KEY_FOLDERS, name) then
      return name
    end
  end
end

---@return string[] paths of the files in which moonlet's own keys may be stored
function places.own_key_files()
  local list = {}
  local function add(config, state)
    for _, path in ipairs({ config .. "/config.json", config .. "/.env", state .. "/secrets.json" }) do
      table.insert(list, fs.resolve(path))
    end
  end
  add(paths.config, paths.state)
  if not paths.home then
    -- A hermetic agent has no use for the user's, but its commands must not get at them either.
    add(
      (os.getenv("XDG_CONFIG_HOME") or "~/.config") .. "/moonlet",
      (os.getenv("XDG_STATE_HOME") or "~/.local/state") .. "/moonlet"
    )
  end
  return list
end

---For a verdict's `hidden`.
---@param base string the glob of a folder
---@return string[]
function places.key_globs(base)
  return { base .. "/**/" .. KEY_FILES, "!" .. base .. "/**/" .. SAMPLES, base .. "/**/" .. KEY_FOLDERS }
end

---@return string[] lines for a file of git's attributes, with which it takes key files for binary
function places.key_attributes()
  local lines = {}
  for name in KEY_FILES:gmatch("[^{},]+") do
    lines[#lines + 1] = name .. " -diff"
  end
  for name in KEY_FOLDERS:gmatch("[^{},]+") do
    lines[#lines + 1] = ("**/%s/** -diff"):format(name)
  end
  for ending in SAMPLES:match("{(.*)}"):gmatch("[^,]+") do
    lines[#lines + 1] = (".env.%s !diff"):format(ending)
  end
  return lines
end

---@param path string
---@return string? name the part of the path that marks it as granting power
function places.power_name(path)
  local own = own_part(path):lower() .. "/"
  -- What is changed in a copy is changed in the original later.
  local original, project = around.in_original(path), around.original().project
  for _, name in ipairs(POWERFUL) do
    -- Each of them may be a link to somewhere else.
    local is_target = not places.is_within(around.original().workspace, project .. "/" .. name)
      and places.is_within(original, fs.resolve(project .. "/" .. name))
    if is_target or own:find("/" .. name .. "/", 1, true) then
      return name
    end
  end
  -- So may a single file of settings, as into a repository of dotfiles.
  for _, file in ipairs({
    { path = project .. "/.moonlet/config.json" },
    table.unpack(around.other_settings()),
  }) do
    if fs.resolve(file.path) == original then
      return file.path:match("([^/]+)/[^/]+$")
    end
  end
  local is_ours = is_within_any(original, { paths.config, paths.state })
    and not is_within_any(around.original().workspace, { paths.config, paths.state })
  return is_ours and "moonlet" or nil
end

---@param path string
---@return string
function places.shown(path)
  return path == paths.workspace and "."
    or places.is_within(path, paths.workspace) and own_part(path):gsub("^/", "")
    or path
end

return places
