-- What the page's bars and menus say about the agent.

local mode = require("std.mode")

local json = moonlet.json

local facts = {}

---@param agent moonlet.Agent
---@return table
function facts.of(agent)
  local model = agent:model()
  local context = require("compaction.api").measure(agent, model)
  return {
    session = agent.id,
    workspace = moonlet.paths.workspace,
    model = not model.error and require("models.api").full_name(model),
    mode = mode.of(agent),
    context = { tokens = context.tokens, window = context.window },
    usage = agent:usage(),
    todos = agent:state("todos") or json.array(),
  }
end

---What scripts show.
---@param agent moonlet.Agent
---@return table
function facts.live(agent)
  local status, blocks = require("front.looks").live(agent)
  return { status = status, blocks = blocks }
end

---These change only with the scripts.
---@return table
function facts.menus()
  local commands = json.array()
  for index, command in ipairs(moonlet.list("command")) do
    commands[index] = { name = command.name, usage = command.usage, description = command.description }
  end
  return { commands = commands, modes = mode.NAMES }
end

---Names for /model: first those of the server in use, if it is the user's own.
---@param agent moonlet.Agent
---@return string[]
function facts.models(agent)
  local names, model, command = json.array(), agent:model(), moonlet.find("command", "model")
  if model.base_url and (model.is_local or model.is_redirected) then
    names = json.array(require("models.api").names_on_server(model))
  end
  local known = command and command.complete and command.complete("", agent) or {}
  return table.move(known, 1, #known, #names + 1, names)
end

return facts
