-- /undo, /redo and /diff.

local lists = require("std.lists")
local restore = require("undo.restore")
local secrets = require("secrets.api")
local states = require("undo.states")
local store = require("undo.store")

local MAX_DIFF_BYTES = 1024 * 1024

local commands = {}

---@param text string
---@return moonlet.Result
local function usage(text)
  return { text = "usage: " .. text, is_error = true, kind = "usage" }
end

---@param is_redo boolean
---@return undo.Record? record
---@return string? problem
local function next_record(is_redo)
  local records, problem = require("undo.records").list()
  local top = #records
  while records[top] and records[top].status == "undone" do
    top = top - 1
  end
  local record = records[top]
  if record and record.pending then
    return nil, restore.title(record) .. " is still under way in this workspace; stop it or wait for it"
  elseif is_redo and not (record and record.status == "partial") then
    return records[top + 1]
  end
  return record, not record and problem or nil
end

---@param direction "undo"|"redo"
---@return fun(text: string, agent: moonlet.Agent): any, string?
local function mover(direction)
  return function(text, agent)
    if text ~= "" and text ~= "skip" then
      return usage(("/%s [skip]"):format(direction))
    end
    local record, problem = next_record(direction == "redo")
    if not record then
      return not problem and restore.with_limits(("Nothing to %s."):format(direction)) or nil, problem
    elseif text == "skip" then
      record.status = direction == "undo" and "undone" or "done"
      local saved, why = store.save(record)
      return saved and ("Passed over %s; no file was changed."):format(restore.title(record)), why
    end
    local result = restore.run(record, direction, agent)
    result.text = restore.with_limits(result.text)
    return result
  end
end

commands.undo, commands.redo = mover("undo"), mover("redo")

---@param state undo.State
---@param content? string
---@return string?
local function text_of(state, content)
  if state.kind == "file" then
    return content
  end
  return state.target and ("link to %s\n"):format(state.target) or ""
end

---@param record undo.Record
---@param change undo.Change
---@return string
local function describe(record, change)
  local name, before = states.name(change.path), change.before
  local now, content = states.read(change.path)
  local old, new = text_of(before, before.hash and store.fetch(record, before.hash)), text_of(now, content)
  local lines = {
    "--- " .. (before.kind == "none" and "/dev/null" or "a/" .. name),
    "+++ " .. (now.kind == "none" and "/dev/null" or "b/" .. name),
  }
  if not states.same(now, change.after) then
    table.insert(lines, 1, name .. " has changed since the run; this shows it as it is now.")
  end
  if before.mode and now.mode and before.mode ~= now.mode then
    table.insert(lines, 1, ("old mode %o\nnew mode %o"):format(before.mode, now.mode))
  end
  if not (old and new) or now.kind == "opaque" then
    lines[#lines + 1] = old and "It is too large to show." or "Its backup is missing or damaged."
  elseif old:find("\0", 1, true) or new:find("\0", 1, true) then
    lines[#lines + 1] = ("Binary file: %d bytes before, %d now."):format(#old, #new)
  else
    secrets.learn_file(change.path, old)
    secrets.learn_file(change.path, new)
    -- A secret that spans lines could not be told once each has a sign before it.
    lines[#lines + 1] =
      moonlet.text.diff(moonlet.text.masked(old), moonlet.text.masked(new)):match("^(.+)\n$")
  end
  return table.concat(lines, "\n")
end

---@param text string
---@return any, string?
function commands.diff(text)
  if text ~= "" then
    return usage("/diff")
  end
  local record, problem = next_record(false)
  if not record then
    return not problem and restore.with_limits("No run has changes to show.") or nil, problem
  end
  local parts, bytes = { ("Changes of %s:"):format(restore.title(record)) }, 0
  for _, change in ipairs(record.changes) do
    local kinds = change.before.kind .. " " .. change.after.kind
    if kinds ~= "none folder" and kinds ~= "folder none" then
      local part = bytes <= MAX_DIFF_BYTES and describe(record, change) or ""
      bytes = bytes + #part
      parts[#parts + 1] = bytes <= MAX_DIFF_BYTES and part
        or states.name(change.path) .. ": not shown, as the diff is over 1 MiB"
    end
  end
  lists.extend(parts, record.gaps)
  return restore.with_limits(table.concat(parts, "\n"))
end

return commands
