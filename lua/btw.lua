-- /btw: a question beside the conversation, which leaves no trace in it.

local BRIEF = "The user has a side question. Answer it briefly, from what you know already. Call no tool, and do not go "
  .. "on with your work here.\n\n"

---@param agent moonlet.Agent
---@param question string
---@return moonlet.Reply
local function ask(agent, question)
  local asker = coroutine.running()
  -- To a front end, a retry means that the reply on the screen is void, and that reply is the run's.
  local _ <close> = moonlet.on("show", function(event, proceed)
    if event.type == "retry" and coroutine.running() == asker then
      return proceed({ type = "notice", level = "warning", text = event.text .. "; trying /btw again" })
    end
    return proceed(event)
  end, { order = "outermost" })
  -- A new session has no prompt yet, and building one for it would leave entries.
  local is_new = not (agent:prompt({ brief = true }) or agent:entries({ last = 1, brief = true })[1])
  local system = is_new and moonlet.call("prompt", { agent = assert(moonlet.agent({ store = false })) })
    or nil
  return agent:request({ text = BRIEF .. question, system = system })
end

moonlet.command({
  name = "btw",
  usage = "QUESTION",
  group = "Context",
  description = "Ask beside the conversation, also during a run.",
  run = function(question, agent)
    if question == "" then
      return { text = "usage: /btw QUESTION", is_error = true, kind = "usage" }
    end
    local reply = ask(agent, question)
    if reply.is_error then
      return reply
    elseif not reply.text:find("%S") then
      local why = reply.calls[1] and "wanted to call a tool, which /btw never does" or "gave no answer"
      return nil, ("the model %s; ask it in the conversation"):format(why)
    end
    return { text = reply.text, details = { format = "markdown" } }
  end,
})
