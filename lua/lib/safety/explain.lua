-- What /audit and /permissions show.

local mode = require("mode")
local rule = require("safety.rule")
local rulebook = require("safety.rulebook")

local DEFAULT_DECISIONS, MAX_DECISIONS, RECENT_DECISIONS = 50, 10000, 5
local USAGE = "usage: /permissions [check COMMAND | check Read(PATH) | allow RULE | forget RULE]"
---The tool and the list of `access` with which `check` tries each kind of rule.
local TRIALS = {
  command = { "bash", "commands" },
  read = { "read_file", "reads" },
  write = { "edit_file", "writes" },
  host = { "web_fetch", "hosts" },
}

local explain = {}

---@param entry table a note
---@return string
local function describe(entry)
  local subject = entry.subject and " " .. require("safety.places").shown(entry.subject):gsub("%s+", " ")
    or ""
  return ("%s  %-5s  %s%s%s  (%s%s)"):format(
    os.date("%H:%M:%S", math.floor(entry.time)),
    entry.decision,
    entry.agent and "subagent: " or "",
    entry.tool,
    subject,
    entry.by,
    entry.reason and ": " .. entry.reason or ""
  )
end

---@param path? string
---@param count integer
---@return string[] lines the last `count`
---@return integer total
local function decisions(path, count)
  local last, total = {}, 0
  if path and moonlet.fs.stat(path) then
    for entry in require("session.store").entries(path) do
      if entry.type == "note" and entry.kind == "permission" then
        total = total + 1
        last[total], last[total - count] = describe(entry), nil
      end
    end
  end
  return table.move(last, math.max(total - count, 0) + 1, total, 1, {}), total
end

---From the shell the session is always a new one, so the latest is meant.
---@param agent moonlet.Agent
---@return string? path
local function session_of(agent)
  local is_new = agent.path and not moonlet.fs.stat(agent.path)
  return is_new and (require("session.store").list({ limit = 1 })[1] or {}).path or agent.path
end

---@param text string
---@param agent moonlet.Agent
---@return string|moonlet.Result
function explain.audit(text, agent)
  local count = text == "" and DEFAULT_DECISIONS or math.tointeger(tonumber(text))
  if not count or count < 1 or count > MAX_DECISIONS then
    return {
      text = ("usage: /audit [COUNT], from 1 to %d"):format(MAX_DECISIONS),
      is_error = true,
      kind = "usage",
    }
  end
  local lines, total = decisions(session_of(agent), count)
  if total > count then
    table.insert(lines, 1, ("The last %d of %d decisions; /audit COUNT shows more."):format(count, total))
  end
  return lines[1] and table.concat(lines, "\n")
    or agent.path and "No decisions yet."
    or "Nothing is stored with --no-session."
end

---@param agent moonlet.Agent
---@return string
local function overview(agent)
  local lines, rules =
    { ("Mode: %s%s"):format(mode.of(agent), mode.is_sandboxed(agent) and ", with the sandbox" or "") },
    rulebook.current()
  for _, effect in ipairs(rulebook.EFFECTS) do
    for _, listed in ipairs(rules[effect]) do
      lines[#lines + 1] = ("%-5s  %s  (%s)"):format(effect, listed.text, listed.source)
    end
  end
  lines[#lines + 1] = lines[2] and "Deny beats ask, and ask beats allow." or "There are no rules."
  local recent = decisions(session_of(agent), RECENT_DECISIONS)
  lines[#lines + 1] = recent[1] and "\nThe latest decisions:\n" .. table.concat(recent, "\n")
  return table.concat(lines, "\n")
end

---Judges a call without making it, and without running hooks.
---@param text string a command, or a call written like a rule
---@param agent moonlet.Agent
---@return string
local function check(text, agent)
  local written = rule.parse(text, "deny")
  local tool = written and written.tool and not written.kind and moonlet.find("tool", written.tool)
  local kind = written and not written.tool and written.kind
  local access = {
    readonly = kind == "read" or kind == "host" or tool and tool.readonly,
    reads = {},
    writes = {},
    commands = {},
    hosts = {},
  }
  local name, list = table.unpack(TRIALS[kind or "command"])
  if not tool then
    local subject = kind and written and written.pattern or text
    access[list][1] = (kind == "read" or kind == "write") and moonlet.fs.resolve(subject) or subject
  end
  local judge = require("safety.judge")
  local call = { name = tool and tool.name or name, args = {}, agent = agent, access = access }
  local verdict = judge.within_limits(call --[[@as moonlet.Call]], judge.by_mode)
  return ("%s: %s%s"):format(
    verdict.decision,
    verdict.reason,
    verdict.rule and "\nThis would allow it: " .. verdict.rule or ""
  )
end

---@param text string
---@param agent moonlet.Agent
---@return string|moonlet.Result|nil, string?
function explain.permissions(text, agent)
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
    return {
      text = why --[[@as string]],
      is_error = true,
      kind = "usage",
    }
  end
  local saved, problem = rulebook.save(made.text, action == "allow")
  return saved and ("%s %s for this project."):format(action == "allow" and "Saved" or "Forgot", made.text),
    problem
end

return explain
