-- Where /undo and /redo put the files that they take away.
--
-- A file that a run has made may be the only copy of something that it moved in, and nothing can tell. So none is ever
-- deleted. They stay as ordinary files, outside the checkpoints, and nothing prunes them.

local states = require("undo.states")

local fs = moonlet.fs

local FOLDERS = { undo = "undone", redo = "redone" }

local kept = {}

---@return string
local function base()
  return moonlet.paths.state .. "/kept"
end

---@param record { id: string }
---@param direction "undo"|"redo"
---@return string
function kept.folder(record, direction)
  local project = moonlet.text.clip(moonlet.paths.workspace:match("[^/]*$"), 100)
  return ("%s/%s-%s/%s"):format(base(), project, record.id:match("^0*(.*)"), FOLDERS[direction])
end

---@param record { id: string }
---@param direction "undo"|"redo" what takes it away
---@param path string
---@return string
function kept.path(record, direction, path)
  local name = states.name(path)
  return ("%s/%s"):format(
    kept.folder(record, direction),
    name:find("^/") and "outside-the-workspace" .. name or name
  )
end

---Puts a file or a link into the folder.
---@param path string
---@param state undo.State what it holds
---@param place string from `kept.path`
---@param is_copied? boolean the file is to stay where it is too
---@return true?, string?
function kept.put(path, state, place, is_copied)
  local there = states.read(fs.resolve(states.parent(place)) .. place:match("/[^/]*$"))
  if there.kind ~= "none" and not states.same(there, state) then
    return nil, ("it was left as it is, because %s is in the way"):format(place)
  end
  local is_done, why = fs.mkdir(states.parent(place), { private = true })
  if not is_done or there.kind == "none" and not is_copied and os.rename(path, place) then
    return is_done, why
  elseif there.kind == "none" and state.target then
    is_done, why = fs.link(place, state.target)
  elseif there.kind == "none" then
    is_done, why = fs.copy(path, place, { mode = state.mode })
  end
  if not is_done or is_copied then
    return is_done, why
  end
  return fs.remove(path)
end

---Removes what is back in its place, and the folders that this leaves empty.
---@param place string
function kept.discard(place)
  while place ~= base() and fs.remove(place) do
    place = states.parent(place)
  end
end

return kept
