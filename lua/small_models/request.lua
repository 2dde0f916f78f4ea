-- A prompt for a small model that no failed check comes with: a question, a change, or something to run.

local ask = require("small_models.ask")
local files = require("small_models.files")
local intent = require("small_models.intent")
local leash = require("small_models.leash")
local message = require("small_models.message")
local notice = require("std.notice")
local tools = require("small_models.tools")

local MAX_TRIES, TURNS_FOR_LOOKING = 3, 3
local TEST_SECONDS = 3600

local request = {}

---The files that each agent was shown last, which a prompt such as "now the same for zero" is about.
---@type table<moonlet.Agent, string[]>
local recent = setmetatable({}, { __mode = "k" })

---@param agent moonlet.Agent
---@param shown small_models.File[]
local function remember(agent, shown)
  local paths = {}
  for index, file in ipairs(shown) do
    paths[index] = file.path
  end
  recent[agent] = paths[1] and paths or recent[agent]
end

---Words alone are an answer. Code that could not be used, or a reply that was cut off, is not.
---@param answer small_models.Answer
---@return boolean
local function is_failed_edit(answer)
  return answer.problem and not answer.outcome.is_error and (answer.has_code or answer.is_cut) or false
end

---@param event table
---@param proceed fun(event: table): moonlet.Outcome
---@param task small_models.Task
---@param shown small_models.File[]
---@return moonlet.Outcome
local function change(event, proceed, task, shown)
  local agent = event.agent
  local question = { prompt = task.prompt, files = shown }
  remember(agent, shown)
  event.text = message.with_files(task, shown, message.form(shown))
  local answer = ask(event, proceed, question)
  for _ = 2, MAX_TRIES do
    if not is_failed_edit(answer) then
      break
    end
    local text = answer.problem .. "\n\n" .. message.form(shown)
    answer = ask({ agent = agent, source = "small", text = text }, proceed, question)
  end
  if is_failed_edit(answer) then
    local problem = "the model gave no edit that could be made. " .. answer.problem
    return { text = answer.outcome.text, status = "failed", error = problem, is_error = true }
  end
  return answer.outcome
end

---@param event table a `run` event with the user's text
---@param proceed fun(event: table): moonlet.Outcome
---@return moonlet.Outcome
function request.run(event, proceed)
  local agent = event.agent
  local task = { prompt = message.prompt_of(event.text), recent = recent[agent] }
  local wish = intent.of(task.prompt)
  local may_edit = wish == "change"
    and not moonlet.settings.schema
    and require("std.mode").of(agent) ~= "plan"
  local shown = may_edit and files.for_change(agent, task) or {}
  if files.editable(shown)[1] then
    tools.withhold(agent, true)
    return change(event, proceed, task, shown)
  end
  shown = files.named(agent, task)
  remember(agent, shown)
  local is_question = wish == "question"
  tools.withhold(agent, is_question and (shown[1] ~= nil or not intent.is_about_the_project(task.prompt)))
  event.text = message.with_files(task, shown)
  return leash(event, proceed, is_question and TURNS_FOR_LOOKING or nil)
end

---A small model is not reminded to test. The tests are run for it, and the receipt tells the user how they went.
---@param agent moonlet.Agent
---@param command string
function request.run_tests(agent, command)
  notice(agent, "Checking: %s", command)
  local result = agent:call("bash", { command = command, timeout = TEST_SECONDS })
  require("receipt.api").note_check(agent, command, result, true)
  if result.is_error and result.details then
    local text = ("After that change, `%s` fails:\n%s"):format(
      command,
      require("small_models.failure")(result.text)
    )
    agent:append({ type = "user", source = "small", text = text })
  end
end

return request
