-- A one-shot run's progress on standard error: the REPL's view on a terminal, and plain lines otherwise.

local subject_of = require("front.subject")

local term = moonlet.term

local SUMMARY_BYTES = 100

local progress = {}

---@param text string
---@return string
local function first_line(text)
  text = moonlet.text.masked(text)
  local line = moonlet.text.clip(text:match("[^\n]*"), SUMMARY_BYTES)
  return #line < #text and line .. require("front.glyphs").own(" …") or line
end

---@param event table
---@param agent moonlet.Agent
---@return string?
local function plain_line(event, agent)
  local is_own = event.agent == agent
  if event.type == "reply" and is_own and event.reply.calls[1] and event.reply.text:find("%S") then
    return event.reply.text
  elseif event.type == "call" then
    return ("%s> %s %s"):format(is_own and "" or "  ", event.call.name, first_line(subject_of(event.call)))
  elseif event.type == "result" and event.result.is_error then
    local code = type(event.result.details) == "table" and event.result.details.exit_code
    return "  failed: " .. (type(code) == "number" and "exit " .. code or first_line(event.result.text))
  elseif event.type == "retry" then
    return event.text
      .. "; trying again"
      .. (event.seconds > 0 and (" in %.1f s"):format(event.seconds) or "")
  end
end

---@param agent moonlet.Agent
---@return { has_shown: fun(text: string): boolean }
function progress.follow(agent)
  local view = term.stderr and require("front.terminal.follow")(agent)
  if not view then
    moonlet.on("show", function(event, proceed)
      local line = plain_line(event, agent)
      if not line then
        return proceed(event)
      end
      term.write(require("front.glyphs").clean(moonlet.text.masked(line)) .. "\n")
    end, { order = "base" })
  end
  return {
    has_shown = function(text)
      return view and view.streamed == text or false
    end,
  }
end

return progress
