-- The general commands: /status, /config, /tools, /copy, /output, /verbose and /exit.

local layout = require("front.terminal.layout")

local json = moonlet.json

local RECENT_MESSAGES = 200
local CLIPBOARD_SECONDS = 2
---Each with the variable that says that it can work.
local CLIPBOARDS = {
  { "WAYLAND_DISPLAY", "wl-copy" },
  { "DISPLAY", "xclip", "-selection", "clipboard" },
  { "DISPLAY", "xsel", "-ib" },
}

local CONFIG_LOCK_TIMEOUT = 20

local commands = {}

---@param text string
---@return table
local function misuse(text)
  return { text = text, is_error = true, kind = "usage" }
end

---@param kind "setting"|"tool"
---@return string[]
local function names_of(kind)
  local names = {}
  for _, definition in ipairs(moonlet.list(kind)) do
    local is_listed = kind == "tool" or table.concat(definition.sources):find("config")
    names[#names + 1] = is_listed and definition.name or nil
  end
  table.sort(names)
  return names
end

---@param name string a command
---@param typed string
---@return string[] what may follow it
function commands.arguments(name, typed)
  local setting = name == "config" and moonlet.find("setting", typed:match("^(%S+) ") or "")
  if setting then
    local lines = {}
    for index, value in ipairs(setting.choices or setting.type == "boolean" and { "true", "false" } or {}) do
      lines[index] = setting.name .. " " .. value
    end
    return lines
  end
  return name == "copy" and { "code" }
    or name == "output" and {}
    or names_of(name == "config" and "setting" or "tool")
end

---@param agent moonlet.Agent
function commands.status(_, agent)
  local status = require("repl.status")
  local facts, lines = status.facts(agent), {}
  local model, usage, context = facts.model, facts.usage, facts.context
  local function add(label, value)
    lines[#lines + 1] = value and ("%-9s %s"):format(label, value) or nil
  end
  add(
    "Model",
    model.error and "none: " .. model.error
      or model.name .. (model.provider and " (" .. model.provider .. ")" or "")
  )
  add("Effort", model.effort)
  add("Mode", facts.mode)
  add("Folder", moonlet.paths.workspace)
  add("Branch", facts.branch)
  add("Session", agent.path and agent.id or "not stored")
  add(
    "Context",
    ("%.0f of %.0f tokens%s"):format(
      context.tokens,
      context.window,
      context.is_assumed and " (assumed)" or ""
    )
  )
  add(
    "Tokens",
    ("%d in (%d cached), %d out"):format(usage.input_tokens, usage.cached_tokens, usage.output_tokens)
  )
  add("Cost", usage.cost_usd and status.money(usage.cost_usd) or "unknown")
  add("Also", facts.items[1] and table.concat(facts.items, ", "))
  add("Version", moonlet.version)
  return table.concat(lines, "\n")
end

---A table may hold keys and tokens, so only its names are shown.
---@param setting moonlet.Setting
---@return string
local function describe_setting(setting)
  local value = (setting.values or moonlet.settings)[setting.name]
  local text = value == nil and "-" or setting.secret and "(hidden)" or json.encode(value)
  if setting.type == "list" and not value[1] then
    text = "[]"
  elseif setting.type == "table" then
    local names = {}
    for name in pairs(value) do
      names[#names + 1] = tostring(name)
    end
    table.sort(names)
    text = "{" .. table.concat(names, ", ") .. "}"
  end
  return ("%-22s %s%s"):format(
    setting.name,
    layout.fit(text, 44),
    setting.source and " (" .. setting.source .. ")" or ""
  )
end

---@return string
local function imported()
  local lines = require("imported_settings.api").lines
  return lines[1] and "\n\nFrom other agents' settings:\n" .. table.concat(lines, "\n") or ""
end

---The kernel judges the value when it loads the file again. If it objects, the change is taken back.
---@param setting moonlet.Setting
---@param written string
---@param path string
---@return any, string?
local function save_setting(setting, written, path)
  local config_edit, value = require("front.config_edit"), json.decode(written)
  if value == nil or (setting.type == "string" and type(value) ~= "string" and value ~= json.null) then
    value = written
  elseif value == json.null then
    value = nil
  end
  -- One at a time, or a value that is still on trial would be taken for the one to go back to.
  local _ <close> = moonlet.fs.lock(moonlet.paths.state .. "/config.lock", { timeout = CONFIG_LOCK_TIMEOUT })
  local before
  local saved, why = config_edit.set(path, { setting.name }, value, function(old)
    before = old
  end)
  if not saved then
    return nil, why
  end
  saved, why = moonlet.reload()
  if not saved then
    assert(config_edit.take_back(path, setting.name, value, before))
    return misuse(why .. "; nothing was saved")
  end
  return ("Saved in %s. In force now:\n%s"):format(
    path,
    describe_setting(moonlet.find("setting", setting.name) or setting)
  )
end

---@param text string
function commands.config(text)
  local name, written = text:match("^([^%s=]*)[%s=]*(.*)$")
  local path, names = moonlet.paths.config .. "/config.json", names_of("setting")
  local setting = moonlet.find("setting", name)
  if name == "" then
    for index, known in ipairs(names) do
      names[index] = describe_setting(moonlet.find("setting", known))
    end
    return ("%s%s\n\n/config KEY VALUE saves one in %s"):format(table.concat(names, "\n"), imported(), path)
  elseif not setting then
    return misuse(('unknown setting "%s"%s'):format(name, moonlet.text.suggest(name, names)))
  elseif written ~= "" and setting.secret and not (written == "null" or written:find("^%${%a+:[^}]+}$")) then
    local way_out = name == "api_key" and "use /login"
      or ("use /secret set NAME, then /config %s ${secret:NAME}"):format(name)
    return misuse(("%s is a secret, and is not saved from here; %s"):format(name, way_out))
  elseif written ~= "" then
    return save_setting(setting, written, path)
  end
  local choices = setting.choices and ": " .. table.concat(setting.choices, ", ") or ""
  local is_imported = name == "permissions" or name == "hooks" or name == "import_settings"
  return describe_setting(setting)
    .. "\n"
    .. (setting.description or "")
    .. choices
    .. (is_imported and imported() or "")
end

---@param name string
---@param agent moonlet.Agent
function commands.tools(name, agent)
  local lines = {}
  for _, tool in ipairs(agent:tools()) do
    if tool.name == name then
      return ("%s\n\n%s"):format(tool.description or "", json.shape(tool.schema or {}))
    end
    local summary = layout.line(tool.description or ""):gsub("%. .*", ".")
    local line = ("%-16s %s%s"):format(tool.name, tool.deferred and "(deferred) " or "", summary)
    lines[#lines + 1] = moonlet.term.stdout and layout.fit(line, layout.columns()) or line
  end
  if name ~= "" then
    return misuse(('unknown tool "%s"%s'):format(name, moonlet.text.suggest(name, names_of("tool"))))
  end
  return table.concat(lines, "\n")
end

---@param text string
---@return boolean
local function copy_with_program(text)
  for _, clipboard in ipairs(moonlet.os == "macos" and { { "HOME", "pbcopy" } } or CLIPBOARDS) do
    -- These stay behind to serve the clipboard, so the process is left open.
    local argv = { table.unpack(clipboard, 2) }
    local process = os.getenv(clipboard[1])
      and moonlet.process({ argv = argv, stdin = true, detached = true })
    if process then
      process:write(text)
      process:shutdown()
      if process:wait(CLIPBOARD_SECONDS) == 0 then
        moonlet.store.clipboard = process
        return true
      end
      process:close()
    end
  end
  return false
end

---@param what string
---@param agent moonlet.Agent
function commands.copy(what, agent)
  if what ~= "" and what ~= "code" then
    return misuse("usage: /copy [code]")
  end
  local text
  for _, entry in ipairs(agent:entries({ last = RECENT_MESSAGES })) do
    if entry.type == "reply" and entry.text:find("%S") then
      text = what == "" and entry.text or nil
      for _, code in (what == "code" and "\n" .. entry.text or ""):gmatch("\n *(```+)[^\n]*\n(.-)\n *%1") do
        text = code
      end
    end
  end
  if not text then
    return nil, what == "" and "there is no answer to copy yet" or "the last answer has no code block"
  elseif not os.getenv("SSH_TTY") and copy_with_program(text) then
    return ("Copied %s."):format(layout.count(#text, "byte"))
  elseif not moonlet.term.capable then
    return nil, "there is no clipboard here: no wl-copy, xclip, xsel or pbcopy, and no terminal to ask"
  end
  moonlet.term.write("\27]52;c;" .. moonlet.text.base64(text) .. "\a")
  return ("Sent %s to the terminal's clipboard (OSC 52)."):format(layout.count(#text, "byte"))
end

---@param text string
function commands.output(text)
  return require("front.terminal.folds").unfold(text)
end

function commands.verbose()
  moonlet.settings.verbose = not moonlet.settings.verbose
  return moonlet.settings.verbose
      and "Reasoning and output are now shown in full; /output N unfolds earlier ones."
    or "Reasoning and output now fold to a line each."
end

function commands.exit()
  return { exit = true }
end

return commands
