-- What a call needs approval for, given the mode and the allow rules, and what must hold if it needs none.

local places = require("project.api").places
local rule = require("permissions.rule")
local rulebook = require("permissions.rulebook")

local first = rulebook.first

---So much of a name, before any wildcard, says which file is meant.
local MIN_NAMING_BYTES = 3

---One call being weighed.
---@class permissions.Needs
---@field rules permissions.Rules
---@field accepts_edits boolean
---@field is_tool_allowed boolean
---@field reasons string[]
---@field missing string[] the allow rules that would meet them
---@field used table<string, true> the allow rules that met others
---@field is_guarded? boolean it touches a key, or what grants power
---@field asks_to_read? boolean
---@field runs_programs? boolean one of its commands may do more than read
---@field redirects? boolean into a file
---@field globs_options? boolean
---@field lists_hidden? boolean it would show the names in a hidden folder
---@field may_confine boolean the call is one line of ours to run, and nothing else
---@field query? shell.QueryLine it passes because the sandbox holds it to reading
---@field git_commands shell.GitCommand[] those that only read
---@field git_settings? permissions.GitSettings
---@field git_attributes? string[]
local Needs = {}
Needs.__index = Needs

---@param reason string
---@param missing string
function Needs:add(reason, missing)
  for _, known in ipairs(self.missing) do
    if known == missing then
      return
    end
  end
  table.insert(self.reasons, reason)
  table.insert(self.missing, missing)
end

---@param kind? string
---@param test fun(rule: permissions.Rule, subject: any): any
---@param subject any
---@return boolean
function Needs:is_allowed(kind, test, subject)
  local found = first(self.rules.allow, kind, test, subject)
  if found then
    self.used[found.text] = true
  end
  return found ~= nil
end

---A broad rule such as Edit(**) or Edit(*.json) does not reach a guarded file. One must name it, or its kind.
---@param candidate permissions.Rule
---@param name? string
---@param guard_of fun(path: string): string?
---@return boolean
local function names(candidate, name, guard_of)
  for part in candidate.pattern:lower():gmatch("[^/]+") do
    if name and moonlet.text.glob(part, name) then
      local begins_alike = #part:match("^[^*?[]*") >= MIN_NAMING_BYTES
      if begins_alike or guard_of("/" .. part:gsub("%*+", "x")) then
        return true
      end
    end
  end
  return not name
end

---@param kind "read"|"write"
---@param path string
function Needs:path(kind, path)
  local is_read = kind == "read"
  local guard_of = is_read and places.key_name or places.power_name
  local guard = guard_of(path)
  local is_free = self.is_tool_allowed
    or is_read and places.is_readable(path)
    or self.accepts_edits and places.is_in_workspace(path)
  local function covers(candidate)
    return names(candidate, guard, guard_of) and rule.matches_path(candidate, path)
  end
  if is_free and not guard or self:is_allowed(kind, covers) then
    return
  end
  local shown = places.shown(path)
  local why = guard and (is_read and ", which may hold keys" or ", which grants power")
    or not places.is_in_workspace(path) and ", outside the workspace"
  self.is_guarded = self.is_guarded or guard ~= nil
  self.asks_to_read = self.asks_to_read or is_read
  self:add(
    ("it %s %s%s"):format(is_read and "reads" or "changes", shown, why or ""),
    ("%s(%s%s)"):format(is_read and "Read" or "Edit", shown:find("^/") and "/" or "./", rule.escape(shown))
  )
end

---Weighs reading these apart, for a command that asks as a whole if one of them would.
---@param paths string[]
---@param has_glob? boolean then their names are not for the model to learn
---@return string? reason
function Needs:objection_to_reading(paths, has_glob)
  local apart = setmetatable({ reasons = {}, missing = {}, rules = self.rules, used = self.used }, Needs)
  for _, path in ipairs(paths) do
    apart:path("read", path)
  end
  self.is_guarded = self.is_guarded or apart.is_guarded
  return apart.reasons[1]
      and has_glob
      and apart.reasons[1]:gsub("^it reads .*,", "it reads a file,"):gsub("file, outside", "file outside")
    or apart.reasons[1]
end

---@param call moonlet.Call
---@return boolean whether what it touches is all that there is to judge
local function is_described(call)
  local access = call.access
  -- A subagent's own calls come through the gate. An MCP tool's "path" is only the name of an argument.
  return access.readonly
    or call.name == "task"
    or (access.writes[1] or access.commands[1]) ~= nil and not call.name:find("^mcp__")
end

---Whether an edit's text matches tells what is in a file. For one that the agent has not read, that is a read.
---@param call moonlet.Call
---@param path string
---@return boolean
local function looks_into(call, path)
  local is_edit = call.name == "edit_file" or call.name == "apply_patch"
  return is_edit and call.id ~= nil and not call.agent:state("file:" .. path) and moonlet.fs.stat(path) ~= nil
end

---@param call moonlet.Call
---@param rules permissions.Rules
---@param options { accepts_edits?: boolean, accepts_commands?: boolean }
---@return permissions.Needs
return function(call, rules, options)
  local access = call.access
  local self =
    setmetatable({ rules = rules, reasons = {}, missing = {}, used = {}, git_commands = {} }, Needs)
  self.accepts_edits = options.accepts_edits == true
  self.is_tool_allowed = self:is_allowed(nil, rule.matches_call, call)
  if not (self.is_tool_allowed or is_described(call)) then
    self:add("it may change things", call.name)
    self.is_tool_allowed = true
  end
  for _, path in ipairs(access.reads) do
    self:path("read", path)
  end
  for _, path in ipairs(access.writes) do
    -- Notes are in the guarded state folder, but keeping them is just what a rule for this tool is meant to allow.
    if not (call.name == "remember" and self.is_tool_allowed and places.is_note(path)) then
      self:path("write", path)
    end
    if looks_into(call, path) then
      self:path("read", path)
    end
  end
  for _, host in ipairs(self.is_tool_allowed and {} or access.hosts) do
    if not self:is_allowed("host", rule.matches_host, host) then
      self:add("it connects to " .. host, ("WebFetch(domain:%s)"):format(host))
    end
  end
  self.may_confine = call.name == "bash" and #access.commands == 1 and not self.reasons[1]
  for _, line in ipairs((self.is_tool_allowed or options.accepts_commands) and {} or access.commands) do
    require("permissions.shell_needs")(self, line)
  end
  return self
end
