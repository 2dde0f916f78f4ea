-- What other features may ask of undo: the runs under way, how to make a change a part of one, what the
-- finished ones have changed, and to take a file back. This loads at every start, and the rest on first use.

---@class undo.Run
---@field agent moonlet.Agent
---@field prompt? string
---@field checkpoint? undo.Checkpoint made at the first call that may change something

local api = {}

---@type table<moonlet.Agent, undo.Run>
api.runs = moonlet.store.undo_runs or {}
moonlet.store.undo_runs = api.runs

---A subagent's changes belong to the run that started it.
---@param agent? moonlet.Agent
---@return undo.Run?
function api.run_of(agent)
  return agent and (api.runs[agent] or api.run_of((agent.options or {}).parent))
end

---Ends a call's part in the checkpoint after `work`, however that ends.
---@generic T
---@param run undo.Run
---@param call moonlet.Call
---@param work fun(call: moonlet.Call): T
---@return T
function api.releasing(run, call, work)
  local function release()
    return run.checkpoint and run.checkpoint:release(call)
  end
  local _ <close> = moonlet.defer(release)
  local result = work(call)
  local task = release()
  if task then
    task:wait()
  end
  return result
end

---A checkpoint knows changes only as those of calls.
---@param agent moonlet.Agent
---@param paths string[]
---@return any call
local function call_that_writes(agent, paths)
  local access = { writes = paths, commands = {} }
  return { id = moonlet.random(4), agent = agent, name = "", args = {}, access = access }
end

---Without this, what `work` changes would count as someone else's. It matters once the run has changed something.
---@param agent moonlet.Agent
---@param paths? string[] what it writes; without them, anything
---@param work function
---@return any result that of `work`
function api.as_part_of_run(agent, paths, work)
  local run = api.run_of(agent)
  if not (run and run.checkpoint) then
    return work()
  end
  local call = call_that_writes(agent, paths or {})
  return api.releasing(run, call, function()
    run.checkpoint:cover(call)
    return work()
  end)
end

---Makes a change that no tool makes one that /undo takes back: with the run under way, or else as a run of its own.
---@param agent moonlet.Agent
---@param change { paths: string[], title: string, make: fun(): any, string? }
---@return any result that of `make`
---@return string? why
function api.backed_up(agent, change)
  if not moonlet.find("command", "undo") then
    return change.make()
  end
  local outer = api.run_of(agent)
  local run = outer or { agent = agent, prompt = change.title }
  local checkpoint = run.checkpoint or require("undo.checkpoint").new(run.agent, run.prompt)
  run.checkpoint = checkpoint
  local call = call_that_writes(agent, change.paths)
  local results = api.releasing(run, call, function()
    local is_covered, why = checkpoint:cover(call)
    return is_covered and { change.make() } or { false, "no backup could be made for /undo: " .. why }
  end)
  if not outer then
    checkpoint
      :queue(function()
        checkpoint:finish()
      end)
      :wait()
  end
  return results[1], results[2]
end

---How the files differ now from what they were before a session's runs. Raises if a checkpoint is damaged.
---@param agent moonlet.Agent
---@param scope string "run" for the last run whose changes stand, or "session" for all such
---@param limit integer the most changes to list
---@return undo.Standing
function api.changes(agent, scope, limit)
  return require("undo.standing")(agent, scope, limit)
end

---Makes all the paths hold what is wanted, or none. What they held is kept, and the model is told.
---Raises on failure.
---@param agent moonlet.Agent
---@param wanted undo.Wanted[] in the order in which it is to be done
---@param objection fun(): string? asked at the last moment, after all waiting
---@return string? folder where that is kept, if anything was taken away
function api.take_back(agent, wanted, objection)
  return require("undo.take_back")(agent, wanted, objection)
end

return api
