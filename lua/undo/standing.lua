-- The changes of a session's runs that still stand, for a front end that shows them file by file.

local lines = require("undo.lines")
local lists = require("std.lists")
local pace = require("undo.pace")
local records = require("undo.records")
local restore = require("undo.restore")
local states = require("undo.states")
local store = require("undo.store")

---@class undo.Difference
---@field path string
---@field before undo.State
---@field now undo.State
---@field backup? string where the content of `before` is
---@field is_shared boolean some of it may be someone else's work

---@class undo.Standing
---@field differences undo.Difference[] in path order
---@field omitted integer how many more files the runs changed
---@field prompt? string of the last run
---@field notes string[] sentences that say what the list lacks

local UNDER_WAY = "A run is under way. Its changes appear here when it ends."

---@param state undo.State
---@return boolean
local function holds_nothing(state)
  return state.kind == "none" or state.kind == "folder"
end

---@param runs undo.Record[] oldest first
---@param limit integer
---@return undo.Difference[]
---@return integer omitted
local function compare(runs, limit)
  local paths, changes = store.join(runs)
  local differences, omitted = {}, 0
  for _, path in ipairs(paths) do
    local change = assert(lines.decode(changes[path]))
    local before, is_full = change.before, #differences == limit
    local now = is_full and change.after or states.read(path)
    local differs = not (states.same(before, now) or holds_nothing(before) and holds_nothing(now))
    if differs and is_full then
      omitted = omitted + 1
    elseif differs then
      table.insert(differences, {
        path = path,
        before = before,
        now = now,
        backup = before.hash and store.backup(runs[change.number], before),
        is_shared = change.is_unsure or not states.same(now, change.after),
      })
    end
    pace()
  end
  return differences, omitted
end

---@param agent moonlet.Agent
---@param scope string "run" or "session"
---@param limit integer
---@return undo.Standing
return function(agent, scope, limit)
  local _ <close> = store.ids()[1] and store.lock()
  local list, problem = records.list()
  local runs = records.standing(list, agent)
  local last, notes = runs[#runs], { problem }
  runs = scope == "run" and { last } or runs
  if last and last.pending then
    runs[#runs], notes[#notes + 1] = nil, UNDER_WAY
  end
  for _, run in ipairs(runs) do
    lists.extend(notes, lists.without(run.gaps, notes))
  end
  notes[#notes + 1] = restore.limits_beyond(table.concat(notes))
  local differences, omitted = compare(runs, limit)
  return { differences = differences, omitted = omitted, prompt = last and last.prompt, notes = notes }
end
