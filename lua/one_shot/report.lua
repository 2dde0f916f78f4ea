-- What a one-shot run prints: progress on standard error, and the answer as text, JSON or JSON lines.

local json = moonlet.json

local report = { READER_LEFT = "standard output was closed" }

---The public form of each `show` event. "result" is kept for the last line.
---@type table<string, fun(event: table): table>
local JSON_LINES = {
  request = function(event)
    return { type = "request", model = event.model.name }
  end,
  retry = function(event)
    return { type = "retry", text = event.text, seconds = event.seconds }
  end,
  reply = function(event)
    return { type = "reply", text = event.reply.text, usage = event.reply.usage }
  end,
  call = function(event)
    return { type = "tool_call", id = event.call.id, name = event.call.name, args = event.call.args }
  end,
  progress = function(event)
    return { type = "tool_progress", id = event.call.id, text = event.text }
  end,
  result = function(event)
    local call, result = event.call, event.result
    return {
      type = "tool_result",
      id = call.id,
      name = call.name,
      text = result.text,
      is_error = result.is_error == true,
    }
  end,
}
for _, name in ipairs({ "text", "reasoning", "notice" }) do
  JSON_LINES[name] = function(event)
    return { type = name, text = event.text }
  end
end

---@param value table
---@return true?, string?
local function write_line(value)
  return moonlet.stdio():write(moonlet.text.masked(json.encode(value)) .. "\n")
end

---A reader such as `head` has what it wanted, so this is no failure.
---@param why? string
---@return boolean
local function has_reader_left(why)
  return (why or ""):find("Broken pipe") ~= nil
end

---The result is the last line.
local is_finished = false

---Outside the scripts' layers, since how they show an event must not change what a program reads.
---@param agent moonlet.Agent
local function write_json_lines(agent)
  moonlet.on("show", function(event, proceed)
    local line = not is_finished and JSON_LINES[event.type] and JSON_LINES[event.type](event)
    if line then
      line.session_id = (event.agent or agent).id
      local _, why = write_line(line)
      if has_reader_left(why) then
        agent:cancel({ reason = report.READER_LEFT })
      end
    end
    return proceed(event)
  end, { order = "outermost" })
end

---@type { has_shown: fun(text: string): boolean }?
local progress

---What all runs have changed and checked. A command may start several.
local changes, checks, receipts = json.array(), json.array(), {}
---@type table[]?
local attempts

---@param outcome moonlet.Outcome of one run
local function add_receipt(outcome)
  local earlier = {}
  for _, change in ipairs(changes) do
    earlier[change.path] = change
  end
  for _, change in ipairs(outcome.changes or {}) do
    local sum = earlier[change.path]
    for _, count in ipairs(sum and { "added", "removed" } or {}) do
      sum[count] = math.type(sum[count]) and math.type(change[count]) and sum[count] + change[count]
        or json.null
    end
    changes[#changes + 1] = not sum and { path = change.path, added = change.added, removed = change.removed }
      or nil
  end
  for _, check in ipairs(outcome.checks or {}) do
    table.insert(checks, check)
  end
  attempts = outcome.attempts or attempts
end

---Shows what the agent does from now on.
---@param agent moonlet.Agent
function report.follow(agent)
  moonlet.on("show", function(event, proceed)
    if event.type == "done" then
      add_receipt(event.outcome)
    elseif event.type == "receipt" then
      -- It goes after the answer.
      return table.insert(receipts, event.text)
    end
    return proceed(event)
  end, { order = "report" })
  if moonlet.settings.format == "jsonl" then
    write_json_lines(agent)
  elseif not moonlet.settings.quiet then
    progress = require("one_shot.progress").follow(agent)
  end
end

---@param outcome moonlet.Outcome
---@return table
local function result_object(outcome)
  local usage = outcome.usage or {}
  return {
    type = "result",
    status = outcome.status,
    text = outcome.text,
    session_id = outcome.session_id or json.null,
    turns = outcome.turns or 0,
    usage = {
      input_tokens = usage.input_tokens or 0,
      cached_tokens = usage.cached_tokens or 0,
      output_tokens = usage.output_tokens or 0,
    },
    cost_usd = usage.cost_usd or json.null,
    denied = outcome.denied or json.array(),
    changes = changes,
    checks = checks,
    attempts = attempts,
    error = outcome.error or json.null,
    details = outcome.details,
  }
end

---@param outcome moonlet.Outcome
---@return boolean delivered
function report.finish(outcome)
  local stdout, term, text = moonlet.stdio(), moonlet.term, outcome.text
  is_finished = true
  if moonlet.settings.format ~= "text" then
    write_line(result_object(outcome))
  elseif text ~= "" and not (term.stdout and progress and progress.has_shown(text)) then
    stdout:write(
      (term.stdout and require("front.glyphs").clean(text) or text) .. (text:sub(-1) == "\n" and "" or "\n")
    )
  end
  local _, why = stdout:flush()
  if receipts[1] and not moonlet.settings.quiet then
    term.write(require("front.glyphs").clean(table.concat(receipts, "\n")) .. "\n")
  end
  local problem = why and not has_reader_left(why) and "can't write the answer: " .. why or nil
  if outcome.error or problem then
    term.write(require("front.glyphs").clean("moonlet: " .. (problem or outcome.error)) .. "\n")
  end
  return not problem
end

return report
