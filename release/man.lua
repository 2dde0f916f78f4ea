-- Prints the man page, from the settings and commands that are loaded:
--
--   moonlet --script release/man.lua /man-page DATE

local COMMAND = "man-page"
local PLACEHOLDERS = { integer = "N", number = "N" }

local PAGE = [[
.TH MOONLET 1 $date "moonlet $version" "User Commands"
.nh
.ad l
.SH NAME
moonlet \- a light, dependable coding agent for the terminal
.SH SYNOPSIS
.B moonlet
.RI [ options ]
.br
.B moonlet
.RI [ options ] " PROMPT" ...
.br
.B moonlet
.RI [ options "] /" COMMAND " [" TEXT ]
.SH DESCRIPTION
moonlet has a language model read, edit and test the project in the current folder.
The first form starts a conversation.
The second does one task, prints the answer and exits.
The third runs one of the commands below.
.PP
It needs a provider's key, or a local model server.
.B moonlet /login
stores a key, and
.B moonlet /doctor
checks the set-up.
.SH OPTIONS
.B moonlet \-\-help
also lists the names that other agents use for these, and the options of your own scripts.
$options
.SH SETTINGS
Most options are also keys of
.IR config.json ,
in snake_case, and variables such as
.BR MOONLET_MAX_TURNS .
These settings have no option:
$settings
.SH COMMANDS
Type these in a conversation, or give one as the argument.
$commands
.SH EXIT STATUS
.IP 0
The task is done.
.IP 1
The model, the network, the disk or a command failed.
.IP 2
The usage or the configuration is wrong.
.IP 3
A limit was reached.
.IP 4
A call needed approval, and nobody could give it.
.IP "128 + N"
Signal N ended the run.
.SH FILES
.TP
.I \(ti/.config/moonlet/
Your
.IR config.json ,
scripts and skills.
.B XDG_CONFIG_HOME
moves it.
.TP
.I .moonlet/
The same for a project.
.TP
.I \(ti/.local/state/moonlet/
Sessions, checkpoints and caches.
.B XDG_STATE_HOME
moves it.
.SH SEE ALSO
The whole manual is inside the program.
.B moonlet /help manual
lists its pages, and
.B moonlet /help start
shows the first.]]

-- roff would obey these, or print them as characters that a shell does not take.
local ESCAPES = {
  ["\\"] = "\\e",
  ["-"] = "\\-",
  ["'"] = "\\(aq",
  ['"'] = "\\(dq",
  ["`"] = "\\(ga",
  ["^"] = "\\(ha",
  ["~"] = "\\(ti",
}

---One line of roff that prints this text, even if it begins with a full stop.
---@param text string
---@return string
local function escape(text)
  local ascii = text:gsub("%c", " "):gsub("%p", ESCAPES):gsub("[\xC2-\xF4][\x80-\xBF]+", function(character)
    return ("\\[u%04X]"):format(utf8.codepoint(character))
  end)
  return "\\&" .. ascii
end

---@param names string[]
---@param arguments string?
---@param sentences string[]
---@return string
local function entry(names, arguments, sentences)
  local tag = ("\\fB%s\\fR"):format(escape(table.concat(names, ", ")))
  local lines = { ".TP", arguments and ("%s \\fI%s\\fR"):format(tag, escape(arguments)) or tag }
  for _, sentence in ipairs(sentences) do
    sentence = sentence:gsub("%.$", "")
    table.insert(lines, escape(sentence:find("…$") and sentence or sentence .. "."))
  end
  return table.concat(lines, "\n")
end

---@param name string
---@return string
local function flag(name)
  return #name == 1 and "-" .. name or "--" .. name:gsub("_", "-")
end

---@param setting moonlet.Setting
---@return string[]
local function describe(setting)
  local sentences, shortcuts = { setting.description }, {}
  if setting.choices then
    table.insert(sentences, "One of: " .. table.concat(setting.choices, ", "))
  end
  if setting.default ~= nil and type(setting.default) ~= "table" then
    -- A line breaks only at a space.
    table.insert(sentences, "Default: " .. tostring(setting.default):gsub(",(%S)", ", %1"))
  end
  if setting.env then
    table.insert(sentences, "Also read from " .. table.concat(setting.env, ", "))
  end
  for name in pairs(setting.shortcuts or {}) do
    table.insert(shortcuts, flag(name))
  end
  table.sort(shortcuts)
  if shortcuts[1] then
    table.insert(sentences, "Short forms: " .. table.concat(shortcuts, ", "))
  end
  return sentences
end

---@param setting moonlet.Setting
---@return string
local function option(setting)
  local names = { flag(setting.name) }
  if setting.short then
    table.insert(names, 1, flag(setting.short))
  end
  local value = setting.placeholder or PLACEHOLDERS[setting.type] or setting.name:upper()
  value = setting.optional and "[" .. value .. "]" or value
  return entry(names, setting.type ~= "boolean" and value or nil, describe(setting))
end

---@param kind "setting"|"command"
---@return any[]
local function by_name(kind)
  local list = { table.unpack(moonlet.list(kind)) }
  table.sort(list, function(a, b)
    return a.name < b.name
  end)
  return list
end

---@param date string
---@return string
local function page(date)
  local options, settings, commands = {}, {}, {}
  for _, setting in ipairs(by_name("setting")) do
    if setting.sources[1] == "flag" then
      table.insert(options, option(setting))
    else
      table.insert(settings, entry({ setting.name }, nil, describe(setting)))
    end
  end
  for _, command in ipairs(by_name("command")) do
    if command.name ~= COMMAND then
      local also = command.aliases and "Also /" .. table.concat(command.aliases, ", /")
      table.insert(
        commands,
        entry({ "/" .. command.name }, command.usage, { command.description or "", also })
      )
    end
  end
  local text = PAGE:gsub("%$(%l+)", {
    date = date,
    version = moonlet.version,
    options = table.concat(options, "\n"),
    settings = table.concat(settings, "\n"),
    commands = table.concat(commands, "\n"),
  })
  return text
end

moonlet.command({ name = COMMAND, run = page })
