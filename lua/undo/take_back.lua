-- Taking single files back to a state that the user has picked, whoever has changed them since.

local activity = require("undo.activity")
local announce = require("undo.announce")
local kept = require("undo.kept")
local lines = require("undo.lines")
local lists = require("std.lists")
local records = require("undo.records")
local restore = require("undo.restore")
local states = require("undo.states")
local store = require("undo.store")

local fs = moonlet.fs

---No file has it. So one with hard links is replaced and not written over, and they keep their content.
local NO_INODE = 0

---@class undo.Wanted
---@field path string
---@field kind "none"|"file"|"link"
---@field content? string of a file; the target of a link
---@field mode? integer

---One run's change to a path.
---@class undo.Mention
---@field run undo.Record
---@field change undo.Change

---@param runs undo.Record[] oldest first
---@param wanted undo.Wanted[]
---@return table<string, undo.Mention[]> mentions of those paths and the folders above them, the latest first
local function mentions_in(runs, wanted)
  local mentions = {}
  for _, run in ipairs(runs) do
    for _, text in ipairs(store.changes(run)) do
      local change = lines.decode(text) --[[@as undo.Change]]
      for _, one in ipairs(wanted) do
        if states.is_within(one.path, change.path) then
          mentions[change.path] = mentions[change.path] or {}
          table.insert(mentions[change.path], 1, { run = run, change = change })
          break
        end
      end
    end
  end
  return mentions
end

---@param mention undo.Mention
---@param after? undo.State what the run is now taken to have left; without it, the run forgets the path
local function rewrite(mention, after)
  local run, change, texts = mention.run, mention.change, {}
  if not (after or change.is_unsure or states.is_of_folder(change)) then
    run.files = math.max(run.files - 1, 0)
  end
  change.after = after or change.after
  for _, text in ipairs(store.changes(run)) do
    local is_other = assert(lines.decode(text)).path ~= change.path
    texts[#texts + 1] = is_other and text or after and lines.encode(change) or nil
  end
  store.save_changes(run, texts)
end

---Spares a later /undo a conflict. If the path is as it was before some runs, they forget it. Otherwise a run
---may have the only copy of what the user wrote, so all keep their backups, and the last is given a new end.
---@param mentions undo.Mention[] of one path, the latest first
---@param now undo.State
local function amend(mentions, now)
  for index, mention in ipairs(mentions) do
    local before, earlier = mention.change.before, mentions[index + 1]
    if states.same(before, now) then
      for forgotten = 1, index do
        rewrite(mentions[forgotten])
      end
      return
    elseif not (earlier and states.same(earlier.change.after, before)) then
      return rewrite(mentions[1], now)
    end
  end
end

---@param path string
---@param mentions table<string, undo.Mention[]>
local function tidy_after(path, mentions)
  amend(mentions[path] or {}, (states.read(path)))
  local folder = states.parent(path)
  local last = (mentions[folder] or {})[1]
  -- A folder that a run made goes with its last file.
  if last and last.change.before.kind == "none" and (fs.list(folder) or { true })[1] == nil then
    fs.remove(folder)
    tidy_after(folder, mentions)
  end
end

---@param wanted undo.Wanted
---@param occasion { id: string } names the kept files
---@param scratch string a free path for the content
---@return undo.Move
local function move_of(wanted, occasion, scratch)
  local path, to = wanted.path, { kind = wanted.kind }
  if wanted.kind == "file" then
    assert(fs.write(scratch, wanted.content, { private = true }))
    to.hash, to.mode, to.inode = fs.hash(scratch), wanted.mode, NO_INODE
  elseif wanted.kind == "link" then
    to.target = wanted.content
  end
  local from = states.read(path)
  if from.kind == "opaque" then
    error(states.name(path) .. " is over 64 MiB, unreadable or special, so it is left as it is", 0)
  end
  return { path = path, from = from, to = to, aside = kept.path(occasion, "undo", path), earlier = scratch }
end

---Makes all the moves, or else goes back on them.
---@param moves undo.Move[]
---@return string? problem
local function make(moves)
  for index, move in ipairs(moves) do
    local _, why = restore.move(move)
    if why then
      for back = index, 1, -1 do
        local made = moves[back]
        local now = states.read(made.path)
        local aside = made.earlier .. "-back"
        restore.move({ path = made.path, from = now, to = made.from, aside = aside, earlier = made.aside })
      end
      local is_blocked = why:find("File exists$") or why:find("Directory not empty$")
      why = is_blocked and "a file or a folder is in its way; take that back first, or move it" or why
      return ("%s can't be taken back: %s"):format(states.name(move.path), why)
    end
  end
end

---@param agent moonlet.Agent
---@param names string[]
local function tell_model(agent, names)
  if not agent:prompt() then
    return
  end
  announce.post(agent.id, "The user took back the changes to: " .. table.concat(names, ", "))
  -- Nothing else would deliver it, as in the bare profile.
  if not moonlet.find("command", "undo") then
    announce.deliver(agent)
  end
end

---@param agent moonlet.Agent
---@param wanted undo.Wanted[]
---@param objection fun(): string?
---@return string? folder
return function(agent, wanted, objection)
  local _ <close> = store.lock()
  local list = records.list()
  local open = lists.find(list, function(record)
    return record.pending
  end)
  if open then
    error(restore.title(open) .. " is still under way in this workspace; stop it or wait for it", 0)
  end
  local mentions = mentions_in(records.standing(list, agent), wanted)

  -- A run of another session must not take this for its own work.
  local step, lock = activity.begin("undo", {}, moonlet.paths.repo or moonlet.paths.workspace)
  local occasion, scratch = { id = store.next_id() }, store.root() .. "/wanted"
  local _ <close> = lock
  local _ <close> = moonlet.defer(function()
    fs.remove(scratch, { recursive = true })
    activity.finish(step)
  end)
  step.changed = {}
  local moves, names = {}, {}
  for index, one in ipairs(wanted) do
    moves[index], names[index] = move_of(one, occasion, scratch .. "/" .. index), states.name(one.path)
    activity.add_change(step, one.path)
  end
  local problem = objection() or make(moves)
  local folder = fs.stat(kept.folder(occasion, "undo")) and kept.folder(occasion, "undo")
  if problem then
    error(problem .. (folder and "; see what is kept in " .. folder or ""), 0)
  end

  tell_model(agent, names)
  for _, one in ipairs(wanted) do
    local is_tidy, why = pcall(tidy_after, one.path, mentions)
    if not is_tidy then
      warn("/undo may take this for a conflict: ", why)
    end
  end
  return folder
end
