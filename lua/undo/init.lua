-- Undo: a checkpoint for each run that changes files, and the commands that go back to one.

local api = require("undo.api")

local runs = api.runs

---@param call moonlet.Call
---@param run undo.Run
---@return any
local function needs_backup(call, run)
  -- A subagent's own calls come through here.
  if call.access.readonly or call.name == "task" then
    return false
  elseif call.name ~= "bash" or call.access.writes[1] then
    return true
  end
  -- Outside a repository, a command is followed only in the files that a tool has written.
  return (moonlet.paths.repo or run.checkpoint)
    and not require("permissions.api").changes_no_file(call.args.command, true)
end

moonlet.on("run", function(event, proceed)
  local agent = event.agent
  if api.run_of(agent) then
    return proceed(event)
  elseif agent:prompt() then
    require("undo.announce").deliver(agent)
  end
  ---@type undo.Run
  local run = { agent = agent, prompt = event.text }
  runs[agent] = run
  local _ <close> = moonlet.defer(function()
    runs[agent] = nil
    if run.checkpoint then
      run.checkpoint:finish_before_done()
    end
  end)
  return proceed(event)
end, { order = "undo" })

moonlet.on("execute", function(call, proceed)
  local run = api.run_of(call.agent)
  if run and needs_backup(call, run) then
    run.checkpoint = run.checkpoint or require("undo.checkpoint").new(run.agent, run.prompt)
    local is_covered, why = run.checkpoint:cover(call)
    if not is_covered then
      return nil, "Not run, because no backup could be made for /undo: " .. why
    end
  end
  return proceed(call)
end, { order = "undo" })

-- What the other layers do after a call, such as running a formatter, is the call's work too.
moonlet.on("tool", function(call, proceed)
  local run = api.run_of(call.agent)
  if not run then
    return proceed(call)
  end
  return api.releasing(run, call, proceed)
end, { order = "outermost" })

---@param name string
---@param module string
---@param description string
---@param usage? string its lower-case words are offered as completions
local function command(name, module, description, usage)
  moonlet.command({
    name = name,
    description = description,
    usage = usage,
    group = "Session",
    complete = usage and function()
      return assert(moonlet.regex("[a-z]+")):all(usage)
    end,
    run = function(text, agent)
      return require("undo." .. module)[name](text, agent)
    end,
  })
end

command("undo", "commands", "Take back the last run's changes to files.", "[PATH|list|skip]")
command("redo", "commands", "Bring back what /undo took back.", "[skip]")
command("diff", "commands", "Show the last run's changes to files, or all.", "[all]")
command(
  "rewind",
  "rewind",
  "Go back in the conversation, the files, or both.",
  "[N] [both|conversation|files]"
)
command("retry", "rewind", "Run the last prompt again.")
