-- How the workspace differs from what it was before the last run or the session, by undo's checkpoints.

local files = require("panel.files")
local undo = require("undo.api")

local fs = moonlet.fs

---@param difference undo.Difference
---@return panel.Base?
local function base_of(difference)
  local before = difference.before
  local function read(limit)
    local stat = difference.backup and fs.stat(difference.backup)
    if stat and stat.size > limit then
      return nil
    end
    local content = before.target or stat and fs.read(difference.backup)
    local is_sound = content and (before.target or moonlet.hash(content) == before.hash)
    return is_sound and content or error("its backup is missing or damaged", 0)
  end
  local id = before.hash or before.target
  return id and { kind = before.kind, mode = before.mode, id = id, read = read }
end

---@param agent moonlet.Agent
---@param scope string "run" or "session"
---@param limit integer
---@return panel.Listing
return function(agent, scope, limit)
  local standing = undo.changes(agent, scope, limit)
  local all, deleted, added = {}, {}, {}
  for index, difference in ipairs(standing.differences) do
    local path, base, now = difference.path, base_of(difference), difference.now
    local is_gone = now.kind == "none" or now.kind == "folder"
    all[index] = {
      path = files.inside(path) or path,
      status = not base and "added" or is_gone and "deleted" or "modified",
      base = base,
      shared = difference.is_shared or nil,
    }
    if base and is_gone then
      deleted[base.id] = deleted[base.id] or {}
      table.insert(deleted[base.id], all[index])
    elseif not base and now.hash and now.hash ~= moonlet.hash("") then
      table.insert(added, { change = all[index], hash = now.hash })
    end
  end

  -- A new file with the very content of a deleted one is that file.
  local is_renamed = {}
  for _, new in ipairs(added) do
    local change, old = new.change, table.remove(deleted[new.hash] or {}, 1)
    if old then
      change.status, change.from, change.base = "renamed", old.path, old.base
      change.shared, is_renamed[old] = change.shared or old.shared, true
    end
  end
  local changes = require("std.lists").filter(all, function(change)
    return not is_renamed[change]
  end)
  local prompt = scope == "run" and standing.prompt or nil
  return { changes = changes, omitted = standing.omitted, prompt = prompt, notes = standing.notes }
end
