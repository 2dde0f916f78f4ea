-- Asking a small model for edits as code blocks, and making them.

local edits = require("small_models.edits")
local lists = require("std.lists")

---The end of a code block. A small model goes on to explain it, which takes longer than the code did.
local STOP = { "```\n\n" }

---@class small_models.Question
---@field prompt string the user's
---@field files small_models.File[]
---@field temperature? number
---@field output_cap? integer tokens

---@class small_models.Answer
---@field outcome moonlet.Outcome
---@field is_cut? boolean by the output limit
---@field has_code? boolean
---@field problem? string why the edits were not made

---Whether the reply can end with its first block.
---@param files small_models.File[]
---@return boolean
local function takes_one_block(files)
  return not require("small_models.files").asked_for(files)[2]
    and not lists.find(files, function(file)
      return file.path:find("%.md$") or table.concat(file.lines):find("```", 1, true)
    end)
end

---@param request table a `model` event
---@param send function
---@param question small_models.Question
---@return moonlet.Reply
local function send_for_blocks(request, send, question)
  local model = request.model
  request.temperature = question.temperature or request.temperature
  -- A model that reasons needs the room, and may write blocks as it does.
  if model.is_reasoner or model.is_known then
    return send(request)
  end
  model.max_output = model.is_cap_ours and question.output_cap or model.max_output
  local stops = question.output_cap and model.api == "chat" and not (model.body or {}).stop
  if not (stops and takes_one_block(question.files)) then
    return send(request)
  end
  model.body = require("models.api").merge(model.body, { stop = STOP })
  local reply = send(request)
  if not reply.is_error and reply.stop == "end" and select(2, reply.text:gsub("```", "")) % 2 == 1 then
    -- The server has left out what it stopped at.
    local ending = reply.text:find("\n *$") and "```" or "\n```"
    reply.text = reply.text .. ending
    moonlet.call("show", { type = "text", agent = request.agent, text = ending })
  end
  return reply
end

---@param event table a `run` event
---@param proceed fun(event: table): moonlet.Outcome
---@param question small_models.Question
---@return small_models.Answer
return function(event, proceed, question)
  local agent = event.agent
  local _ <close> = moonlet.on("model", function(request, send)
    if request.agent ~= agent or request.extra then
      return send(request)
    end
    local reply = send_for_blocks(request, send, question)
    -- Some write `</think>` after their answer, too.
    if reply.has_stray_reasoning and not reply.text:find("```") and reply.reasoning:find("```") then
      reply.text, reply.reasoning = reply.reasoning, ""
    end
    return reply
  end, { order = "small_model_edits" })
  -- The rest of a ramble would be more of it.
  event.takes_cut_reply = true
  local outcome = proceed(event)
  local is_cut = outcome.status == "limit" and not outcome.kind
  outcome = is_cut and { text = outcome.text, status = "done" } or outcome
  if outcome.is_error then
    return { outcome = outcome }
  end
  local read = edits.read(outcome.text, is_cut, question.files, question.prompt)
  local failure = edits.make(agent, question.files, read.drafts)
  -- Asking the model again would only bring the same question.
  if failure and (failure:find("^%S+ needs approval") or failure:find("^The user refused")) then
    outcome = { text = outcome.text, status = "refused", error = failure, is_error = true }
  end
  return { outcome = outcome, is_cut = is_cut, has_code = read.has_code, problem = failure or read.problem }
end
