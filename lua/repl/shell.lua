-- `!command` with the keyboard and the screen. It runs on a terminal of its own, which is relayed, so that the
-- sandbox can hold it and the model still gets its output.

---The bash tool sets these for a command that nobody attends. Its pagers for `git log` and the like stay off.
local USERS_OWN =
  "TERM NO_COLOR MANPAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_TERMINAL_PROMPT DEBIAN_FRONTEND"
---So much of the output's end tells where it ends in the result.
local MATCHED_BYTES = 200
local REPLAY = 'cat "$1" 2>/dev/null; rm -f "$1"; exit "$2"'

---@param text string the tool's result
---@param shown string the end of what the program printed
---@return string notes what the tool and its layers have added, but for the exit code
local function notes_in(text, shown)
  local from_end = shown == "" and #text + 1 or text:reverse():find(shown:reverse(), 1, true) or 1
  local notes = text:sub(#text - from_end + 2):gsub("%[[%a. ]*Exit code %d+%.%]", "")
  return notes:match("^%s*(.-)%s*$")
end

---@param agent moonlet.Agent
---@param line string
---@return moonlet.Outcome outcome without the text that is on the screen already
return function(agent, line)
  local command, shown = line:match("^!%s*(.*)"), nil
  local unquoted = command:gsub("\\.", ""):gsub("(['\"]).-%1", "")
  -- What it leaves running with & would end with its terminal.
  if not moonlet.term.capable or (unquoted .. " "):find("[^&<>|]&[^&>]") then
    return agent:input(line)
  end
  local _ <close> = moonlet.on("process", function(event, proceed)
    local call = event.call
    if not (call and call.nested and call.agent == agent and call.args.command == command) or event.stdin then
      return proceed(event)
    end
    for name in USERS_OWN:gmatch("%S+") do
      event.env[name] = os.getenv(name) or false
    end
    local code, recording = require("repl.relay")(event, proceed)
    if type(recording) == "string" then
      return nil, recording
    end
    shown = recording.tail:sub(-MATCHED_BYTES)
    -- The tool gets a stand-in that prints the recording, and makes its result from that as from any command.
    return moonlet.process({ argv = { "sh", "-c", REPLAY, "sh", recording.path, tostring(code) }, cwd = "/" })
  end, { order = "outer" })
  local outcome = agent:input(line)
  outcome.text = shown and notes_in(outcome.text, shown) or outcome.text
  return outcome
end
