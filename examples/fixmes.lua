-- Keeps the project's FIXME comments in sight. It uses all of std.ui, so it looks alike in the REPL and the panel.

local ui = require("std.ui")

local SHOWN = 3

---@type string[] each as "path:line:text"
local found = {}

local function search()
  local finished =
    require("std.git").run { args = { "grep", "-nI", "--untracked", "FIXME", "--", ":!.moonlet" } }
  found = {}
  for line in (finished and finished.output or ""):gmatch("[^\r\n]+") do
    table.insert(found, line)
  end
  ui.refresh()
end

moonlet.on("run", function(event, proceed)
  local outcome = proceed(event)
  search()
  return outcome
end)

ui.live(function()
  return found[1] and ("%d to fix"):format(#found)
end)

moonlet.tool {
  name = "fixmes",
  description = "List the project's FIXME comments.",
  readonly = true,
  run = function(_, call)
    -- Through the gate, so that the model gets only what it may read.
    return call.agent:call("grep", { pattern = "FIXME" })
  end,
}

ui.look("fixmes", function(_, result)
  local rows = {}
  for line in (result and result.text or ""):gmatch("[^\n]*FIXME[^\n]*") do
    rows[#rows + 1] = #rows < SHOWN and { text = line, style = "warning" } or nil
  end
  return { subject = "in the project", rows = result and rows }
end)

moonlet.command {
  name = "fixme",
  description = "Pick a FIXME comment, and get a prompt for it.",
  run = function()
    search()
    local line, why = ui.pick("Which one?", found)
    if not line then
      return nil, tostring(why)
    end
    local is_drafted, problem =
      ui.draft(('Deal with the FIXME at @"%s":%s.'):format(line:match("^(.-):(%d+)")))
    return is_drafted and "", problem
  end,
}
