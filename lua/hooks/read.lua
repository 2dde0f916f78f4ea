-- Making a flat list of hooks in Claude Code's format. An entry that can't be used costs only itself.

local compile = require("hooks.matcher")
local lists = require("std.lists")

local json = moonlet.json

local EVENTS = {
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PermissionRequest",
  "PostToolUse",
  "PostToolUseFailure",
  "Stop",
  "SubagentStop",
  "PreCompact",
  "Notification",
  "SessionEnd",
}
---Those of Claude Code's other events that could be taken for a slip in one of ours.
local OTHER_EVENTS = lists.set("PostCompact PostToolBatch SubagentStart PermissionDenied Setup Elicitation")
local EXAMPLE = '[{"matcher": "Bash", "hooks": [{"type": "command", "command": "./check.sh"}]}]'
local OTHER_TYPES = lists.set("prompt agent http mcp_tool")
local GROUP_KEYS = lists.set("matcher hooks description")
local HOOK_KEYS = lists.set(
  "type command args timeout async if shell statusMessage description once asyncRewake rewakeMessage rewakeSummary"
)
local TEXT, LIST, OBJECT = { type = "string" }, { type = "array" }, { type = "object" }
local GROUP = { type = "object", required = { "hooks" }, properties = { matcher = TEXT, hooks = LIST } }
local HOOK = {
  type = "object",
  required = { "command" },
  properties = {
    type = { enum = { "command" } },
    command = { type = "string", pattern = [[\S]] },
    args = { type = "array", items = TEXT },
    timeout = { type = "number", exclusiveMinimum = 0 },
    async = { type = "boolean" },
    ["if"] = TEXT,
  },
}

---Where hooks are from that were written for Claude Code.
---@class hooks.Source
---@field name string
---@field folder? string the project's, if they are a project's
---@field variables? table<string, string>

---@class hooks.Hook
---@field event string
---@field command string
---@field args? string[] if given, `command` is a program and no shell is used
---@field timeout? number
---@field matches fun(subject: string): boolean
---@field condition? string a rule that the call must fit
---@field is_async? boolean
---@field is_projects? boolean
---@field source? hooks.Source
---@field obstacle? string it stands in for a guard that can't be run, for this reason

---@class hooks.Found
---@field hooks hooks.Hook[]
---@field skipped string[] what was left out, and why
---@field faults string[] those of them that are mistakes, and not only beyond moonlet
---@field source? hooks.Source
local Found = {}
Found.__index = Found

---@param key string
---@return any
local function is_comment(key)
  return key:find("^[_/$]")
end

---@param object table
---@param known table<string, true?>
---@return string? problem
local function unknown_key(object, known)
  for key in pairs(object) do
    if not (known[key] or is_comment(key)) then
      return ('unknown key "%s"%s'):format(key, moonlet.text.suggest(key, known))
    end
  end
end

---A hook before a tool call may be a guard. So the calls that it would have seen are asked about.
---@param event string
---@param why string
---@param scope? { matches?: function, condition?: string } without one it is for all calls
function Found:skip(event, why, scope)
  scope = scope or {}
  local outcome = event == "PreToolUse" and "the calls that it matches ask" or "it is skipped"
  table.insert(self.skipped, ("%s: %s, so %s"):format(event, why, outcome))
  self.hooks[#self.hooks + 1] = event == "PreToolUse"
      and {
        event = event,
        command = "exit 2",
        obstacle = why,
        matches = scope.matches or compile("*"),
        condition = scope.condition,
        source = self.source,
      }
    or nil
end

---@param event string
---@param why string
---@param scope? table
function Found:fault(event, why, scope)
  table.insert(self.faults, ("%s: %s; write it as %s"):format(event, why, EXAMPLE))
  self:skip(event, why, scope)
end

---@param event string
---@param hook any
---@param matches function
---@param condition? string
function Found:add_hook(event, hook, matches, condition)
  hook = type(hook) == "table" and hook or {}
  local scope = { matches = matches, condition = type(hook["if"]) == "string" and hook["if"] or condition }
  if self.source then
    local seconds = tonumber(hook.timeout or "")
    hook.timeout = seconds and seconds > 0 and seconds or nil
    hook.type = type(hook.type) == "string" and string.lower(hook.type):match("[%l_]+") or nil
  end
  local why = select(2, json.check(HOOK, hook)) or not self.source and unknown_key(hook, HOOK_KEYS)
  if OTHER_TYPES[hook.type] or hook.shell == "powershell" then
    self:skip(
      event,
      ("moonlet runs no %s hook"):format(OTHER_TYPES[hook.type] and hook.type or hook.shell),
      scope
    )
  elseif why then
    self:fault(event, why, scope)
  else
    table.insert(self.hooks, {
      event = event,
      command = hook.command,
      args = hook.args,
      timeout = hook.timeout,
      matches = matches,
      condition = scope.condition,
      is_async = hook.async or hook.asyncRewake == true,
      source = self.source,
      is_projects = self.source and self.source.folder ~= nil,
    })
  end
end

---People write rules where tools' names belong, which can only be meant as an `if` for each.
---@param matcher string
---@return { matches: function, condition?: string }[] scopes none if it is not of that form
local function scopes_of_rules(matcher)
  local scopes = {}
  local rest = matcher:gsub("(%a+)(%b())", function(tool, inside)
    if inside:find("[ :/*.]") and not inside:find("^%([?.][*+:!=]") then
      table.insert(scopes, { matches = compile(tool), condition = tool .. inside })
      return ""
    end
  end)
  scopes[#scopes + 1] = scopes[1] and rest:find("%w") and { matches = compile(rest) } or nil
  return rest:find("^[%w_%s|,-]*$") and scopes or {}
end

---@param event string
---@param group any
function Found:add_group(event, group)
  local matcher = type(group) == "table" and type(group.matcher) == "string" and group.matcher or ""
  local scopes = self.source and scopes_of_rules(matcher) or {}
  local matches, problem = compile(matcher)
  scopes[1] = scopes[1] or matches and { matches = matches }
  local why = select(2, json.check(GROUP, group)) or not self.source and unknown_key(group, GROUP_KEYS)
  if why or not scopes[1] then
    why = why or ('the matcher "%s" is wrong: %s'):format(matcher, problem)
    return self:fault(event, why, not scopes[2] and scopes[1] or nil)
  end
  for _, hook in ipairs(group.hooks) do
    for _, scope in ipairs(scopes) do
      self:add_hook(event, hook, scope.matches, scope.condition)
    end
  end
end

---@param event string
---@param groups any
function Found:add_event(event, groups)
  local fits, why = json.check(LIST, groups)
  if not fits then
    return self:fault(event, why --[[@as string]])
  end
  for _, group in ipairs(groups) do
    self:add_group(event, group)
  end
end

---@param value any the object that has the events as its keys
---@param source? hooks.Source without one, it is held to our own format
---@return hooks.Found
return function(value, source)
  local self = setmetatable({ hooks = {}, skipped = {}, faults = {}, source = source }, Found)
  if not json.check(OBJECT, value) then
    local is_guard = json.encode(value):find("PreToolUse")
    self:fault(is_guard and "PreToolUse" or "hooks", "the events must be the keys of an object")
    return self
  end
  local names = {}
  for name in pairs(value) do
    names[#names + 1] = not is_comment(name) and name or nil
  end
  table.sort(names)
  for _, event in ipairs(EVENTS) do
    local spellings = lists.filter(names, function(name)
      return name == event or source and name:lower():gsub("_", "") == event:lower()
    end)
    for _, name in ipairs(spellings) do
      self:add_event(event, value[name])
    end
    names = lists.without(names, spellings)
  end
  for _, name in ipairs(names) do
    local suggestion = OTHER_EVENTS[name] and "" or moonlet.text.suggest(name, EVENTS)
    self.faults[#self.faults + 1] = suggestion ~= "" and ('unknown event "%s"%s'):format(name, suggestion)
      or nil
    if suggestion:find('"PreToolUse"') then
      self:skip("PreToolUse", ('it is misspelt as "%s"'):format(name))
    else
      self:skip(name, "moonlet has no such event")
    end
  end
  return self
end
