-- What runs have changed, as a diff against the files as they are now.

local encoding = require("std.encoding")
local lines = require("undo.lines")
local pace = require("undo.pace")
local secrets = require("secrets.api")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

local MAX_DIFF_BYTES = 1024 * 1024
---Both versions are compared in memory.
local MAX_FILE_BYTES = 4 * 1024 * 1024

---@param state undo.State
---@param path? string where its content is
---@return string? text
---@return string? why
local function text_of(state, path)
  if state.kind == "opaque" or path and (fs.stat(path) or { size = 0 }).size > MAX_FILE_BYTES then
    return nil, "It is too large to show."
  elseif not path then
    return state.target and ("link to %s\n"):format(state.target) or ""
  end
  local text = fs.read(path)
  return text and moonlet.hash(text) == state.hash and text or nil, "Its backup is missing or damaged."
end

---@param record undo.Record
---@param change undo.Change
---@return string? text nil if the file is as it was
local function describe(record, change)
  local name, before, now = states.name(change.path), change.before, states.read(change.path)
  if states.same(before, now) then
    return nil
  end
  local told = {
    "--- " .. (before.kind == "none" and "/dev/null" or "a/" .. name),
    "+++ " .. (now.kind == "none" and "/dev/null" or "b/" .. name),
  }
  if not states.same(now, change.after) then
    table.insert(told, 1, name .. " has changed since the run; this shows it as it is now.")
  elseif change.is_unsure then
    table.insert(told, 1, ("The change to %s may be someone else's."):format(name))
  end
  if before.mode and now.mode and before.mode ~= now.mode then
    table.insert(told, 1, ("old mode %o\nnew mode %o"):format(before.mode, now.mode))
  end
  local old, why_not_old = text_of(before, before.hash and store.backup(record, before))
  local new, why_not_new = text_of(now, now.hash and change.path)
  if not (old and new) then
    told[#told + 1] = old and why_not_new or why_not_old
  elseif old:find("\0", 1, true) or new:find("\0", 1, true) then
    told[#told + 1] = ("Binary file: %d bytes before, %d now."):format(#old, #new)
  else
    old, new = encoding.of_file(old), encoding.of_file(new)
    secrets.learn_file(change.path, old)
    secrets.learn_file(change.path, new)
    -- A secret that spans lines could not be told once each has a sign before it.
    told[#told + 1] = moonlet.text.diff(moonlet.text.masked(old), moonlet.text.masked(new)):match("^(.+)\n$")
  end
  return table.concat(told, "\n")
end

---@param records undo.Record[] oldest first
---@return string[] parts
return function(records)
  local paths, changes = store.join(records)
  local parts, bytes, left_out = {}, 0, { count = 0 }
  for _, path in ipairs(paths) do
    local change = assert(lines.decode(changes[path]))
    local is_full = bytes > MAX_DIFF_BYTES
    local part = not states.is_of_folder(change)
      and (is_full and "" or describe(records[change.number], change))
    bytes = bytes + #(part or "")
    if part and bytes > MAX_DIFF_BYTES then
      states.add(left_out, states.name(path))
    elseif part then
      table.insert(parts, part)
    end
    pace()
  end
  parts[#parts + 1] = left_out[1] and "Not shown, as the diff is over 1 MiB: " .. states.join(left_out)
  return parts
end
