-- Running a skill or a command file: its body, with arguments, shell output and files filled in, is the prompt.

local definitions = require("skills.definitions")
local front_matter = require("std.front_matter")
local once = require("std.once")
local template = require("skills.template")

local command = {}

---@param definition skills.Definition
---@return boolean
local function is_skill(definition)
  return definition.path:upper():find("/SKILL%.MD$") ~= nil
end

---@param definition skills.Definition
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

---@param definition skills.Definition
---@param body string
---@param names string[] of the arguments
---@param text string
---@param agent moonlet.Agent
---@return moonlet.Message
local function expand(definition, body, names, text, agent)
  local arguments = template.arguments(text, names)
  local variables = template.variables(definition.path, agent)
  local parts = {}
  -- Only this is searched for @path: what a shell command prints must not attach a file.
  local prose = {}
  local took_arguments = false
  for index, piece in ipairs(template.pieces(body)) do
    local filled, took = template.fill(piece.text, arguments, variables)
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
    table.insert(parts, "\n\nARGUMENTS: " .. text)
    table.insert(prose, text)
  end
  if is_skill(definition) then
    parts[#parts + 1] = ("\n\n(This is the skill %s. Its files are in %s.)"):format(
      definition.name,
      variables["{MOONLET_SKILL_DIR}"]
    )
  end
  local message = { attachments = {}, images = {} }
  require("front.mentions").attach(agent, table.concat(prose, " "), message)
  return {
    text = table.concat({ table.concat(parts), table.unpack(message.attachments) }, "\n\n"),
    images = message.images,
  }
end

---@param definition skills.Definition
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
  local wish = "replaces /" .. definition.name
  if displaced and not is_trusted(definition, body, wish, "%s does not replace the usual command") then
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
