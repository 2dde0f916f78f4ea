-- After a provider has refused a request as too long: learn the window, compact, and try again, twice at most.

local compact = require("compaction.compact")
local measure = require("compaction.measure")
local notice = require("std.notice")

---How providers put their limit in words, as in "maximum context length is 8192".
local LIMIT = [[(?i)(?:\[1,|(?:maximum|limit|context (?:size|length|window)|max_(?:seq|prompt|model)\w+|n_ctx)]]
  .. [[[a-z ]{0,32})[\s:(="]*(\d{1,3}(?:,\d{3})+|\d{4,9})\b]]
---With no stated limit, the window is taken to be this share of what was refused, but not tiny.
local GUESSED_SHARE, MIN_GUESS = 0.9, 4096

local overflow = {}

---@param model moonlet.Model
---@return integer window as it was before anything was learned; 0 if unknown
local function stated_window(model)
  return model.stated_window or model.window or 0
end

---What an overflow taught holds until the model, or what is said of its window, changes.
---@param agent moonlet.Agent
---@param model moonlet.Model
function overflow.recall(agent, model)
  local learned = agent:state("window")
  if learned.model == model.name and learned.stated == stated_window(model) then
    model.stated_window = learned.stated
    model.window = learned.tokens
    model.is_window_assumed = false
    -- Some servers count the room for the reply against the window.
    model.max_output = model.max_output and math.min(model.max_output, learned.tokens // 4)
  end
end

---@param agent moonlet.Agent
---@param model moonlet.Model
---@param refusal string
local function learn(agent, model, refusal)
  local size = measure(agent, model)
  local limit = refusal:match("> (%d%d%d%d+)") or assert(moonlet.regex(LIMIT)):match(refusal)
  local window = limit and tonumber((limit:gsub(",", "")))
  -- A limit that was known already means that the server counts more than moonlet does.
  if not window or (window >= size.window and size.tokens < size.usable and not size.is_assumed) then
    window = math.min(math.max(math.floor(size.tokens * GUESSED_SHARE), MIN_GUESS), size.window)
  end
  if window < size.window or size.is_assumed then
    local value = { model = model.name, stated = stated_window(model), tokens = window }
    agent:append({ type = "state", key = "window", value = value })
    overflow.recall(agent, model)
  end
end

---@param agent moonlet.Agent
---@return boolean whether there is more than one message, not counting scripts'
local function has_history(agent)
  local count = 0
  for _, message in ipairs(agent:entries({ brief = true })) do
    if not message.source or message.source == "summary" then
      count = count + 1
    end
  end
  return count > 1
end

---@param event table the `model` event
---@param proceed fun(event: table): moonlet.Reply
---@param reply moonlet.Reply the refusal
---@return moonlet.Reply
function overflow.recover(event, proceed, reply)
  local agent = event.agent
  if moonlet.settings.compaction == "shadow" then
    reply.text = reply.text .. "; no room was made, because compaction is set to shadow"
    return reply
  end
  for attempt = 1, 2 do
    local max_output = event.model.max_output
    learn(agent, event.model, reply.text)
    if has_history(agent) then
      notice(agent, "The context is too long for the model: making room.")
      local result =
        compact.run({ agent = agent, model = event.model, reason = "overflow", last_resort = attempt > 1 })
      if result.is_error then
        result.text = ("%s; no room was made: %s"):format(reply.text, result.text)
        return result --[[@as moonlet.Reply]]
      end
    elseif event.model.max_output == max_output then
      break
    end
    reply = proceed(event)
    if reply.kind ~= "overflow" then
      return reply
    end
  end
  local advice =
    "/context shows what fills it; shorten the request or AGENTS.md, try --profile coding, or use a model with a larger window"
  reply.text = ("the context does not fit the model's window, and nothing more can be removed: %s; %s"):format(
    reply.text,
    advice
  )
  return reply
end

return overflow
