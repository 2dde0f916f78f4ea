-- A subagent that works in a copy of the workspace, whose change is then merged back.

local worktrees = require("worktrees.api")

local WAIT_SECONDS = 0.05
local NOT_MERGED = [[
[None of its change is in the workspace, because %s. It is kept in %s. To bring it in, make these edits by hand:]
%s]]

---@class moonlet.Outcome
---@field merge_report? string what became of an isolated subagent's change; not public

local running = 0

---@param agent moonlet.Agent
---@return table place closing it lets the next one start
local function take_place(agent)
  local at_once = worktrees.at_once(agent:model())
  while running >= at_once do
    moonlet.sleep(WAIT_SECONDS)
  end
  running = running + 1
  return moonlet.defer(function()
    running = running - 1
  end)
end

---@param agent moonlet.Agent
---@param copy worktrees.Copy
---@param outcome moonlet.Outcome
local function merge_back(agent, copy, outcome)
  local change = copy:change()
  if not change.files[1] then
    return
  end
  local has_finished = outcome.status == "done" or outcome.status == "refused"
  ---@type worktrees.Merge?, string?
  local merge, why = nil, not has_finished and "it did not finish" or copy:objection()
  if not why then
    merge, why = change:apply(agent, "a subagent's change")
  end
  if merge then
    outcome.merge_report = ("[Its change is merged into the workspace: %s.]"):format(change:summary())
    return
  end
  outcome.kind = has_finished and "conflict" or outcome.kind
  outcome.merge_report = NOT_MERGED:format(why, change:save(), change:diff_for(agent))
end

---@param agent moonlet.Agent
---@param text string
---@return moonlet.Outcome
local function work(agent, text)
  local _ <close> = take_place(agent)
  local copies = worktrees.copies()
  local _ <close> = moonlet.defer(function()
    copies:discard()
  end)
  local options, copy = agent.options, copies:add("subagent")
  local worker = worktrees.start_worker({ copy = copy, agent = agent })
  local outcome = worker:work({
    text = text,
    is_subagent = true,
    options = {
      name = options.name,
      prompt = options.prompt,
      tools = moonlet.json.array(options.tools),
      model = options.model,
      mode = options.mode,
      max_turns = options.max_turns,
    },
  }).outcome
  worker:stop():wait()
  worker:pass_on_denials(outcome)
  merge_back(agent, copy, outcome)
  copies:discard():wait()
  return outcome
end

---@param agent moonlet.Agent a subagent, which stands for the one in the other process
---@param text string
---@return moonlet.Outcome
return function(agent, text)
  moonlet.call("show", { type = "run", agent = agent, text = moonlet.text.masked(text) })
  local has_run, outcome = pcall(work, agent, text)
  if not has_run then
    outcome = { text = "", status = "failed", error = tostring(outcome), turns = 0 }
  end
  outcome.session_id, outcome.is_error = agent.id, outcome.status ~= "done"
  moonlet.call("show", { type = "done", agent = agent, outcome = outcome })
  return outcome
end
