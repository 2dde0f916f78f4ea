-- Holding a process to what its call was allowed, with the sandbox and git's settings, so that no reading of the line has to.

local hidden = require("permissions.hidden")
local lists = require("std.lists")
local places = require("project.api").places
local repository = require("project.api").repository
local rulebook = require("permissions.rulebook")

local fs, paths = moonlet.fs, moonlet.paths

local HISTORY_NOTE = "The sandbox keeps git's history from this command, because a deny rule hides a file that is in it."
  .. " Run git in a call of its own, and only with everyday actions such as status, add, commit, checkout and merge."

---@param limits moonlet.Sandbox
---@param field "hidden"|"read_only"
---@param rules permissions.Rule[]
---@param kind "read"|"write"
---@return string? problem
local function keep(limits, field, rules, kind)
  limits[field], limits.reasons = limits[field] or {}, limits.reasons or {}
  for _, each in ipairs(rules) do
    local found, why = hidden.matches(each.kind == kind and require("permissions.rule").globs(each) or {})
    if not found then
      return ("the rule %s can't be enforced, as %s; narrow it"):format(each.text, why)
    end
    for _, path in ipairs(found) do
      -- Nothing could run without the workspace, so there the line alone is judged.
      local is_too_wide = field == "hidden" and places.is_within(paths.workspace, path)
      local kept = places.is_within(paths.workspace, path) and paths.workspace or path
      if not is_too_wide then
        table.insert(limits[field], kept)
        limits.reasons[kept] = ("of the %s rule %s"):format(each.effect, each.text)
      end
    end
  end
end

---@param limits moonlet.Sandbox
---@param query shell.QueryLine
---@param extra string[] what git needs
---@return string? problem
local function narrow_reading(limits, query, extra)
  local roots = lists.extend(places.workspace(), query.paths)
  for index, root in ipairs(roots) do
    roots[index] = root == paths.workspace and root or fs.resolve(root)
  end
  local keys, why = hidden.key_files(roots)
  if not keys then
    return why .. "; name the files to read"
  end
  -- Those that it names were allowed.
  lists.extend(limits.hidden, lists.without(lists.extend(keys, places.own_key_files()), query.paths))
  limits.readable = lists.extend(lists.extend(require("permissions.readable")(), roots), extra)
  for _, folder in ipairs(require("project.api").folders()) do
    lists.extend(
      limits.readable,
      { folder .. "/.gitignore", folder .. "/.gitattributes", folder .. "/.gitmodules" }
    )
  end
end

---@param event moonlet.ProcessOptions
---@param call moonlet.Call
---@param extra string[]
---@return string? problem
local function confine_query(event, call, extra)
  local scratch = paths.state .. "/sandbox/scratch"
  fs.mkdir(scratch, { private = true })
  local limits, rules =
    { writable = { "/dev/null", fs.resolve(scratch) }, keeps_metadata = true }, rulebook.current()
  -- A filter of the user's keeps its temporary files as it does under any git query.
  if call.query.git_commands[1] and event.sandbox then
    limits.writable, limits.keeps_metadata = lists.extend(limits.writable, event.sandbox.writable), false
  end
  event.sandbox, call.sandbox, event.env.TMPDIR = limits, limits, scratch
  local problem = keep(limits, "hidden", rules.deny, "read")
  if call.query.reads_anywhere then
    limits.readable = { "/" }
    return problem
  end
  table.insert(extra, fs.resolve(scratch))
  return problem or keep(limits, "hidden", rules.ask, "read") or narrow_reading(limits, call.query, extra)
end

---Git has copies of a hidden file, and would take a covered one for changed, and commit that. So a line that is plainly
---only git finds the tracked ones uncovered, and any other line is kept from git's objects.
---@param limits moonlet.Sandbox
---@param line string
---@param globs string[]
---@return boolean is_kept_out
local function guard_history(limits, line, globs)
  local history, stores, tracked = require("permissions.history"), {}, {}
  for _, root in ipairs(history.roots_of(lists.extend({ paths.workspace }, limits.hidden))) do
    local held, indexed = history.holds(root, globs)
    stores[#stores + 1] = held[1] and fs.resolve(select(2, repository.folders(root)) .. "/objects")
    lists.extend(tracked, indexed)
  end
  if stores[1] and not require("permissions.shell.effects").is_only_git(line) then
    lists.extend(limits.hidden, stores)
    limits.failure_note = { sign = "fatal: ", text = HISTORY_NOTE }
    return true
  end
  local uncovered = lists.filter(limits.hidden, function(kept)
    return lists.find(tracked, function(path)
      return places.is_within(path, kept) or places.is_within(kept, path)
    end)
  end)
  limits.hidden = lists.without(limits.hidden, uncovered)
  lists.extend(limits.read_only, uncovered)
  return false
end

---@param event moonlet.ProcessOptions
---@param call moonlet.Call
---@param line string
---@return string? problem
local function enforce_rules(event, call, line)
  local limits, rules = assert(event.sandbox), rulebook.current().deny
  local problem = keep(limits, "hidden", rules, "read") or keep(limits, "read_only", rules, "write")
  local globs = hidden.globs(rules)
  local is_kept_out = not problem and globs[1] and guard_history(limits, line, globs)
  local query = is_kept_out and call.name == "bash" and require("permissions.shell.query_line")(line)
  -- Git's part in a query has been judged, and the rest can do little with its objects.
  if query and query.git_commands[1] then
    call.query, call.only_reads, query.reads_anywhere, event.sandbox = query, true, true, nil
    return confine_query(event, call, {})
  end
  return problem
end

---@param event moonlet.ProcessOptions
---@param call moonlet.Call
---@return string[] paths that git must be able to read
local function tame_git(event, call)
  local git_settings = require("permissions.git_settings")
  local found = call.git_settings or git_settings.read({ paths.workspace })
  local is_tame = call.tames_git or call.only_reads or false
  local needed = { git_settings.apply(event.env, found, is_tame, call.git_attributes) }
  lists.extend(needed, found.files)
  lists.extend(needed, { found.users["core.excludesfile"] })
  local own, shared, root = repository.folders(paths.workspace)
  lists.extend(needed, root and { own, shared, root .. "/.git" })
  for index, path in ipairs(needed) do
    needed[index] = fs.resolve(path)
  end
  return needed
end

---@param event moonlet.ProcessOptions
---@param proceed function
---@return moonlet.Process?, string?
return function(event, proceed)
  local call, limits = assert(event.call), event.sandbox
  local line = call.access and call.access.commands[1] or ""
  local runs_git = call.runs_git or call.git_attributes or call.only_reads and line:find("git")
  local extra = runs_git and tame_git(event, call) or {}
  local problem
  if call.query then
    problem = confine_query(event, call, extra)
  elseif limits and limits.isolated then
    problem = enforce_rules(event, call, line)
  elseif call.needs_enforcing then
    problem =
      "it would reach a file that a deny rule hides, and a script has changed the sandbox that was to prevent that"
  end
  if problem then
    return nil, problem
  end
  return proceed(event)
end
