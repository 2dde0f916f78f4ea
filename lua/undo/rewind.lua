-- /rewind and /retry: going back to before one of the session's prompts.

local announce = require("undo.announce")
local restore = require("undo.restore")
local store = require("undo.store")

local MAX_LISTED = 20
local LABEL_BYTES = 70
local SCOPES =
  { both = "both", conversation = "conversation", chat = "conversation", files = "files", code = "files" }
local USAGE = "usage: /rewind [N] [both|conversation|files], where N counts prompts back from the last"
local NO_PROMPT = "this session has no prompt to go back to; from the shell, pass --continue"

local rewind = {}

---@param agent moonlet.Agent
---@return table[] prompts the user's own, the latest first
local function prompts_of(agent)
  local prompts = {}
  for _, entry in ipairs(agent:entries()) do
    if entry.type == "user" and not entry.source then
      table.insert(prompts, 1, entry)
    end
  end
  return prompts
end

---@param prompt table
---@return string
local function label(prompt)
  return moonlet.text.clip(prompt.text:match("^%s*([^\n]*)"), LABEL_BYTES)
end

---@param agent moonlet.Agent
---@param prompt table
---@return undo.Record[] records whose changes stand, the latest first
---@return string? problem
local function records_since(agent, prompt)
  local since = {}
  local records, problem = require("undo.records").list()
  for _, record in ipairs(records) do
    if record.session == agent.id and record.seq >= prompt.seq and record.status ~= "undone" then
      table.insert(since, 1, record)
    end
  end
  return since, problem
end

---@param agent moonlet.Agent
---@param prompt table
local function forget_from(agent, prompt)
  -- A message that steered is logged before the results that it comes after.
  local overtaken = {}
  for _, entry in ipairs(agent:entries({ after = prompt.seq - 1 })) do
    if entry.seq == prompt.seq then
      break
    end
    overtaken[#overtaken + 1] = entry.type == "result" and entry or nil
  end
  agent:append({ type = "rewind", to = prompt.seq - 1 })
  for _, result in ipairs(overtaken) do
    agent:append(result)
  end
  local _ <close> = store.ids()[1] and store.lock()
  if records_since(agent, prompt)[1] then
    announce.post(
      agent.id,
      "The user went back in this conversation. Files still hold what the dropped turns did."
    )
  end
end

---@param agent moonlet.Agent
---@param prompt table
---@param scope string
---@return moonlet.Result
local function go_back(agent, prompt, scope)
  local lines = {}
  if scope ~= "conversation" then
    local _ <close> = store.ids()[1] and store.lock()
    local records, problem = records_since(agent, prompt)
    for _, record in ipairs(problem and {} or records) do
      local has_run, result = pcall(restore.run, record, "undo", agent)
      if not has_run or result.is_error then
        problem = has_run and result.text or tostring(result)
        break
      end
      lines[#lines + 1] = result.text
    end
    if problem then
      lines[#lines + 1] = problem .. "\nThe rewind stopped there, and the conversation is as it was."
      return { text = table.concat(lines, "\n"), is_error = true }
    end
    lines = {
      restore.with_limits(
        lines[1] and table.concat(lines, "\n") or "No recorded change to files had to be undone."
      ),
    }
  end
  if scope ~= "files" then
    forget_from(agent, prompt)
    lines[#lines + 1] = ('The conversation is back to before "%s".'):format(label(prompt))
  end
  return { text = table.concat(lines, "\n") }
end

---Lets the user pick, or else lists the prompts.
---@param agent moonlet.Agent
---@param prompts table[]
---@return moonlet.Result|string
local function pick(agent, prompts)
  local choices = {}
  for index = 1, math.min(#prompts, MAX_LISTED) do
    choices[index] = ("%d  %s"):format(index, label(prompts[index]))
  end
  local function ask(question, options)
    local answer =
      moonlet.call("ask", { kind = "choice", agent = agent, question = question, choices = options })
    return not answer.is_error and answer.text or ""
  end
  local prompt = prompts[tonumber(ask("Go back to before which prompt?", choices):match("^%d+") or "")]
  local scope = prompt and SCOPES[ask("What goes back?", { "both", "conversation", "files" })]
  if not scope then
    return table.concat(choices, "\n")
      .. "\n/rewind N [both|conversation|files] goes back to before prompt N."
  end
  return go_back(agent, prompt, scope)
end

---@param text string
---@param agent moonlet.Agent
---@return any, string?
function rewind.rewind(text, agent)
  local count, scope
  for word in text:gmatch("%S+") do
    if word:find("^[1-9]%d*$") and not count then
      count = tonumber(word)
    elseif SCOPES[word] and not scope then
      scope = SCOPES[word]
    else
      return { text = USAGE, is_error = true, kind = "usage" }
    end
  end
  local prompts = prompts_of(agent)
  if not prompts[1] then
    return nil, NO_PROMPT
  elseif text == "" then
    return pick(agent, prompts)
  elseif not prompts[count or 1] then
    return {
      text = ("N can be at most %d; /rewind lists the prompts"):format(#prompts),
      is_error = true,
      kind = "usage",
    }
  end
  return go_back(agent, prompts[count or 1], scope or "both")
end

---@param text string
---@param agent moonlet.Agent
---@return any, string?
function rewind.retry(text, agent)
  local prompt = prompts_of(agent)[1]
  if text ~= "" then
    return { text = "usage: /retry", is_error = true, kind = "usage" }
  elseif not prompt then
    return nil, NO_PROMPT
  end
  local restore_choices = require("compaction.api").remember_choices(agent)
  forget_from(agent, prompt)
  restore_choices()
  return agent:run({ text = prompt.text, images = prompt.images })
end

return rewind
