-- --best-of and /best-of: several attempts at one task, each in a copy of the workspace, of which one is applied.

local MAX_ATTEMPTS = 32

---@param count integer
---@return boolean, string
local function check_count(count)
  return count >= 1 and count <= MAX_ATTEMPTS, ("must be from 1 to %d"):format(MAX_ATTEMPTS)
end

moonlet.setting({
  name = "best_of",
  type = "integer",
  check = check_count,
  description = "Make this many attempts, and apply the best",
})
moonlet.setting({
  name = "best_of_pick",
  choices = { "first", "smallest", "model", "user" },
  placeholder = "HOW",
  description = "Which attempt wins",
})
moonlet.setting({
  name = "best_of_models",
  type = "list",
  placeholder = "NAMES",
  merge = function(_, stronger)
    return stronger
  end,
  description = "The models that make the attempts",
})

---What /best-of has asked for, until the run begins.
---@type table<moonlet.Agent, integer?>
local asked = {}

moonlet.on("run", function(event, proceed)
  local agent = event.agent
  local count = asked[agent] or moonlet.settings.best_of or 1
  asked[agent] = nil
  local is_users = count > 1
    and not (event.source or agent.options.parent or moonlet.store.works_in_copy_for_parent)
  if not (is_users and (event.text or agent:state("goal"))) then
    return proceed(event)
  elseif require("std.mode").of(agent) == "plan" then
    warn("plan mode changes nothing, so there is only one attempt")
    return proceed(event)
  end
  return require("best_of.race").run(event, count)
end, { order = "best_of" })

moonlet.command({
  name = "best-of",
  usage = 'N [--until "COMMAND"] TASK',
  group = "Project",
  description = "Make several attempts at a task, and apply the best.",
  run = function(text, agent)
    local digits, rest = (text .. " "):match("^(%d+)%s+(.*)$")
    local count = math.tointeger(tonumber(digits or "")) or 0
    local quote, check, task = (rest or ""):match("^%-%-until[=%s]%s*([\"'])(.-)%1%s+(.*)$")
    task = (task or rest or ""):match("^(.-)%s*$")
    local is_check_misread = not quote and task:find("^%-%-until") or check and not check:find("%S")
    if not check_count(count) or is_check_misread or task == "" and not (check or agent:state("goal")) then
      local usage = 'usage: /best-of N [--until "COMMAND"] TASK, where N is from 1 to %d'
      return { text = usage:format(MAX_ATTEMPTS), is_error = true, kind = "usage" }
    elseif check then
      require("goals.api").adopt(agent, { command = check, is_own = true })
    end
    asked[agent] = count
    local _ <close> = moonlet.defer(function()
      asked[agent] = nil
    end)
    return task == "" and agent:run() or agent:input(task)
  end,
})
