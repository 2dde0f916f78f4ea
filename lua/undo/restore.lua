-- Putting a run's files back as they were before it, or after it, and keeping what that takes away.

local activity = require("undo.activity")
local announce = require("undo.announce")
local kept = require("undo.kept")
local lines = require("undo.lines")
local lists = require("std.lists")
local pace = require("undo.pace")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

local OWNER_WRITES = tonumber("200", 8)
local OPPOSITE = { undo = "redo", redo = "undo" }
local NO_REPO =
  "Outside a git repository only the file tools' changes are covered, not those of shell commands."

local restore = {}

---One file's way from one state to the other.
---@class undo.Move
---@field path string
---@field from undo.State
---@field to undo.State
---@field aside string where what it holds now is to be kept
---@field earlier string where the opposite move has kept what it is to hold
---@field backup? string

---@param record undo.Record
---@param direction "undo"|"redo"
---@param change undo.Change
---@return undo.Move
local function move_of(record, direction, change)
  local from, to = change.before, change.after
  if direction == "undo" then
    from, to = to, from
  end
  return {
    path = change.path,
    from = from,
    to = to,
    aside = kept.path(record, direction, change.path),
    earlier = kept.path(record, OPPOSITE[direction], change.path),
    backup = to.hash and store.backup(record, to),
  }
end

---@param move undo.Move
---@return string? path of a sound copy of the content that it is to have
local function source_of(move)
  return lists.find({ move.earlier, move.backup }, function(path)
    return fs.hash(path) == move.to.hash
  end)
end

---Makes way for the new state, if the path still holds the old one.
---@param move undo.Move
---@return boolean? is_due
---@return string? problem
local function clear(move)
  local path, to = move.path, move.to
  local current, stat = states.read(path)
  -- An earlier attempt may have been stopped after it made way.
  local is_cleared = current.kind == "none"
    and (move.from.kind == "folder" or fs.stat(move.aside, { follow = false }))
  if states.same(current, to) then
    return false
  elseif not (states.same(current, move.from) or is_cleared) then
    local source = to.hash and source_of(move)
    return nil,
      "conflict: it has changed since, and was left as it is"
        .. (source and "; the other version is " .. source or "")
  elseif to.hash and not source_of(move) then
    return nil, "its backup is missing or damaged, so it was left as it is"
  elseif not stat then
    return true
  elseif current.kind ~= "folder" then
    -- Writing over a file keeps its owner and its hard links. But a link that is new leads to some other file.
    local is_newly_linked = stat.links > 1 and to.inode and to.inode ~= stat.inode
    local is_overwritten = current.hash
      and to.hash
      and current.mode & OWNER_WRITES ~= 0
      and not is_newly_linked
    return kept.put(path, current, move.aside, is_overwritten or false)
  elseif to.kind == "none" and (fs.list(path) or {})[1] then
    return false
  end
  return fs.remove(path)
end

---Nothing waits between making way and writing, or a change in between could be lost.
---@param move undo.Move
---@return boolean? is_done
---@return string? problem
local function replace(move)
  local path, state = move.path, move.to
  local is_due, problem = clear(move)
  if not is_due then
    return is_due, problem
  elseif states.is_diverted(path) then
    return nil, "conflict: a folder above it is now a link"
  elseif state.kind == "folder" then
    return fs.mkdir(path)
  end
  local source, is_done, why = state.hash and source_of(move), nil, nil
  if state.target then
    is_done, why = fs.link(path, state.target)
  elseif source then
    is_done, why = fs.copy(source, path, { mode = state.mode })
  end
  local spare = fs.stat(move.earlier, { follow = false })
  if is_done and (source == move.earlier or spare and state.target and spare.target == state.target) then
    kept.discard(move.earlier)
  end
  return is_done, why
end

---@param move undo.Move
---@return boolean? is_done false if there was nothing to do
---@return string? problem
function restore.move(move)
  return (move.to.kind == "none" and clear or replace)(move)
end

---@class undo.Report
---@field restored undo.Few
---@field problems undo.Few
---@field unsure undo.Few
---@field filled undo.Few folders that stay, since something else is in them

---@param record undo.Record
---@param direction "undo"|"redo"
---@param changes string[] encoded, in path order
---@param step undo.Step
---@return undo.Report
local function apply(record, direction, changes, step)
  ---@type undo.Report
  local report =
    { restored = { count = 0 }, problems = { count = 0 }, unsure = { count = 0 }, filled = { count = 0 } }
  local removed = {}
  -- What is in a folder goes before the folder does, and comes after it.
  for index = #changes, 1, -1 do
    local change = lines.decode(changes[index]) --[[@as undo.Change]]
    local move = move_of(record, direction, change)
    if move.to.kind == "none" and not change.is_unsure then
      local is_done, why = clear(move)
      removed[index] = why or is_done or false
    end
    pace()
  end
  for index, text in ipairs(changes) do
    local change = lines.decode(text) --[[@as undo.Change]]
    local move, name = move_of(record, direction, change), states.name(change.path)
    local outcome = removed[index]
    if change.is_unsure then
      local is_left = direction == "undo" and not states.same(states.read(move.path), move.to)
      if is_left and not states.is_of_folder(change) then
        states.add(report.unsure, name)
      end
    elseif outcome == nil then
      local is_done, why = replace(move)
      outcome = why or is_done
    end
    if type(outcome) == "string" then
      states.add(report.problems, ("%s: %s"):format(name, outcome))
    elseif outcome and not states.is_of_folder(change) then
      activity.add_change(step, move.path)
      states.add(report.restored, name)
    elseif
      move.to.kind == "none"
      and move.from.kind == "folder"
      and not change.is_unsure
      and fs.stat(move.path)
    then
      states.add(report.filled, name)
    end
    pace()
  end
  return report
end

---@param record undo.Record
---@return string
function restore.title(record)
  return record.prompt ~= "" and ('the run "%s"'):format(record.prompt) or "a run"
end

---@param text string
---@return string? sentence what is not covered here, unless the text says so already
function restore.limits_beyond(text)
  return not (moonlet.paths.repo or text:find("file tools", 1, true)) and NO_REPO or nil
end

---@param text string
---@return string
function restore.with_limits(text)
  return table.concat({ text, restore.limits_beyond(text) }, "\n")
end

---@param record undo.Record
---@param direction "undo"|"redo"
---@param agent moonlet.Agent
---@param report undo.Report
---@return string[] lines
local function tell(record, direction, agent, report)
  local told = { ("No file of %s was restored."):format(restore.title(record)) }
  if report.restored[1] then
    local verb = direction == "undo" and "Undid" or "Redid"
    local what = ("the changes of %s to: %s"):format(restore.title(record), states.join(report.restored))
    local news = ("The user %s %s"):format(verb:lower(), what)
    told[1] = verb .. " " .. what
    announce.post(record.session, news)
    if agent.id ~= record.session and agent:prompt() then
      announce.post(agent.id, news)
    end
  end
  if fs.stat(kept.folder(record, direction)) then
    table.insert(told, "What that removed or replaced is kept in " .. kept.folder(record, direction))
  end
  if report.filled[1] then
    table.insert(told, "These folders stay, since other files are in them: " .. states.join(report.filled))
  end
  told[#told + 1] = report.problems[1] and states.join(report.problems, "\n")
  if report.unsure[1] then
    table.insert(
      told,
      "Left as they are, since the change may be someone else's: " .. states.join(report.unsure)
    )
    table.insert(told, "/undo PATH takes one of those back all the same.")
  end
  return told
end

---@param changes string[] encoded
---@return boolean
local function are_all_undone(changes)
  return not lists.find(changes, function(text)
    local change = lines.decode(text) --[[@as undo.Change]]
    pace()
    return not (
      change.is_unsure
      or states.is_of_folder(change)
      or states.same(states.read(change.path), change.before)
    )
  end)
end

---Restores all that it can, and tells the model. For one who holds the lock. Raises if the checkpoint is damaged.
---@param record undo.Record
---@param direction "undo"|"redo"
---@param agent moonlet.Agent
---@param only? string[] these of its changes, and not all
---@return moonlet.Result
function restore.run(record, direction, agent, only)
  local changes = only or store.changes(record)
  record.status, record.is_superseded = "partial", nil
  local saved, why = store.save(record)
  if not saved then
    return { text = "nothing was changed: " .. why, is_error = true }
  end
  -- A run of another session must not take this for its own work.
  local step, lock = activity.begin(direction, {}, moonlet.paths.repo or moonlet.paths.workspace)
  local _ <close> = lock
  step.changed = {}
  local report = apply(record, direction, changes, step)
  activity.finish(step)

  local has_failed = report.problems[1] and true
  record.has_unused_backups = record.has_unused_backups or report.unsure[1] and true
  if not has_failed and (not only or are_all_undone(store.changes(record))) then
    record.status = direction == "undo" and "undone" or "done"
  end
  local told = tell(record, direction, agent, report)
  local _, unsaved = store.save(record)
  told[#told + 1] = unsaved
  lists.extend(told, not only and record.gaps or nil)
  if has_failed and not only then
    table.insert(told, ("/%s tries the rest again; /%s skip passes over it."):format(direction, direction))
  end
  return { text = table.concat(told, "\n"), is_error = has_failed or unsaved and true }
end

return restore
