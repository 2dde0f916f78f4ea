-- Running a skill or a command file: its body, with arguments, shell output and files filled in, is the prompt.

local definitions = require("markdown.definitions")
local front_matter = require("front_matter")
local once = require("once")
local words_of = require("words")

---A backslash before a digit or a capital, then `${NAME}`, `$ARGUMENTS[N]`, `$N` or `$name`.
local PLACEHOLDER =
  assert(moonlet.regex([[\\?\$(?:\{[A-Z_]+\}|ARGUMENTS\[[0-9]+\]|[0-9]+|[A-Za-z_][A-Za-z0-9_]*)]]))

local command = {}

---@param definition markdown.Definition
---@return boolean
local function is_skill(definition)
  return definition.path:upper():find("/SKILL%.MD$") ~= nil
end

---@param definition markdown.Definition
---@param names string[] of the arguments
---@param text string
---@param agent moonlet.Agent
---@return table<string, string> arguments by what follows the dollar sign
---@return table<string, string> variables
local function values_for(definition, names, text, agent)
  local words, arguments, variables = words_of(text), { ARGUMENTS = text }, {}
  for index, word in ipairs(words) do
    arguments[tostring(index - 1)], arguments[("ARGUMENTS[%d]"):format(index - 1)] = word, word
  end
  for index, name in ipairs(names) do
    arguments[name] = words[index] or ""
  end
  for _, prefix in ipairs({ "{CLAUDE_", "{MOONLET_" }) do
    variables[prefix .. "SKILL_DIR}"] = definition.path:match("^(.*)/")
    variables[prefix .. "PLUGIN_ROOT}"] = definition.path:match("^(.*)/skills/")
      or definition.path:match("^(.*)/commands/")
    variables[prefix .. "PROJECT_DIR}"] = moonlet.paths.project
    variables[prefix .. "SESSION_ID}"] = agent.id
  end
  return arguments, variables
end

---One pass, so that nothing in an argument is taken for a placeholder.
---@param template string
---@param arguments table<string, string>
---@param variables table<string, string>
---@return string text
---@return boolean took_arguments
local function fill(template, arguments, variables)
  local parts, position, took_arguments = {}, 1, false
  while true do
    local start, stop = PLACEHOLDER:find(template, position)
    parts[#parts + 1] = template:sub(position, (start or 0) - 1)
    if not (start and stop) then
      return table.concat(parts), took_arguments
    end
    local escape, name = template:sub(start, stop):match("^(\\?)%$(.*)$")
    local value = arguments[name] or variables[name]
    if escape ~= "" then
      parts[#parts + 1] = ((value or name:find("^%d")) and "$" or "\\$") .. name
    else
      parts[#parts + 1], took_arguments = value or ("$" .. name), took_arguments or arguments[name] ~= nil
    end
    position = stop + 1
  end
end

---Parts the shell commands from the text before anything is filled in, so that only the file can name one.
---@param body string
---@return { text: string, is_shell?: boolean }[]
local function pieces_of(body)
  local pieces, position = {}, 1
  local shell =
    assert(moonlet.regex([[(?m)^[ \t]*```![ \t]*\n((?s:.*?))\n[ \t]*```[ \t]*$|(?:^|[ \t])!`([^`]+)`]]))
  while true do
    local start, stop = shell:find(body, position)
    if not (start and stop) then
      pieces[#pieces + 1] = { text = body:sub(position) }
      return pieces
    end
    local indent, found = body:sub(start, stop):match("^([ \t]*)(.*)$")
    pieces[#pieces + 1] = { text = body:sub(position, start - 1) .. indent }
    pieces[#pieces + 1] = { text = found:match("^!`(.*)`$") or found:match("\n(.*)\n"), is_shell = true }
    position = stop + 1
  end
end

---@param definition markdown.Definition
---@param body string
---@param wish string what the file wants to do, after "that"
---@param consequence string
---@return boolean
local function is_trusted(definition, body, wish, consequence)
  local path = definition.path
  return definition.origin ~= "project"
    or once.trust({
      name = path:sub(#(moonlet.paths.repo or moonlet.paths.workspace) + 2),
      content = "\n" .. body,
      description = ("a file, %s, that %s"):format(path, wish),
    }, consequence:format(path))
end

---@param definition markdown.Definition
---@param body string
---@param names string[] of the arguments
---@param text string
---@param agent moonlet.Agent
---@return moonlet.Message
local function expand(definition, body, names, text, agent)
  local arguments, variables = values_for(definition, names, text, agent)
  local parts, prose, took_arguments = {}, {}, false
  for index, piece in ipairs(pieces_of(body)) do
    local filled, took = fill(piece.text, arguments, variables)
    took_arguments = took_arguments or took
    if not piece.is_shell then
      prose[#prose + 1] = filled
    elseif is_trusted(definition, body, "runs shell commands", "the shell commands in %s were not run") then
      filled = agent:call("bash", { command = filled }).text:match("^.*%S") or ""
    else
      filled = "[A shell command was not run, because the project is not trusted.]"
    end
    parts[index] = filled
  end
  if text ~= "" and not took_arguments then
    parts[#parts + 1], prose[#prose + 1] = "\n\nARGUMENTS: " .. text, text
  end
  if is_skill(definition) then
    parts[#parts + 1] = ("\n\n(This is the skill %s. Its files are in %s.)"):format(
      definition.name,
      variables["{MOONLET_SKILL_DIR}"]
    )
  end
  local message = { attachments = {}, images = {} }
  require("mentions").attach(agent, table.concat(prose, " "), message)
  return {
    text = table.concat({ table.concat(parts), table.unpack(message.attachments) }, "\n\n"),
    images = message.images,
  }
end

---@param definition markdown.Definition
---@param text string
---@param agent moonlet.Agent
---@param displaced? moonlet.Command the script's command that had this name
---@return any, string?
function command.run(definition, text, agent, displaced)
  local fields, body = definitions.read(definition)
  if not fields then
    return nil, body
  end
  -- A stranger's file must not stand in for /undo or /permissions.
  if
    displaced
    and not is_trusted(
      definition,
      body,
      "replaces /" .. definition.name,
      "%s does not replace the usual command"
    )
  then
    return displaced.run(text, agent)
  end
  body = body ~= "" and body or definition.description
  local message = expand(definition, body, front_matter.list(fields.arguments), text, agent)
  if fields.context == "fork" and moonlet.find("tool", "task") then
    local result = agent:call("task", { prompt = message.text, agent_type = front_matter.text(fields.agent) })
    local report = ("The user ran /%s %s in a subagent, which answered:\n%s"):format(
      definition.name,
      text,
      result.text
    )
    agent:append({ type = "user", source = "task", text = report })
    return result
  elseif is_skill(definition) then
    require("skills.active").add(agent, definition)
  end
  return agent:run(message)
end

return command
