-- What the REPL's own keys do. Scripts change that in the operation "repl.keys".

local history = require("repl.history")

local MODES = { "default", "accept-edits", "plan", "auto" }

---@alias repl.Binding string|fun(draft: ui.Draft, agent: moonlet.Agent): string? a line to submit

---A mode outside the cycle, such as yolo, joins it only once the user has chosen it some other way.
---@param agent moonlet.Agent
local function cycle_mode(_, agent)
  local mode, position = require("mode"), nil
  for index, name in ipairs(MODES) do
    position = name == mode.of(agent) and index or position
  end
  if not position then
    MODES[#MODES + 1] = mode.of(agent)
  end
  mode.set(agent, MODES[(position or #MODES) % #MODES + 1])
end

---@param draft ui.Draft
local function open_editor(draft)
  local path = ("%s/draft-%s.md"):format(moonlet.paths.state, moonlet.random(4))
  local text, env = draft:take(), moonlet.env()
  local _ <close> = moonlet.defer(function()
    os.remove(path)
    draft:insert(text)
  end)
  local editor = (env.VISUAL or "") ~= "" and env.VISUAL or (env.EDITOR or "") ~= "" and env.EDITOR or "vi"
  assert(moonlet.fs.write(path, text, { private = true }))
  local process <close> =
    assert(moonlet.process({ argv = { "sh", "-c", editor .. ' "$1"', "sh", path }, terminal = true }))
  local code = process:wait()
  if code ~= 0 then
    return warn(
      ("%s ended with code %s, so the draft is unchanged; $EDITOR names the editor"):format(editor, code)
    )
  end
  text = assert(moonlet.fs.read(path)):gsub("\r?\n$", "")
end

---@param agent moonlet.Agent
---@return table<string, repl.Binding>
return function(agent)
  ---@type table<string, repl.Binding>
  local keys = {
    ["shift-tab"] = cycle_mode,
    ["ctrl-g"] = open_editor,
    ["ctrl-o"] = "/output",
    ["ctrl-c"] = function(draft)
      history.add(draft:take())
    end,
  }
  local is_bound, problem = pcall(moonlet.call, "repl.keys", { agent = agent, keys = keys })
  if not is_bound then
    warn(problem)
  end
  return keys
end
