-- Taking one row of the Changes view back. Undo does the writing, and keeps what that takes away.

local changed = require("panel.change")
local http = require("front.http")

---That of undo.
local MAX_BYTES = 64 * 1024 * 1024

---The user has confirmed it, so only a refusal counts, and the mode does not.
---@param path string
---@return string? objection
local function objection_to_writing(path)
  local writer = assert(moonlet.agent({ store = false, mode = "default" }))
  local access = { readonly = false, reads = {}, writes = { path }, commands = {}, hosts = {} }
  local call = { id = "panel", name = "write_file", args = { path = path }, agent = writer, access = access }
  local verdict = moonlet.call("permit", call)
  return verdict.decision == "deny" and (verdict.reason or "a rule forbids writing it") or nil
end

---@param change panel.Change
---@return undo.Wanted[]? wanted
---@return string? why
local function wanted_for(change)
  local base, path = change.base, changed.absolute(change.path)
  if
    base and base.kind == "submodule"
    or not base and moonlet.fs.stat(path, { follow = false }).kind == "folder"
  then
    return nil, "it is a repository of its own; use git for that"
  elseif not base then
    return { { path = path, kind = "none" } }
  elseif base.filter then
    return nil,
      ('git passes it through the filter "%s", which moonlet does not run; use git restore'):format(
        base.filter
      )
  end
  local content = base.read(MAX_BYTES)
  if not content then
    return nil, "it was over the limit of 64 MiB"
  end
  local old = {
    path = changed.absolute(change.from or change.path),
    kind = base.kind,
    content = content,
    mode = base.mode,
  }
  return change.from and { { path = path, kind = "none" }, old } or { old }
end

---@param session panel.Session
---@param change panel.Change
---@param version string as the user saw it
---@return table?, front.Refusal?
return function(session, change, version)
  local agent = session.agent
  local function objection()
    if session.feed.state.busy or agent:is_running() then
      return "a run is under way; stop it or wait for it"
    elseif changed.version(change) ~= version then
      return change.path .. " has changed since it was shown, so it was left as it is; look at it again"
    end
  end
  local problem = objection()
  if problem then
    return http.refuse(409, problem)
  end
  for _, name in ipairs({ change.path, change.from }) do
    local rule = objection_to_writing(changed.absolute(name))
    if rule then
      return http.refuse(403, ("%s can't be taken back: %s"):format(name, rule))
    end
  end
  local wanted, why = wanted_for(change)
  if not wanted then
    return http.refuse(409, ("%s can't be taken back: %s"):format(change.path, why))
  end
  local kept = require("undo.api").take_back(agent, wanted, objection)
  local where = kept and " What that removed or replaced is kept in " .. kept or ""
  local text = ("Took back the changes to %s.%s"):format(change.path, where)
  require("std.notice")(agent, "%s", text)
  return { text = text, kept = kept }
end
