-- Running the attempts side by side, until one has won or all have ended.

local Attempt = require("best_of.attempt")
local Rows = require("best_of.rows")
local ending = require("best_of.ending")
local lists = require("std.lists")
local worktrees = require("worktrees.api")

local settings = moonlet.settings

local COOLEST, WARMEST = 0.2, 1.0
local HOLD_SECONDS = 0.05

---@class best_of.Race
---@field agent moonlet.Agent
---@field event table the `run` event
---@field goal? goals.Handover
---@field pick string
---@field so_far worktrees.Conversation before the prompt
---@field attempts best_of.Attempt[]
---@field at_once integer
---@field copies worktrees.Copies
---@field rows best_of.Rows
---@field is_confirming? boolean
---@field winner? best_of.Attempt
---@field halt? string why no further attempt may be applied
---@field is_over? boolean
local Race = {}
Race.__index = Race

---@param position integer among the attempts of one model
---@param count integer of those
---@return number?
local function temperature_for(position, count)
  if count == 1 then
    return settings.temperature
  end
  local coolest = settings.temperature or COOLEST
  local warmest = math.max(WARMEST, coolest + COOLEST)
  return math.floor((coolest + (warmest - coolest) * (position - 1) / (count - 1)) * 100 + 0.5) / 100
end

---@param count integer
function Race:plan(count)
  local models, names, totals, made = settings.best_of_models, {}, {}, {}
  for number = 1, count do
    names[number] = models[1] and models[(number - 1) % #models + 1] or false
    totals[names[number]] = (totals[names[number]] or 0) + 1
  end
  for number, name in ipairs(names) do
    made[name] = (made[name] or 0) + 1
    self.attempts[number] = Attempt.new(self.agent, {
      number = number,
      model = name or nil,
      temperature = temperature_for(made[name], totals[name]),
      on_change = function(attempt)
        self.rows:update(attempt)
      end,
    })
  end
  self.at_once = count
  for name in pairs(totals) do
    self.at_once = math.min(self.at_once, worktrees.at_once(self.agent:model(name or nil)))
  end
end

---@return best_of.Attempt?
function Race:next_waiting()
  return lists.find(self.attempts, function(attempt)
    return not attempt.task
  end)
end

---@return boolean
function Race:is_spent()
  local cost = 0
  for _, attempt in ipairs(self.attempts) do
    cost = cost + (attempt.agent:usage().cost_usd or 0)
    if attempt.worker and attempt.worker.is_out_of_turns then
      return true
    end
  end
  return cost >= (settings.max_cost or math.huge)
end

---An attempt that goes nowhere must not use up the budgets while others wait for their first turn.
---@param attempt best_of.Attempt
---@return string? why it may take no further turn
function Race:objection_to(attempt)
  -- A winner would make the request a waste.
  while self.is_confirming do
    moonlet.sleep(HOLD_SECONDS)
  end
  local count = #self.attempts
  local has_had_its_share = attempt:turns() >= math.max(settings.max_turns // count, 1)
    or (attempt.agent:usage().cost_usd or 0) >= (settings.max_cost or math.huge) / count
    or moonlet.now() - attempt.started >= (settings.timeout or math.huge) / math.ceil(count / self.at_once)
  if has_had_its_share and attempt:turns() > 0 and self:next_waiting() then
    return "it has had its share of the budgets, and made way for the next"
  end
end

---@param attempt best_of.Attempt
---@param ended moonlet.Channel
function Race:start(attempt, ended)
  local options = self.agent.options
  local job = {
    text = self.event.text,
    images = self.event.images,
    options = { prompt = options.prompt, tools = options.tools, model = options.model },
    wants_sandbox = true,
    goal = self.goal,
    conversation = self.so_far,
  }
  attempt.task = moonlet.spawn(function()
    attempt:run(self.copies, job, function()
      return self:objection_to(attempt)
    end)
    ended:send(attempt)
  end)
end

---@param attempt best_of.Attempt
function Race:put_forward(attempt)
  self.is_confirming = true
  local has_won, halt = require("best_of.confirm")(self.agent, attempt)
  self.winner, self.halt = has_won and attempt or nil, halt
  self.is_confirming = has_won or halt ~= nil
end

function Race:find_winner()
  local ended, running, finished = moonlet.channel(), 0, {}
  while not (self.winner or self.halt) do
    while running < self.at_once and self:next_waiting() and not self:is_spent() do
      self:start(self:next_waiting() --[[@as best_of.Attempt]], ended)
      running = running + 1
    end
    if running == 0 then
      break
    end
    local attempt = ended:receive()
    running = running - 1
    if attempt.status == "eligible" and self.pick == "first" and not attempt.tampered[1] then
      self:put_forward(attempt)
    elseif attempt.status == "eligible" then
      table.insert(finished, attempt)
    end
  end
  if self.winner or self.halt then
    return
  end
  local contest = { task = self.event.text or "Make the check pass.", pick = self.pick, attempts = finished }
  local in_order = require("best_of.judge").order(self.agent, contest)
  while in_order[1] and not (self.winner or self.halt) do
    self:put_forward(table.remove(in_order, 1))
  end
end

---@param agent moonlet.Agent
---@return string? problem
local function obstacle(agent)
  local why = worktrees.obstacle()
  if why then
    return "several attempts can't be made: " .. why
  elseif settings.best_of_pick == "user" and moonlet.store.is_one_shot and not moonlet.term.interactive then
    return "--best-of-pick user needs a terminal; choose first, smallest or model"
  end
  for _, name in ipairs(settings.best_of_models[1] and settings.best_of_models or { false }) do
    local model = agent:model(name or nil)
    if model.error then
      return model.error
    end
  end
end

---@param event table the `run` event
---@param count integer
---@return any outcome
function Race.run(event, count)
  local agent = event.agent
  local problem = obstacle(agent)
  if problem then
    return { text = problem, is_error = true, kind = "usage" }
  end
  local goal = require("goals.api").hand_over(agent)
  local self = setmetatable({ agent = agent, event = event, goal = goal, attempts = {} }, Race)
  self.pick, self.so_far =
    settings.best_of_pick or goal and "first" or "model", worktrees.conversation_of(agent)
  self:plan(count)
  local is_copied, copies = pcall(worktrees.copies)
  if not is_copied then
    return { text = copies, is_error = true }
  end
  self.copies = copies
  local _ <close> = moonlet.defer(function()
    return self.is_over or ending.when_done(self)
  end)
  self.rows = Rows.show(agent, self.attempts)
  ending.record_prompt(self)
  self:find_winner()
  return ending.conclude(self)
end

return Race
