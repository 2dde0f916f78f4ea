-- The `ask` operation on the page. A question stays open until it is answered or its task is cancelled.

local http = require("front.http")

local json = moonlet.json

---@class panel.Questions
---@field feed panel.Feed
---@field open table[] as the page sees them
---@field answers table<string, moonlet.Channel>
local Questions = {}
Questions.__index = Questions

---@param feed panel.Feed
---@return panel.Questions
function Questions.new(feed)
  local open = json.array()
  feed:set({ questions = open })
  return setmetatable({ feed = feed, open = open, answers = {} }, Questions)
end

---An approval shows all that the call would do: nothing here is cut short.
---@param event table
---@return table question with the only `choices` that answer it, unless it takes any text
local function describe(event)
  if event.kind == "approval" then
    local verdict, options = event.verdict or {}, event.call.agent.options
    return {
      kind = "approval",
      name = event.call.name,
      args = event.call.args,
      agent = options.parent and (options.name or "subagent"),
      diff = event.preview and event.preview.diff,
      reason = verdict.reason,
      rule = verdict.rule,
      choices = verdict.rule and { "yes", "always", "no" } or { "yes", "no" },
    }
  end
  local choices = event.kind == "confirm" and { "yes", "no" }
    or event.kind == "choice" and event.choices
    or nil
  return { kind = event.kind, question = event.question, choices = choices, secret = event.secret }
end

---@param event table
---@return moonlet.Result
function Questions:ask(event)
  local question, answers = describe(event), moonlet.channel()
  question.id = moonlet.random(8)
  table.insert(self.open, question)
  self.answers[question.id] = answers
  local _ <close> = moonlet.defer(function()
    self.answers[question.id] = nil
    table.remove(self.open, select(2, self:find(question.id)))
    self.feed:set({ questions = self.open })
  end)
  self.feed:set({ questions = self.open })
  return (answers:receive())
end

---@param id any
---@return table? question
---@return integer? index
function Questions:find(id)
  for index, question in ipairs(self.open) do
    if question.id == id then
      return question, index
    end
  end
end

---@param question table
---@param text any
---@return string? answer
local function accepted(question, text)
  for _, choice in ipairs(question.choices or {}) do
    if moonlet.text.masked(choice) == text then
      return choice
    end
  end
  return not question.choices and type(text) == "string" and text or nil
end

---@param fields { id: any, text: any, reason: any } with no text, the user declines to answer
---@return table?, front.Refusal?
function Questions:answer(fields)
  local question, answers = self:find(fields.id), self.answers[fields.id or ""]
  if not (question and answers) then
    return http.refuse(409, "that question is no longer open")
  end
  local text = accepted(question, fields.text)
  if not text and (fields.text ~= nil or question.kind == "approval") then
    local wanted = question.choices and "one of " .. table.concat(question.choices, ", ") or "a string"
    return http.refuse(400, '"text" must be ' .. wanted)
  end
  self.answers[fields.id] = nil
  local reason = type(fields.reason) == "string" and fields.reason or nil
  answers:send({ text = text or "the user gave no answer", is_error = not text or nil, reason = reason })
  return {}
end

return Questions
