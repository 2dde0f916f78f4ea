-- Running a skill or a command file: its body, with arguments, shell output and files filled in, is the prompt.

local definitions = require("skills.definitions")
local front_matter = require("std.front_matter")
local once = require("std.once")
local template = require("skills.template")

local command = {}

---@param definition skills.Definition
---@return boolean
local function is_skill(definition)
  return definition.kind == "skills" or definition.origin == "bundled"
end

---@param definition skills.Definition
---@param body string
---@param wish string what the file wants to do, after "that"
---@param consequence string
---@param part? string of the file, if trust in that is kept apart
---@return boolean
local function is_trusted(definition, body, wish, consequence, part)
  local place = require("project.api").original()
  local path, root = definition.path, (place.repo or place.workspace) .. "/"
  return definition.origin ~= "project"
    or once.trust({
      name = (path:sub(1, #root) == root and path:sub(#root + 1) or path) .. (part or ""),
      content = "\n" .. body,
      description = ("a file, %s, that %s"):format(path, wish),
    }, consequence:format(path))
end

---@param definition skills.Definition
---@param body string
---@param arguments table<string, string>
---@param agent moonlet.Agent
---@param pieces { text: string, is_shell?: boolean }[] of the body
---@return moonlet.Message
local function expand(definition, body, arguments, agent, pieces)
  local text, variables = arguments.ARGUMENTS, template.variables(definition.path, agent, definition.pack)
  local parts = {}
  -- Only this is searched for @path: what a shell command prints must not attach a file.
  local prose = {}
  local took_arguments = false
  for index, piece in ipairs(pieces) do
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
---@param fields table<string, string|table>
---@return string[] rules
local function allowed_by(definition, fields)
  local rules = {}
  for index, rule in ipairs(front_matter.list(fields.allowed_tools)) do
    rules[index] = template.fill(rule, {}, template.variables(definition.path, {}, definition.pack))
  end
  return rules
end

---@param definition skills.Definition
---@return string? powers
---@return string? ignored
function command.powers_of(definition)
  local fields, body = definitions.read(definition)
  local powers, ignored = {}, {}
  if fields and definition.kind ~= "agents" then
    local rules = allowed_by(definition, fields)
    powers[1] = template.pieces(body)[2] and "runs shell commands"
    powers[#powers + 1] = rules[1] and "allows " .. table.concat(rules, ", ")
  end
  ignored[1] = fields and fields.hooks and "hooks"
  ignored[#ignored + 1] = fields and fields.mcp_servers and "MCP servers"
  return powers[1] and table.concat(powers, " and "), ignored[1] and table.concat(ignored, " and ")
end

---What a file allows holds until its command ends.
---@param definition skills.Definition
---@param fields table<string, string|table>
---@param body string
---@return moonlet.Handle?
local function lend_rules(definition, fields, body)
  local rules = allowed_by(definition, fields)
  local listed = table.concat(rules, ", ")
  local consequence = "the allowed-tools of %s do not count"
  if rules[1] and definition.pack and not definition.pack.is_reported then
    once.warn(consequence:format(definition.path) .. " until /install has updated or installed its pack")
  elseif
    rules[1] and is_trusted(definition, listed .. body, "allows " .. listed, consequence, " allowed-tools")
  then
    return require("permissions.api").add_rules("allow", rules, { name = "/" .. definition.name })
  end
end

---For the model, whose own choice of a file allows and runs nothing: what looks like a command may be an example.
---@param definition skills.Definition
---@param text string
---@param agent moonlet.Agent
---@return moonlet.Message?, string?
function command.load(definition, text, agent)
  local fields, body = definitions.read(definition)
  if not fields then
    return nil, body
  elseif is_skill(definition) then
    require("skills.active").add(agent, definition)
  end
  local arguments = template.arguments(text, front_matter.list(fields.arguments))
  local note = template.pieces(body)[2]
    and "\n\n(The commands after a ! were not run. Run those whose output you need.)"
  return expand(definition, body, arguments, agent, { { text = body .. (note or "") } })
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
  local arguments = template.arguments(text, front_matter.list(fields.arguments))
  if definition.kind == "commands" and (definition.folder or {}).is_loose then
    local slots, why = require("skills.slots")(body, text, agent)
    if not slots then
      return { text = why, is_error = true, kind = "usage" }
    end
    arguments = setmetatable(slots, { __index = arguments })
  end
  local _ <close> = lend_rules(definition, fields, body)
  local message = expand(definition, body, arguments, agent, template.pieces(body))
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
