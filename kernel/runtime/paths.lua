-- Where things are: the workspace, its project, and the user's own folders.

local native = require("native")

local MAX_FOLDER_NAME = 60

local paths = {}

---This very table is `moonlet.paths`.
---@type moonlet.Paths
---@diagnostic disable-next-line: missing-fields
local known = {}
paths.known = known

---Stands in for all of the user's folders, if there is one.
---@type string?
local own_folder

---@param variable string
---@param fallback string below the home folder
---@return string?
local function user_folder(variable, fallback)
  local base = os.getenv(variable)
  if not (base and base:find("^/")) then
    base = known.home and known.home .. fallback
  end
  return base and native.resolve("/", base .. "/moonlet")
end

---Finds the repository, and the nearest folder within it that has a `.moonlet`.
---@param workspace string
---@return string? repo
---@return string project
local function enclosing(workspace)
  ---@type string?, string?
  local folder, project = workspace, nil
  -- A repository of dotfiles would make the user's own folders a part of every project below it.
  local home = own_folder and native.home() and native.resolve("/", "~")
  while folder and folder ~= "" and (folder ~= home or folder == workspace) do
    if not project and native.stat(folder .. "/.moonlet") then
      project = folder
    end
    if native.stat(folder .. "/.git") then
      return folder, project or workspace
    end
    folder = folder:match("^(.*)/")
  end
  return nil, workspace
end

---A tree at `STATE/KIND/GROUP/NAME` stands in for the one that its group's `.origin` file names, and has that
---one's settings and trust. The file is beside the tree, where nothing that works in the tree can change it.
---@param workspace string
---@return moonlet.StandIn?
local function stand_in_around(workspace)
  local state = known.state .. "/"
  local group, name = workspace:sub(#state + 1):match("^([^/]+/[^/]+)/([^/]+)")
  local text = group and workspace:sub(1, #state) == state and native.read(state .. group .. "/.origin")
  local origin = text and native.json_decode(text)
  if type(origin) ~= "table" or type(origin.root) ~= "string" then
    return nil
  end
  -- That is how a path that is not UTF-8 is stored.
  origin.root = origin.root:find("^base64:") and native.from_base64(origin.root:match(":(.*)")) or origin.root
  local root = ("%s%s/%s"):format(state, group, name)
  local original = origin.root .. workspace:sub(#root + 1)
  local repo, project = enclosing(original)
  return {
    root = root,
    original_root = origin.root,
    original = { workspace = original, repo = repo, project = project },
    trust = origin.trust,
  }
end

---Makes `folder` the workspace.
---@param folder string
---@return true?, string?
function paths.enter(folder)
  ---@type string?, string?
  local base, why = known.workspace, nil
  if not base then
    base, why = native.current_dir()
    known.started_in = base
  end
  if not base and not folder:find("^[/~]") then
    return nil, ("can't find the current folder: %s; name one with --dir"):format(why)
  end
  local workspace = native.resolve(base or "/", folder)
  if (native.stat(workspace) or {}).kind ~= "folder" then
    return nil, ("%s is not a folder, so it can't be the workspace"):format(workspace)
  end

  local home = not own_folder and native.home()
  known.home = home and native.resolve("/", home) or nil
  local config = own_folder and own_folder .. "/config" or user_folder("XDG_CONFIG_HOME", "/.config")
  local state = own_folder and own_folder .. "/state" or user_folder("XDG_STATE_HOME", "/.local/state")
  if not (config and state) then
    return nil, "can't find your home folder; set HOME, or XDG_CONFIG_HOME and XDG_STATE_HOME"
  end
  -- The name is for people; the hash keeps apart folders that share it.
  local name = workspace:gsub("[^%w]+", "-"):sub(-MAX_FOLDER_NAME):gsub("^%-", "")
  known.workspace, known.config, known.state = workspace, config, state
  known.sessions = ("%s/sessions/%s-%s"):format(state, name, native.hash(workspace):sub(1, 8))
  known.outputs = known.outputs or state .. "/outputs"
  known.repo, known.project = enclosing(workspace)
  known._stand_in = stand_in_around(workspace)
  local stand_in = known._stand_in
  if stand_in then
    known.project = stand_in.root .. stand_in.original.project:sub(#stand_in.original_root + 1)
    known.repo = #(known.repo or "") >= #stand_in.root and known.repo or nil
  end
  if native.owns_process then
    native.change_dir(workspace)
  end
  return true
end

---@return string folder whose `.moonlet` and trust count
function paths.original_project()
  return (known._stand_in and known._stand_in.original or known).project
end

---@type string?
local temporary

---@return string path which is removed at the end
local function temporary_folder()
  temporary = temporary
    or native.resolve("/", (os.getenv("TMPDIR") or "/tmp") .. "/moonlet-" .. native.random(8))
  return temporary
end

---For a run that is to store nothing. The model may read these, so they lie beside its settings and not above them.
function paths.use_temporary_outputs()
  known.outputs = temporary_folder() .. (own_folder and "/outputs" or "")
end

---Leaves the user's folders alone from now on. Call this before `enter`.
---@return true?, string?
function paths.leave_users_folders()
  own_folder = temporary_folder()
  return native.mkdir(own_folder, true)
end

---For when no task will run again. A child that outlived the folder could make it anew, so they end first.
function paths.remove_temporary_outputs()
  if temporary then
    native.end_children()
    native.remove(temporary, true)
  end
end

---The real, absolute form of a path, as tools and rules see it.
---@param path string
---@return string
function paths.resolve(path)
  local workspace = known.workspace or "/"
  local first = path:match("^bundled:[^/]*")
  -- A real file of that name wins, or a repo could pass its links off as part of the bundle.
  if first and not path:find("..", 1, true) and not native.stat_link(workspace .. "/" .. first) then
    return path
  end
  return native.resolve(workspace, path)
end

return paths
