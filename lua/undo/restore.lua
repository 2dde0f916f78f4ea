-- Putting a run's files back as they were before it, or after it.

local lists = require("std.lists")
local announce = require("undo.announce")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

local MAX_NAMES = 20
local OWNER_WRITES = tonumber("200", 8)
local NO_REPO =
  "Outside a git repository only the file tools' changes are covered, not those of shell commands."

local restore = {}

---@param names string[]
---@return string
local function list(names)
  local more = #names > MAX_NAMES and (" and %d more"):format(#names - MAX_NAMES) or ""
  return table.concat(names, ", ", 1, math.min(#names, MAX_NAMES)) .. more
end

---Makes way for `to`, if the path still holds `from` and nothing would be lost.
---@param record undo.Record
---@param path string
---@param from undo.State
---@param to undo.State
---@return boolean? is_due
---@return string? problem
local function clear(record, path, from, to)
  local current, content = states.read(path)
  if states.same(current, to) then
    return false
  elseif not states.same(current, from) then
    local copy = to.hash and ("; the other version is %s"):format(store.path(record, to.hash)) or ""
    return nil, "conflict: it has changed since, and was left as it is" .. copy
  elseif to.hash and not store.fetch(record, to.hash) then
    return nil, "its backup is missing or damaged, so it was left as it is"
  end
  local is_kept, why = true, nil
  if content then
    is_kept, why = store.keep(record, content) --[[@as any]]
  end
  -- Writing over a file keeps its owner and its hard links.
  local can_overwrite = content and to.kind == "file" and current.mode & OWNER_WRITES ~= 0
  if not is_kept or can_overwrite or current.kind == "none" then
    return is_kept, why
  elseif current.kind == "folder" and to.kind == "none" and (fs.list(path) or {})[1] then
    return false
  end
  return fs.remove(path)
end

---@param record undo.Record
---@param path string
---@param state undo.State
---@return true?, string?
local function create(record, path, state)
  if state.kind == "none" then
    return true
  elseif states.is_diverted(path) then
    return nil, "conflict: a folder above it is now a link"
  elseif state.kind == "folder" then
    return fs.mkdir(path)
  elseif state.kind == "link" then
    return fs.link(path, state.target)
  end
  return fs.write(path, assert(store.fetch(record, state.hash)), { mode = state.mode })
end

---@param record undo.Record
---@param is_undo boolean
---@return string[] restored names
---@return string[] problems
local function apply(record, is_undo)
  local due, restored, problems = {}, {}, {}
  local function fail(change, why)
    problems[#problems + 1] = why and ("%s: %s"):format(states.name(change.path), why)
  end
  -- What is in a folder goes before the folder does, and comes after it.
  for index = #record.changes, 1, -1 do
    local change = record.changes[index]
    local from, to = change.before, change.after
    if is_undo then
      from, to = to, from
    end
    if to.kind ~= "unknown" then
      local is_due, why = clear(record, change.path, from, to)
      due[index] = is_due and to
      fail(change, why)
    end
  end
  for index, change in ipairs(record.changes) do
    if due[index] then
      local created, why = create(record, change.path, due[index])
      local is_folder = change.before.kind == "folder" or change.after.kind == "folder"
      restored[#restored + 1] = created and not is_folder and states.name(change.path) or nil
      fail(change, why)
    end
  end
  return restored, problems
end

---@param record undo.Record
---@return string
function restore.title(record)
  return record.prompt ~= "" and ('the run "%s"'):format(record.prompt) or "a run"
end

---@param text string
---@return string
function restore.with_limits(text)
  local has_said = text:find("file tools", 1, true)
  return (moonlet.paths.repo or has_said) and text or text .. "\n" .. NO_REPO
end

---Restores all that it can, and tells the model.
---@param record undo.Record
---@param direction "undo"|"redo"
---@param agent moonlet.Agent
---@return moonlet.Result
function restore.run(record, direction, agent)
  record.status = "partial"
  local saved, why = store.save(record)
  if not saved then
    return { text = "nothing was changed: " .. why, is_error = true }
  end
  local restored, problems = apply(record, direction == "undo")
  if not problems[1] then
    record.status = direction == "undo" and "undone" or "done"
  end
  problems[#problems + 1] = select(2, store.save(record))

  local verb = direction == "undo" and "Undid" or "Redid"
  local what = ("the changes of %s to: %s"):format(restore.title(record), list(restored))
  local lines =
    { restored[1] and verb .. " " .. what or ("No file of %s was restored."):format(restore.title(record)) }
  if restored[1] then
    local text = ("The user %s %s"):format(verb:lower(), what)
    announce.post(record.session, text)
    if agent.id ~= record.session and agent:prompt() then
      announce.post(agent.id, text)
    end
  end
  lists.extend(lines, problems)
  lists.extend(lines, record.gaps)
  if problems[1] then
    lines[#lines + 1] = ("/%s tries the rest again; /%s skip passes over it."):format(direction, direction)
  end
  return { text = table.concat(lines, "\n"), is_error = problems[1] and true }
end

return restore
