-- What the REPL's own keys do. Scripts change that in the operation "repl.keys".

local history = require("repl.history")

local MODES = { "default", "accept-edits", "plan", "auto" }
local NAMED_KEYS = " enter tab esc backspace up down left right home end insert delete page-up page-down "

---@alias repl.Binding string|fun(draft: ui.Draft, agent: moonlet.Agent): string? a line to submit

---A mode outside the cycle, such as yolo, joins it only once the user has chosen it some other way.
---@param agent moonlet.Agent
local function cycle_mode(_, agent)
  local mode, position = require("std.mode"), nil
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
  local text = draft:take()
  local _ <close> = moonlet.defer(function()
    draft:insert(text)
  end)
  local edited, why = require("front.terminal.programs").edit(text)
  if not edited then
    return warn(why, ", so the draft is unchanged; $EDITOR names the editor")
  end
  text = edited:gsub("^\u{feff}", ""):gsub("\r\n", "\n"):gsub("\n$", "")
end

---@param name any
---@return boolean
local function is_key(name)
  local base = tostring(name):gsub("^ctrl%-", ""):gsub("^alt%-", ""):gsub("^shift%-", "")
  local is_character = tostring(name):find("^ctrl%-[%l@\\%]^_]$") or tostring(name):find("^alt%-%g$")
  return is_character ~= nil
    or base:find("^f%d%d?$") ~= nil
    or NAMED_KEYS:find(" " .. base .. " ", 1, true) ~= nil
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
    require("std.once").warn(tostring(problem))
  end
  for name in pairs(keys) do
    if not is_key(name) then
      require("std.once").warn(
        ('repl.keys: no key is called "%s"; names look like ctrl-t, alt-x, f5 and shift-up'):format(name)
      )
    end
  end
  return keys
end
