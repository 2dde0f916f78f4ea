-- The front end of a moonlet that works in a copy for another. That one keeps the budgets, and has the user.

local conversation = require("worktrees.copies.conversation")
local exact_path = require("worktrees.exact_path")
local link = require("worktrees.copies.link")
local lists = require("std.lists")

local paths, settings = moonlet.paths, moonlet.settings

local IS_A_COPY = "You now work in %s, a copy of %s. Use the copy's files; your changes are brought back."

---@class worktrees.Job
---@field text? string without one, the goal is the task
---@field images? moonlet.Image[]
---@field options moonlet.AgentOptions
---@field is_subagent? boolean
---@field wants_sandbox? boolean unless the user has ruled that out
---@field temperature? number
---@field goal? goals.Handover
---@field conversation? worktrees.Conversation so far
---@field source_root? string of the tree that was copied
---@field usual_model? string
---@field settings? table<string, any>
---@field projects_parts? string[]

---@type rpc.Peer
local parent
---@type moonlet.Agent
local agent

---@param call moonlet.Call
---@return table
local function plain_call(call)
  return { id = call.id, name = call.name, args = call.args, access = call.access, nested = call.nested }
end

---@param is_followed boolean
local function forward_events(is_followed)
  moonlet.on("show", function(event)
    if event.type == "print" or event.type == "notice" and event.level ~= "info" then
      parent:notify("say", { type = event.type, text = event.text })
    elseif is_followed and event.agent == agent and (event.type == "call" or event.type == "result") then
      local call = plain_call(event.call)
      parent:notify(
        "show",
        { type = event.type, call = call, result = event.result, seconds = event.seconds }
      )
    end
  end, { order = "base" })

  moonlet.on("ask", function(event)
    local question =
      { kind = event.kind, question = event.question, choices = event.choices, secret = event.secret }
    local verdict = event.verdict
    question.call, question.preview = event.call and plain_call(event.call), event.preview
    question.verdict = verdict
      and {
        decision = "ask",
        reason = verdict.reason,
        hint = verdict.hint,
        rule = verdict.rule,
        rules = verdict.rules,
      }
    local answer, problem = parent:request("ask", question)
    return answer, problem and problem.message
  end, { order = "outermost" })
end

---Each request is one of the parent's turns, and --max-cost goes by what all have spent.
local function share_budgets()
  local spent = { usage = {} }
  moonlet.on("model", function(event, proceed)
    local turn = parent:request("turn", {}) or { refusal = "the run has ended" }
    if turn.refusal then
      return { text = turn.refusal, is_error = true, kind = "limit" }
    end
    spent.turns, spent.usage.cost_usd = turn.spent.turns, turn.spent.usage.cost_usd
    event.spent = spent
    local reply = { is_error = true }
    local _ <close> = moonlet.defer(function()
      parent:notify(
        "spent",
        { turn = turn.id, usage = reply.usage, is_error = reply.is_error, kind = reply.kind }
      )
    end)
    reply = proceed(event)
    return reply
  end, { order = "outermost" })
end

---So that the parent can tell the model's work from by-products.
local function report_work()
  moonlet.on("execute", function(call, proceed)
    if call.access.writes[1] and not call.access.commands[1] then
      local writes = {}
      for index, path in ipairs(call.access.writes) do
        writes[index] = exact_path.encode(path)
      end
      parent:notify("writes", { writes = writes })
    end
    return proceed(call)
  end)

  moonlet.on("goals.check", function(event, proceed)
    parent:request("begin_aside", { is_check = true })
    local result = proceed(event)
    parent:request("end_aside", { is_check = true, has_passed = not result.is_error, output = result.text })
    return result
  end)
end

---@param job worktrees.Job
---@return moonlet.Agent
local function make_agent(job)
  local options = job.options
  options.store, options.parent = false, job.is_subagent and assert(moonlet.agent({ store = false })) or nil
  local made = assert(moonlet.agent(options))
  local root = options.parent or made
  -- The user may have switched models since the start.
  if not options.model and require("models.api").full_name(root:model()) ~= job.usual_model then
    root.options.model = job.usual_model
  end
  return made
end

---@param job worktrees.Job
---@return integer seq of the last entry that the parent has too
local function take_up(job)
  local source, root = assert(job.source_root), paths._stand_in.root
  local so_far, seq = job.conversation, 0
  if so_far then
    so_far.state = conversation.moved(so_far.state, source, root)
    seq = conversation.give(agent, so_far)
  end
  if so_far and so_far.entries[1] or (job.text or ""):find(source, 1, true) then
    agent:append({ type = "user", source = "folder", text = IS_A_COPY:format(root, source) })
  end
  if job.goal then
    job.goal.command = conversation.move_paths(job.goal.command, source, root)
    require("goals.api").adopt(agent, job.goal)
  end
  return seq
end

---Raises on failure.
---@param job worktrees.Job
local function prepare(job)
  local missing = lists.without(job.projects_parts, require("worktrees.copies.launch").projects_parts())
  if missing[1] then
    local problem = "the project's .moonlet has changed since it was loaded (%s); /reload loads it again"
    error(problem:format(missing[1]), 0)
  end
  for name, value in pairs(job.settings) do
    settings[name] = value
  end
  settings.temperature = job.temperature or settings.temperature
  agent = make_agent(job)
  forward_events(job.is_subagent or false)
  share_budgets()
  report_work()
  require("worktrees.copies.bounds")(assert(job.source_root))
  if settings.worktree_setup then
    parent:request("begin_aside", {})
    local _, why = require("worktrees.include").run_setup(agent)
    parent:request("end_aside", {})
    if why then
      error(why, 0)
    end
  end
  local sandbox = require("sandbox.api")
  if job.wants_sandbox and settings.sandbox == nil and sandbox.can_confine() and sandbox.is_isolated() then
    settings.sandbox = true
  end
end

---@param job worktrees.Job
---@return worktrees.Report
local function work(job)
  job.source_root = exact_path.decode(assert(job.source_root))
  prepare(job)
  local seq = take_up(job)
  local message = { text = job.text, images = job.images }
  -- The parent has dealt with commands and @paths. Only an input is held to --schema.
  local outcome = job.text
      and settings.schema
      and agent:input({ attachments = { job.text }, images = job.images })
    or agent:run(message)
  local report = {
    outcome = {
      text = outcome.text,
      status = outcome.status,
      error = outcome.error,
      kind = outcome.kind,
      turns = outcome.turns,
      denied = outcome.denied,
    },
    has_reached_goal = job.goal and not agent:state("goal"),
    conversation = conversation.take(agent, seq),
  }
  return conversation.moved(report, paths._stand_in.root, job.source_root)
end

---@param problem? string with the settings or the scripts
---@return integer exit_code
return function(problem)
  if problem or not paths._stand_in then
    moonlet.term.write((problem or "_MOONLET_WORKER is moonlet's own variable; unset it") .. "\n")
    return 2
  end
  -- Standard output is the link's.
  io.output(io.stderr)
  ---@type goals.Handover?
  local goal
  parent = link.open(moonlet.stdio(), {
    work = function(job)
      goal = job.goal
      return work(job)
    end,
    check = function()
      require("goals.api").adopt(agent, goal --[[@as goals.Handover]])
      return { has_passed = not require("goals.api").check(agent, agent:state("goal")).is_error }
    end,
  })
  link.serve(parent, moonlet.stdio())
  return 0
end
