-- The text of --help and /help, made from what scripts have declared.

local aliases = require("help.aliases")
local lists = require("std.lists")
local slash = require("front.slash")

local USAGE = [[
moonlet: a coding agent for the terminal

  moonlet                              start the REPL
  moonlet [options] PROMPT...          do one task, then exit
  moonlet [options] /COMMAND [TEXT]    run a slash command; /help lists them

Options (most are also config.json keys, and MOONLET_* variables):]]
local ALIASES = "Other agents' options (see /help other-agents):"
local OPTION_WIDTH, USAGE_WIDTH, LABEL_WIDTH = 34, 26, 9
local GROUPS = { "General", "Session", "Model", "Context", "Safety", "Project", "Extend", "Connect" }
local PLACEHOLDERS = { integer = "N", number = "N" }

local help = {}

---@param name string
---@return string
local function flag(name)
  return #name == 1 and "-" .. name or "--" .. name:gsub("_", "-")
end

---@param setting moonlet.Setting
---@return string
local function describe_option(setting)
  local usage = (setting.short and flag(setting.short) .. ", " or "    ") .. flag(setting.name)
  if setting.type ~= "boolean" then
    local value = setting.placeholder or PLACEHOLDERS[setting.type] or setting.name:upper()
    usage = usage .. (setting.optional and " [%s]" or " %s"):format(value)
  end
  local text = (setting.description or ""):gsub("%.$", "")
  if setting.choices then
    text = text .. ": " .. table.concat(setting.choices, ", ")
  end
  if setting.default and type(setting.default) ~= "table" and #tostring(setting.default) <= OPTION_WIDTH then
    text = ("%s (default %s)"):format(text, setting.default)
  end
  local shortcuts = {}
  for name in pairs(setting.shortcuts or {}) do
    shortcuts[#shortcuts + 1] = flag(name)
  end
  table.sort(shortcuts)
  local also = shortcuts[1]
      and ("\n%salso %s"):format((" "):rep(OPTION_WIDTH + 3), table.concat(shortcuts, ", "))
    or ""
  return ("  %-" .. OPTION_WIDTH .. "s %s%s"):format(usage, text, also)
end

---@return string
function help.options()
  local lines = {}
  for _, setting in ipairs(moonlet.list("setting")) do
    lines[#lines + 1] = aliases.is_own_option(setting) and describe_option(setting) or nil
  end
  table.sort(lines, function(a, b)
    return a:match("%-%-%S+") < b:match("%-%-%S+")
  end)
  for index, alias in ipairs(aliases.list()) do
    lists.extend(lines, index == 1 and { "", ALIASES } or nil)
    local usage = alias.flag .. (alias.value and " " .. alias.value or "")
    table.insert(lines, ("      %-" .. OPTION_WIDTH - 4 .. "s %s"):format(usage, alias.description))
  end
  return USAGE .. "\n" .. table.concat(lines, "\n")
end

---@return string[]
local function manual_pages()
  local pages = {}
  for _, name in ipairs(moonlet.fs.list("bundled:docs") or {}) do
    pages[#pages + 1] = name:match("^(.*)%.md$")
  end
  return pages
end

---@param command moonlet.Command
---@return string
local function describe_command(command)
  local usage = "/" .. command.name .. (command.usage and " " .. command.usage or "")
  local gap = #usage + 2 <= USAGE_WIDTH and (" "):rep(USAGE_WIDTH - #usage)
    or "\n" .. (" "):rep(USAGE_WIDTH + 2)
  return "  " .. usage .. (command.description and gap .. command.description or "")
end

---@return string[] names the usual groups first
---@return table<string, moonlet.Command[]> commands by group
local function groups()
  local names, commands, grouped = { table.unpack(GROUPS) }, moonlet.list("command"), {}
  for _, name in ipairs(names) do
    grouped[name] = {}
  end
  commands = table.move(commands, 1, #commands, 1, {})
  table.sort(commands, function(a, b)
    return a.name < b.name
  end)
  for _, command in ipairs(commands) do
    local name = command.group or "Other"
    if not grouped[name] then
      names[#names + 1], grouped[name] = name, {}
    end
    table.insert(grouped[name], command)
  end
  return names, grouped
end

---Only the names, so that all of them fit one screen.
---@return string
local function overview()
  local layout, lines = require("front.terminal.layout"), {}
  local function add(label, text)
    lists.extend(lines, layout.wrap(text, layout.columns(), layout.pad(label .. " ", LABEL_WIDTH)))
  end
  local names, grouped = groups()
  for _, name in ipairs(names) do
    local words = {}
    for index, command in ipairs(grouped[name]) do
      words[index] = "/" .. command.name
    end
    if words[1] then
      add(name, table.concat(words, " "))
    end
  end
  lines[#lines + 1] = ""
  add(
    "Typing",
    "@file attaches, !cmd runs, Tab completes, Ctrl-J breaks the line, Ctrl-G edits, Ctrl-R searches, Shift-Tab changes mode, Ctrl-D leaves"
  )
  add("In a run", "Enter steers, Tab queues, Esc stops, Ctrl-O unfolds")
  add("More", "/help all, /help GROUP, /help COMMAND; /help manual lists the pages")
  return table.concat(lines, "\n")
end

---@param topic string "all", or a group in any case
---@return string?
local function describe_groups(topic)
  local names, grouped = groups()
  local sections = {}
  for _, name in ipairs(names) do
    if grouped[name][1] and (topic == "all" or topic:lower() == name:lower()) then
      local lines = { name }
      for _, command in ipairs(grouped[name]) do
        lines[#lines + 1] = describe_command(command)
      end
      sections[#sections + 1] = table.concat(lines, "\n")
    end
  end
  return sections[1] and table.concat(sections, "\n\n")
end

---@return string[]
function help.topics()
  local topics = { "all", "manual", table.unpack(manual_pages()) }
  table.move(GROUPS, 1, #GROUPS, #topics + 1, topics)
  for _, command in ipairs(moonlet.list("command")) do
    topics[#topics + 1] = "/" .. command.name
  end
  return topics
end

---A page, a group and a command may share a name. A slash asks for the command, and a capital for the group.
---@param topic string
---@return string|table
function help.topic(topic)
  local manual = "The manual's pages, for /help PAGE: " .. table.concat(manual_pages(), ", ")
  if topic == "" then
    return moonlet.term.stdout and overview() or describe_groups("all") .. "\n\n" .. manual
  elseif topic == "manual" then
    return manual
  end
  local page = topic:find("^[%l%d_-]+$") and moonlet.fs.read("bundled:docs/" .. topic .. ".md")
  local command = slash.find((topic:gsub("^/", "")))
  if page then
    return { text = page, details = { format = "markdown" } }
  elseif command then
    return describe_command(command)
      .. (command.aliases and "\n  Also /" .. table.concat(command.aliases, ", /") or "")
  end
  local suggestion = moonlet.text.suggest(topic, help.topics())
  local way_out = suggestion ~= "" and suggestion or "; /help lists them"
  local problem = ('no command or page is called "%s"%s'):format(topic, way_out)
  return describe_groups(topic) or { text = problem, is_error = true }
end

return help
