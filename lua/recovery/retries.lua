-- Judges the errors that a model's server reports, and sends a request again if its failure may pass.

local DEFAULT_RETRIES = 4
local MAX_WAIT = 120

-- Innermost, so that to all other layers a request and its retries are one.
moonlet.on("model", function(event, proceed)
  for attempt = 1, math.huge do
    local reply = proceed(event)
    -- For the layers that mend a request or give advice. It is not to be stored or printed with the reply.
    event.server_error = reply.server_error
    if reply.server_error then
      reply.kind, reply.retry_after = require("recovery.server_errors").judge(reply.server_error)
      reply.server_error = nil
      -- Before a template's complaint, llama.cpp quotes its source.
      reply.text =
        reply.text:gsub("^.*While executing .* Jinja Exception: ", "the server's chat template says: ")
    end
    if reply.kind ~= "transient" or attempt > (event.model.retries or DEFAULT_RETRIES) then
      return reply
    end
    local seconds = reply.retry_after or require("recovery.waits").backoff(attempt)
    if seconds > MAX_WAIT then
      local why = "%s; the server asks for a wait of %.0f s, which is over the limit of %d s"
      reply.text = why:format(reply.text, seconds, MAX_WAIT)
      return reply
    end
    moonlet.call("show", {
      type = "retry",
      agent = event.agent,
      text = reply.text,
      seconds = seconds,
      attempt = attempt,
    })
    moonlet.sleep(seconds)
  end
end, { order = "innermost" })
