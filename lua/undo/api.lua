-- The runs under way, and how another feature makes its own changes to files a part of one.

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
  local access = { writes = paths or {}, commands = {} }
  ---@type any
  local call = { id = moonlet.random(4), agent = agent, name = "", args = {}, access = access }
  return api.releasing(run, call, function()
    run.checkpoint:cover(call)
    return work()
  end)
end

return api
