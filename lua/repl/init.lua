-- The REPL, for a terminal and no task, and its commands.

local UNLISTED = { "env", "config" }

moonlet.setting({ name = "verbose", type = "boolean", description = "Show reasoning and tool output in full" })
moonlet.setting({
  name = "edit_mode",
  default = "emacs",
  choices = { "emacs", "vi" },
  sources = UNLISTED,
  description = "The line editor's keys",
})
moonlet.setting({
  name = "escape_timeout",
  -- A network may deliver an arrow key's first byte, which is Esc, well before the rest.
  default = (os.getenv("SSH_CONNECTION") or os.getenv("SSH_CLIENT") or os.getenv("SSH_TTY")) and 0.3 or 0.05,
  sources = UNLISTED,
  description = "Seconds to wait after Esc for the rest of a key",
})
moonlet.setting({
  name = "bell",
  default = true,
  sources = UNLISTED,
  description = "Ring when done or asking",
})
moonlet.setting({
  name = "theme",
  type = "table",
  description = "SGR codes by style name",
  check = function(styles)
    return require("front.terminal.theme").check(styles)
  end,
})

---@param name string
---@param usage? string
---@param description string
---@param aliases? string[]
local function command(name, usage, description, aliases)
  moonlet.command({
    name = name,
    usage = usage,
    description = description,
    aliases = aliases,
    group = "General",
    run = function(text, agent)
      return require("repl.commands")[name](text, agent)
    end,
    complete = usage and function(typed)
      return require("repl.commands").arguments(name, typed)
    end,
  })
end

command("status", nil, "Show the model, mode, context and cost.")
command("config", "[KEY [VALUE]]", "Show the settings, or save one.")
command("tools", "[NAME]", "List the tools, or describe one.")
command("copy", "[code]", "Copy the last answer, or its last code block.")
command("output", "[N]", "Unfold a call or a thought; by default the last.")
command("verbose", nil, "Switch between folded and full output.")
command("exit", nil, "Leave.", { "quit" })

moonlet.on("main", function(event, proceed)
  local task = table.concat({ moonlet.settings.prompt or "", table.unpack(event.words) }, " "):match("%S.*")
  local has_task = event.words[1] or (moonlet.settings.prompt or "") ~= ""
  if event.problem or has_task and not event.wants_repl or not moonlet.term.interactive then
    return proceed(event)
  end
  for _, failure in ipairs(event.failures) do
    warn(failure)
  end
  local agent, why = moonlet.call("open")
  if not agent then
    return proceed({ problem = why })
  end
  moonlet.store.is_conversing = true
  require("repl.session").converse(agent, task)
  return 0
end, { order = "repl" })
