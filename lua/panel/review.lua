-- The routes of the Changes view. docs/panel-changes.md describes them.

local changed = require("panel.change")
local files = require("panel.files")
local http = require("front.http")
local lists = require("std.lists")

local MAX_FILES = 500
---Lines that git does not count for us are counted until this much has been read.
local MAX_COUNTED_BYTES = 16 * 1024 * 1024
local SCOPES = lists.set("run session commit")

---@alias panel.Route fun(session: panel.Session, fields: table): table?, front.Refusal?

---Gives a route the changes in the scope that is asked for. What it raises is a refusal.
---@param route fun(listing: panel.Listing, session: panel.Session, fields: table): table?, front.Refusal?
---@return panel.Route
local function with_listing(route)
  return function(session, fields)
    local scope = fields.scope or "commit"
    if not SCOPES[scope] then
      return http.refuse(400, '"scope" must be "run", "session" or "commit"')
    end
    local has_run, answer, refusal = pcall(function()
      -- A rename takes two files to tell.
      local listing = scope == "commit" and require("panel.since_commit")(2 * MAX_FILES)
        or require("panel.since_run")(session.agent, scope, 2 * MAX_FILES)
      return route(listing, session, fields)
    end)
    if not has_run then
      return http.refuse(409, tostring(answer))
    end
    return answer, refusal
  end
end

---@param listing panel.Listing
---@param agent moonlet.Agent
---@param path? string
---@return panel.Change?, front.Refusal?
local function find(listing, agent, path)
  local change = lists.find(listing.changes, function(change)
    return change.path == path
  end)
  if change and changed.may_show(change, files.judge(agent)) then
    return change
  end
  return http.refuse(404, (path or "") .. " has no changes that may be shown")
end

local review = {}

review.changes = with_listing(function(listing, session)
  local changes, objection_to = listing.changes, files.judge(session.agent)
  local rows, judged, counted = moonlet.json.array(), math.min(#changes, MAX_FILES), 0
  for index = 1, judged do
    local change = changes[index]
    if changed.may_show(change, objection_to) then
      local version = changed.version(change)
      if not (change.added or change.binary) and counted < MAX_COUNTED_BYTES then
        -- The file's diff tells what is wrong with it.
        local is_counted, bytes = pcall(changed.count, change)
        counted = counted + (is_counted and bytes or 0)
      end
      ---@type table
      local row = change
      rows[#rows + 1], row.version, row.base = row, version, nil
    end
    moonlet.sleep(0)
  end
  return {
    files = rows,
    withheld = judged - #rows,
    omitted = #changes - judged + listing.omitted,
    branch = listing.branch,
    prompt = listing.prompt,
    notes = listing.notes and moonlet.json.array(listing.notes),
  }
end)

review.diff = with_listing(function(listing, session, fields)
  local change, refusal = find(listing, session.agent, fields.path)
  return change and changed.diff(change), refusal
end)

review.revert = with_listing(function(listing, session, fields)
  if type(fields.path) ~= "string" or type(fields.version) ~= "string" then
    return http.refuse(400, '"path" and "version" must be strings, as /changes gives them')
  end
  local change, refusal = find(listing, session.agent, fields.path)
  if not change then
    return nil, refusal
  end
  return require("panel.revert")(session, change, fields.version)
end)

return review
