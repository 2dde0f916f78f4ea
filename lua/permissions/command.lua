-- /permissions.

local decisions = require("permissions.decisions")
local foresee = require("permissions.foresee")
local mode = require("std.mode")
local rule = require("permissions.rule")
local rulebook = require("permissions.rulebook")
local saved = require("permissions.saved")

local RECENT_DECISIONS = 5
local USAGE = "usage: /permissions [check COMMAND | check Read(PATH) | allow RULE | forget RULE]"
---The tool and the list of `access` with which `check` tries each kind of rule.
local TRIALS = {
  command = { "bash", "commands" },
  read = { "read_file", "reads" },
  write = { "edit_file", "writes" },
  host = { "web_fetch", "hosts" },
}

---@param agent moonlet.Agent
---@return string
local function overview(agent)
  local lines = { "Mode: " .. mode.of(agent) .. (mode.is_sandboxed(agent) and ", with the sandbox" or "") }
  local rules = rulebook.current()
  for _, effect in ipairs(rulebook.EFFECTS) do
    for _, listed in ipairs(rules[effect]) do
      lines[#lines + 1] = ("%-5s  %s  (%s)"):format(effect, listed.text, listed.source)
    end
  end
  lines[#lines + 1] = lines[2] and "Deny beats ask, and ask beats allow." or "There are no rules."
  local recent = decisions.latest(agent, RECENT_DECISIONS)
  lines[#lines + 1] = recent[1] and "\nThe latest decisions:\n" .. table.concat(recent, "\n")
  return table.concat(lines, "\n")
end

---@param text string a command, or a call written like a rule
---@return string tool
---@return moonlet.Access
local function trial_call(text)
  local access = { readonly = false, reads = {}, writes = {}, commands = {}, hosts = {} }
  local written = rule.parse(text, "deny")
  if written and written.kind and not written.tool then
    local kind, subject = written.kind, written.pattern
    local name, list = table.unpack(TRIALS[kind])
    access[list][1] = (kind == "read" or kind == "write") and moonlet.fs.resolve(subject) or subject
    access.readonly = kind == "read" or kind == "host"
    return name, access
  end
  local tool = written and not written.kind and moonlet.find("tool", written.tool)
  if tool then
    access.readonly = tool.readonly == true
    return tool.name, access
  end
  access.commands[1] = text
  return "bash", access
end

---Judges a call without making it, and without running hooks.
---@param text string
---@param agent moonlet.Agent
---@return string
local function check(text, agent)
  local verdict = foresee.verdict(agent, trial_call(text))
  local remedy = verdict.rule and "\nThis would allow it: " .. verdict.rule or ""
  return ("%s: %s%s"):format(verdict.decision, verdict.reason, remedy)
end

---@param text string
---@param agent moonlet.Agent
---@return any, string?
return function(text, agent)
  local action, rest = text:match("^(%S+)%s+(.+)$")
  if text == "" then
    return overview(agent)
  elseif action == "check" then
    return check(rest, agent)
  elseif action ~= "allow" and action ~= "forget" then
    return { text = USAGE, is_error = true, kind = "usage" }
  end
  local made, why = rule.parse(rest, "allow")
  if not made then
    return { text = why, is_error = true, kind = "usage" }
  end
  local is_done, problem = (action == "allow" and saved.add or saved.forget)(made.text)
  return is_done and ("%s %s for this project."):format(action == "allow" and "Saved" or "Forgot", made.text),
    problem
end
