-- Undo: a checkpoint for each run that changes files, and the commands that go back to one.

---@class undo.Run
---@field agent moonlet.Agent
---@field prompt? string
---@field checkpoint? undo.Checkpoint made at the first call that may change something

---@type table<moonlet.Agent, undo.Run>
local runs = moonlet.store.undo_runs or {}
moonlet.store.undo_runs = runs

---A subagent's changes belong to the run that started it.
---@param agent? moonlet.Agent
---@return undo.Run?
local function run_of(agent)
  return agent and (runs[agent] or run_of(agent.options.parent))
end

---@param call moonlet.Call
---@return any
local function needs_backup(call)
  -- A subagent's own calls come through here.
  if call.access.readonly or call.name == "task" then
    return false
  elseif call.name ~= "bash" or call.access.writes[1] then
    return true
  elseif not moonlet.paths.repo then
    -- Only a repository has snapshots.
    return false
  end
  return not require("permissions.api").changes_no_file(call.args.command, true)
end

moonlet.on("run", function(event, proceed)
  local agent = event.agent
  if run_of(agent) then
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
  local run = needs_backup(call) and run_of(call.agent)
  if run then
    run.checkpoint = run.checkpoint or require("undo.checkpoint").new(run.agent, run.prompt)
    local is_covered, why = run.checkpoint:cover(call)
    if not is_covered then
      return nil, "Not run, because no backup could be made for /undo: " .. why
    end
  end
  return proceed(call)
end, { order = "undo" })

for _, command in ipairs({
  { "undo", "commands", "Take back the last run's changes to files.", "[skip]" },
  { "redo", "commands", "Bring back what /undo took back.", "[skip]" },
  { "diff", "commands", "Show the last run's changes to files." },
  { "rewind", "rewind", "Go back in the conversation, the files, or both.", "[N] [both|conversation|files]" },
  { "retry", "rewind", "Run the last prompt again." },
}) do
  local name, module, description, usage = table.unpack(command)
  moonlet.command({
    name = name,
    description = description,
    usage = usage,
    group = "Session",
    complete = usage and function()
      return name == "rewind" and { "both", "conversation", "files" } or { "skip" }
    end,
    run = function(text, agent)
      return require("undo." .. module)[name](text, agent)
    end,
  })
end
