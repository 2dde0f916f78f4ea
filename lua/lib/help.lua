-- The text of --help and /help, made from what scripts have declared.

local slash = require("slash")

local USAGE = [[
moonlet: a coding agent for the terminal

  moonlet                              start the REPL
  moonlet [options] PROMPT...          do one task, then exit
  moonlet [options] /COMMAND [TEXT]    run a slash command; /help lists them

Options (most are also config.json keys, and MOONLET_* variables):]]
local OPTION_WIDTH = 34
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
    lines[#lines + 1] = setting.sources[1] == "flag" and describe_option(setting) or nil
  end
  table.sort(lines, function(a, b)
    return a:match("%-%-%S+") < b:match("%-%-%S+")
  end)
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
  return ("%-28s %s"):format(usage, command.description or "")
end

---@param topic string
---@return string?, string?
function help.topic(topic)
  if topic == "" then
    local lines = {}
    for index, command in ipairs(moonlet.list("command")) do
      lines[index] = describe_command(command)
    end
    table.sort(lines)
    return ("%s\n\nThe manual: /help %s"):format(
      table.concat(lines, "\n"),
      table.concat(manual_pages(), ", ")
    )
  end
  local page = moonlet.fs.read("bundled:docs/" .. topic .. ".md")
  local command = slash.find((topic:gsub("^/", "")))
  if page or command then
    return page or describe_command(command --[[@as moonlet.Command]])
  end
  return nil, ('no command or page is called "%s"; /help lists them'):format(topic)
end

return help
