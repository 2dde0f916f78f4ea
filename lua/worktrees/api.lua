-- What other features may do with copies of the workspace. Each answer loads only what it needs.

local DEFAULT_AT_ONCE = 8

local api = {}

---@return string? why work can't be done in copies here
function api.obstacle()
  if not moonlet.find("setting", "worktree") then
    return "the worktrees feature is disabled"
  end
  return require("worktrees.copies.launch").obstacle()
end

---@param model moonlet.Model
---@return integer count of the processes that may work at once
function api.at_once(model)
  return moonlet.settings.max_parallel or require("models.api").slots(model) or DEFAULT_AT_ONCE
end

---Takes note of the workspace as it is now. Raises on failure.
---@return worktrees.Copies
function api.copies()
  return require("worktrees.copies.copies").open()
end

---Raises on failure.
---@param options worktrees.WorkerOptions
---@return worktrees.Worker
function api.start_worker(options)
  return require("worktrees.copies.worker_process").start(options)
end

---@param agent moonlet.Agent
---@return worktrees.Conversation
function api.conversation_of(agent)
  return require("worktrees.copies.conversation").take(agent)
end

---@param agent moonlet.Agent
---@param conversation worktrees.Conversation
function api.add_conversation(agent, conversation)
  require("worktrees.copies.conversation").give(agent, conversation)
end

return api
