-- The `hooks` setting: checking it, and making a flat list of it.

local tool_names = require("std.tool_names")

local EVENTS = {
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "Stop",
  "PreCompact",
  "Notification",
  "SessionEnd",
}
local EXAMPLE = '[{"matcher": "Bash", "hooks": [{"type": "command", "command": "./check.sh"}]}]'
local TEXT = { type = "string" }
local HOOK = {
  type = "object",
  required = { "command" },
  additionalProperties = false,
  properties = {
    type = { enum = { "command" } },
    command = { type = "string", pattern = [[\S]] },
    args = { type = "array", items = TEXT },
    timeout = { type = "number", exclusiveMinimum = 0 },
    statusMessage = TEXT,
    async = { type = "boolean" },
  },
}
local GROUPS = {
  type = "array",
  items = {
    type = "object",
    required = { "hooks" },
    additionalProperties = false,
    properties = { matcher = TEXT, description = TEXT, hooks = { type = "array", items = HOOK } },
  },
}

---@class hooks.Hook
---@field event string
---@field command string
---@field args? string[] if given, `command` is a program and no shell is used
---@field timeout? number
---@field matches fun(subject: string): boolean
---@field is_projects boolean

local config = {}

---Plain names are exact but for case, and anything else is a regular expression. A tool goes by either of its names.
---@param matcher? string
---@return (fun(subject: string): boolean)?, string?
local function compile(matcher)
  matcher = (matcher or ""):match("^%s*(.-)%s*$")
  if matcher:find("^%a+%(.*[ :/].*%)$") then
    return nil, "it is a permission rule; name the tool alone"
  elseif matcher:find("^[%w_%s|,-]*$") or matcher == "*" then
    local names = {}
    for name in matcher:gmatch("[%w_-]+") do
      names[tool_names.native(name):lower()] = true
    end
    return function(subject)
      return next(names) == nil or names[subject:lower()] or names[tool_names.claude(subject):lower()]
    end
  end
  local regex, why = moonlet.regex(matcher)
  if not regex then
    return nil, "it is no regular expression: " .. why
  end
  return function(subject)
    return (regex:find(subject) or regex:find(tool_names.claude(subject))) ~= nil
  end
end

---@param value table
---@return true?, string?
function config.check(value)
  for event, groups in pairs(value) do
    if not moonlet.json.check({ enum = EVENTS }, event) then
      local suggestion = moonlet.text.suggest(event, EVENTS)
      local help = suggestion ~= "" and suggestion or "; the events are " .. table.concat(EVENTS, ", ")
      return nil, ('unknown event "%s"%s'):format(event, help)
    end
    local fits, why = moonlet.json.check(GROUPS, groups)
    if not fits then
      return nil, ("%s: %s; write it as %s"):format(event, why, EXAMPLE)
    end
    for _, group in ipairs(groups) do
      fits, why = compile(group.matcher) --[[@as any]]
      if not fits then
        return nil, ('%s: the matcher "%s" is wrong: %s'):format(event, group.matcher, why)
      end
    end
  end
  return true
end

---@param value table
---@return hooks.Hook[]
local function flatten(value)
  local list = {}
  for _, event in ipairs(EVENTS) do
    for _, group in ipairs(value[event] or {}) do
      for _, hook in ipairs(group.hooks) do
        list[#list + 1] = {
          event = event,
          command = hook.command,
          args = hook.args,
          timeout = hook.timeout,
          matches = compile(group.matcher),
        }
      end
    end
  end
  return list
end

---@param hook hooks.Hook
---@return string
function config.line(hook)
  return table.concat({ hook.command, table.unpack(hook.args or {}) }, " ")
end

---The settings are merged by now. A hook counts as the project's unless the user is seen to have written it.
---@param value table
---@return hooks.Hook[]
function config.list(value)
  local text = assert(moonlet.text.decode(moonlet.fs.read(moonlet.paths.config .. "/config.json") or ""))
  local user = moonlet.json.decode(text, { lenient = true })
  local has_project = moonlet.fs.stat(moonlet.paths.project .. "/.moonlet/config.json") ~= nil
  local own = {}
  for _, written in ipairs({
    type(user) == "table" and user.hooks or false,
    moonlet.json.decode(os.getenv("MOONLET_HOOKS") or "") or false,
  }) do
    for _, hook in ipairs(type(written) == "table" and config.check(written) and flatten(written) or {}) do
      own[hook.event .. config.line(hook)] = true
    end
  end
  local list = flatten(value)
  for _, hook in ipairs(list) do
    hook.is_projects = has_project and not own[hook.event .. config.line(hook)]
  end
  return list
end

return config
