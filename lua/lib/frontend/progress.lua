-- Progress as plain lines on standard error. On a terminal the model's words stream too.

local term = moonlet.term

local SUMMARY_BYTES = 100

local progress = {}

---@param text string
---@return string
local function first_line(text)
  local line = moonlet.text.clip(text:match("[^\n]*"), SUMMARY_BYTES)
  return #line < #text and line .. " …" or line
end

---@param agent moonlet.Agent
---@return { has_shown: fun(text: string): boolean }
function progress.follow(agent)
  local is_mid_line, streamed = false, nil
  local function end_line()
    term.write(is_mid_line and "\n" or "")
    is_mid_line = false
  end
  local function say(text)
    term.write(term.clean(moonlet.text.masked(text)) .. "\n")
  end

  moonlet.on("show", function(event, proceed)
    local is_own = event.agent == agent
    if event.type == "text" and is_own and term.stderr then
      term.write(term.clean(event.text))
      is_mid_line = not event.text:find("\n$")
      return
    end
    end_line()
    if event.type == "reply" and is_own and term.stderr then
      streamed = event.reply.text
    elseif event.type == "reply" and is_own and event.reply.calls[1] and event.reply.text:find("%S") then
      say(event.reply.text)
    elseif event.type == "call" then
      local args = event.call.args
      say(
        ("> %s %s"):format(
          event.call.name,
          first_line(tostring(args.command or args.pattern or args.path or ""))
        )
      )
    elseif event.type == "result" and event.result.is_error then
      say("  failed: " .. first_line(event.result.text))
    elseif event.type == "retry" then
      say(("%s; trying again in %.1f s"):format(event.text, event.seconds))
    else
      return proceed(event)
    end
  end, { order = -100 })

  return {
    has_shown = function(text)
      return streamed == text
    end,
  }
end

return progress
