-- /undo, /redo and /diff.

local lines = require("undo.lines")
local lists = require("std.lists")
local records = require("undo.records")
local restore = require("undo.restore")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

local STATUSES = { open = "under way", done = "done", partial = "partly undone", undone = "undone" }
local OTHERS = "Other sessions have changed files here; `moonlet /undo list` in the shell shows their runs."

local commands = {}

---@param text string
---@return moonlet.Result
local function usage(text)
  return { text = text, is_error = true, kind = "usage" }
end

---@param list undo.Record[]
---@return integer top the last run whose changes stand, or 0
local function top_of(list)
  local top = #list
  while list[top] and list[top].status == "undone" do
    top = top - 1
  end
  return top
end

---@param record? undo.Record
---@return string?
local function is_under_way(record)
  return record
    and record.pending
    and restore.title(record) .. " is still under way in this workspace; stop it or wait for it"
end

---@param agent moonlet.Agent
---@param text string
---@return string
local function nothing(agent, text)
  local has_others = records.means_own(agent)
    and lists.find(records.list(), function(record)
      return record.session ~= agent.id and record.status ~= "undone"
    end)
  return restore.with_limits(has_others and ("%s in this session. %s"):format(text, OTHERS) or text .. ".")
end

---Gives a command its runs, and keeps other processes from them meanwhile.
---@param work fun(text: string, agent: moonlet.Agent, list: undo.Record[], problem: string?): any, string?
---@return fun(text: string, agent: moonlet.Agent): any, string?
local function command(work)
  return function(text, agent)
    local has_run, result, why = pcall(function()
      local _ <close> = store.ids()[1] and store.lock()
      return work(text, agent, records.meant_by(agent))
    end)
    if not has_run then
      return nil, result
    end
    return result, why
  end
end

---@param record undo.Record
---@param direction "undo"|"redo"
---@param agent moonlet.Agent
---@param is_skipped boolean
---@return any, string?
local function move(record, direction, agent, is_skipped)
  if is_skipped then
    record.status, record.is_superseded = direction == "undo" and "undone" or "done", nil
    record.has_unused_backups = true
    local saved, why = store.save(record)
    return saved and ("Passed over %s; no file was changed."):format(restore.title(record)), why
  end
  local result = restore.run(record, direction, agent)
  result.text = restore.with_limits(result.text)
  return result
end

---@param list undo.Record[]
---@param agent moonlet.Agent
---@return string[] rows the latest first
local function rows_of(list, agent)
  local rows = {}
  for _, record in ipairs(list) do
    local time = os.date("%Y-%m-%d %H:%M", tonumber(record.id:match("^%d+")) // 1000)
    local files = record.pending and "" or ("%d file%s"):format(record.files, record.files == 1 and "" or "s")
    local session = records.means_own(agent) and "" or record.session .. "  "
    table.insert(
      rows,
      1,
      ("%s  %s%-13s  %-9s  %s"):format(time, session, STATUSES[record.status], files, record.prompt)
    )
  end
  return rows
end

---The ways to read a path as it was typed: as it is, or without the quotes, backslashes or @ around it.
---@param text string
---@return string[] paths
local function readings_of(text)
  local bare = select(2, text:match("^(['\"])(.+)%1$")) or text:gsub("^@", ""):gsub("\\(.)", "%1")
  local paths = {}
  for index, typed in ipairs({ text, bare }) do
    -- A link at the end is itself what is meant.
    local folder, name = typed:match("^(.-)([^/]*)/*$")
    paths[index] = name:find("^%.?%.?$") and fs.resolve(typed) or fs.resolve(folder .. ".") .. "/" .. name
  end
  return lists.extend(paths, { fs.resolve(text) })
end

---A run's changes at or below a path, and to the folders above it. To name a file settles whose its change is.
---@param record undo.Record
---@param path string
---@param only_unsure boolean
---@return string[]? changes encoded
local function choose(record, path, only_unsure)
  local all, chosen, is_found, was_unsure = store.changes(record), {}, false, false
  for index, text in ipairs(all) do
    local change = assert(lines.decode(text))
    local is_named = states.is_within(change.path, path) and (change.is_unsure or not only_unsure)
    if is_named or states.is_of_folder(change) and states.is_within(path, change.path) then
      is_found, was_unsure, change.is_unsure = is_found or is_named, was_unsure or change.is_unsure, nil
      all[index] = lines.encode(change)
      table.insert(chosen, all[index])
    end
  end
  if is_found and was_unsure then
    store.save_changes(record, all)
  end
  return is_found and chosen or nil
end

---@param text string
---@param agent moonlet.Agent
---@param list undo.Record[]
---@return moonlet.Result
local function undo_path(text, agent, list)
  local top = top_of(list)
  -- The run that was undone last may have left the file as it is.
  for index = math.min(top + 1, #list), math.max(top, 1), -1 do
    for _, path in ipairs(readings_of(text)) do
      local chosen = choose(list[index], path, index > top)
      if chosen then
        return restore.run(list[index], "undo", agent, chosen)
      end
    end
  end
  local run = list[top] and restore.title(list[top]) .. " has no change to" or "no run has changed"
  return usage(("%s %s; /diff shows what can be undone\nusage: /undo [PATH|list|skip]"):format(run, text))
end

commands.undo = command(function(text, agent, list, problem)
  local record = list[top_of(list)]
  if text == "list" then
    local rows = lists.extend(rows_of(list, agent), { problem })
    return rows[1] and table.concat(rows, "\n") or nothing(agent, "No run has changed files")
  elseif is_under_way(record) or problem and not record then
    return nil, is_under_way(record) or problem
  elseif text ~= "" and text ~= "skip" then
    return undo_path(text, agent, list)
  elseif not record then
    return nothing(agent, "Nothing to undo")
  end
  return move(record, "undo", agent, text == "skip")
end)

commands.redo = command(function(text, agent, list)
  local top = top_of(list)
  local record = list[top] and list[top].status == "partial" and list[top] or list[top + 1]
  if text ~= "" and text ~= "skip" then
    return usage("usage: /redo [skip]")
  elseif is_under_way(list[top]) then
    return nil, is_under_way(list[top])
  elseif not record then
    return restore.with_limits("Nothing to redo.")
  end
  return move(record, "redo", agent, text == "skip")
end)

commands.diff = command(function(text, agent, list, problem)
  local last = list[top_of(list)]
  if text ~= "" and text ~= "all" then
    return usage("usage: /diff [all]")
  elseif is_under_way(last) or problem and not last then
    return nil, is_under_way(last) or problem
  elseif not last then
    return nothing(agent, "No run has changes to show")
  end
  local shown = lists.filter(list, function(record)
    return record == last or text == "all" and record.session == last.session and record.status ~= "undone"
  end)
  local title = text == "all" and "the session " .. last.session or restore.title(last)
  local parts = lists.extend({ ("Changes of %s:"):format(title) }, require("undo.diff")(shown))
  for _, record in ipairs(shown) do
    lists.extend(parts, lists.without(record.gaps, parts))
  end
  return restore.with_limits(table.concat(parts, "\n"))
end)

return commands
