-- Getting past what a plain retry can't: a rejected picture, rejected reasoning, a reply cut by the output limit.

local MAX_CONTINUATIONS = 3
local CONTINUE =
  "Your reply was cut off by the output limit. Go on exactly where it stopped, without repeating anything."
local PICTURE_NOTE = "[The picture was removed, because the model's server rejected it.]"

---@param agent moonlet.Agent
---@param only_new boolean only those that the model has not yet accepted
---@return boolean removed_any
local function remove_pictures(agent, only_new)
  local masks = {}
  for _, entry in ipairs(agent:entries()) do
    if entry.type == "reply" and only_new then
      masks = {}
    elseif entry.images then
      masks[#masks + 1] = { seq = entry.seq, text = entry.text .. "\n" .. PICTURE_NOTE }
    end
  end
  if masks[1] then
    agent:append({ type = "mask", messages = masks })
  end
  return masks[1] ~= nil
end

---How often each model has rejected its own reasoning. One that does so twice is sent no more.
---@type table<string, integer>
local rejections = {}

---Changes the log so that the request can pass, if there is a way.
---@param event table
---@param failure moonlet.Reply
---@return string? what was done
local function mend(event, failure)
  local agent, name = event.agent, event.model.name
  if failure.kind == "reasoning" and agent:prompt() then
    rejections[name] = (rejections[name] or 0) + 1
    -- A prompt entry starts a new prefix, to which no earlier reasoning belongs.
    agent:append(agent:prompt())
    return "the earlier reasoning"
  elseif failure.kind == "image" or failure.kind == "invalid" then
    return remove_pictures(agent, failure.kind == "invalid") and "the pictures" or nil
  end
end

moonlet.on("model", function(event, proceed)
  if (rejections[event.model.name] or 0) >= 2 then
    event.model.replay_reasoning = false
  end
  local reply = proceed(event)
  local removed = reply.is_error and not event.system and mend(event, reply)
  if removed then
    local text = ("%s; leaving out %s"):format(reply.text, removed)
    moonlet.call("show", { type = "retry", text = text, seconds = 0 })
    reply = proceed(event)
  end
  local hint = reply.is_error and require("recovery.advice")(event.model, reply, event.server_error)
  if hint then
    reply.text = ("%s; %s"):format(reply.text, hint)
  end
  return reply
end, { order = "base" })

moonlet.on("run", function(event, proceed)
  local agent = event.agent
  local outcome = proceed(event)
  for _ = 1, event.takes_cut_reply and 0 or MAX_CONTINUATIONS do
    -- A budget's limit has a kind; the output limit has none.
    local last = outcome.status == "limit" and not outcome.kind and agent:entries({ last = 1 })[1]
    if not (last and last.stop == "length") then
      break
    end
    warn("the reply reached the model's output limit; asking for the rest")
    local start = outcome.text
    outcome = proceed({ text = CONTINUE, source = "output_limit" })
    -- If it called tools in between, what it says last is an answer of its own.
    if #agent:entries({ after = last.seq, brief = true }) <= 2 then
      outcome.text = start .. outcome.text
    end
  end
  return outcome
end, { order = "cut_replies" })
