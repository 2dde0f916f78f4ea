-- Where commands run: in the workspace, or while that is gone, in the nearest folder above it.

local native = require("native")
local paths = require("runtime.paths")

local command_folder = {}

---@return string
local function nearest()
  local folder = paths.known.workspace
  while folder ~= "/" and (native.stat(folder) or {}).kind ~= "folder" do
    folder = folder:match("^(.+)/") or "/"
  end
  return folder
end

---@param folder string
---@param command string
---@return string
local function from(folder, command)
  return ("cd '%s'\n%s"):format(folder:gsub("'", [['\'']]), command)
end

---The lines that the rules must allow. Elsewhere a relative path names another file, so the move is spelled out.
---The plain line stays, because the workspace may be back by the time that it runs.
---@param command string
---@return string[]
function command_folder.lines_to_judge(command)
  local folder = nearest()
  return { command, folder ~= paths.known.workspace and from(folder, command) or nil }
end

---@param call? moonlet.Call if it was judged, then for which folder matters
---@return string? folder
---@return string? why
function command_folder.choose(call)
  local folder, workspace = nearest(), paths.known.workspace
  local lines = call and call.access and call.access.commands
  if folder == workspace then
    -- A workspace that was made anew is not the folder that we stand in, which `io.open` and `os.execute` go by.
    if native.owns_process then
      pcall(native.change_dir, workspace)
    end
  elseif lines and not (lines[1] and lines[2] == from(folder, lines[1])) then
    local why = "The command did not run: it was allowed for the workspace %s, which no longer exists."
    return nil, (why .. " A new bash call would run in %s."):format(workspace, folder)
  end
  return folder
end

---What a command's result has to say of this, if anything.
---@param ran_in string
---@return string?
function command_folder.note(ran_in)
  local workspace, folder = paths.known.workspace, nearest()
  if ran_in ~= workspace then
    local state = folder == workspace and "did not exist" or "no longer exists"
    return ("The workspace %s %s, so the command was started in %s."):format(workspace, state, ran_in)
  elseif folder ~= workspace then
    return ("The workspace %s no longer exists, so further commands start in %s."):format(workspace, folder)
  end
end

return command_folder
