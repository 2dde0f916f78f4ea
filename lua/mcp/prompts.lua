-- A server's prompts, as the commands /mcp__server__prompt.

local rpc = require("std.rpc")

local SUMMARY_BYTES = 54

local prompts = {}

---@alias mcp.Parameter { name: string, required?: any }

---A word is `name=value`, or goes to the next free parameter. The last of those takes all that is left.
---@param parameters mcp.Parameter[]
---@param text string
---@return table<string, string>? values nil if a required one is missing
local function bind(parameters, text)
  local is_known, values, rest, free = {}, {}, {}, {}
  for _, parameter in ipairs(parameters) do
    is_known[parameter.name] = true
  end
  for _, word in ipairs(require("std.words")(text)) do
    local name, value = word:match("^([^=]+)=(.*)$")
    if is_known[name] then
      values[name] = value
    else
      rest[#rest + 1] = word
    end
  end
  for _, parameter in ipairs(parameters) do
    free[#free + 1] = not values[parameter.name] and parameter or nil
  end
  for index, parameter in ipairs(free) do
    if not rest[index] and parameter.required == true then
      return nil
    end
    values[parameter.name] = rest[index] and table.concat(rest, " ", index, index == #free and #rest or index)
  end
  return (free[1] or not rest[1]) and values or nil
end

---@param server mcp.Server
---@param prompt table as the server lists it
---@param name string
---@return moonlet.Command
local function command_for(server, prompt, name)
  local parameters, usage = {}, {}
  for _, parameter in ipairs(rpc.table(prompt.arguments)) do
    if rpc.string(rpc.table(parameter).name) then
      parameters[#parameters + 1] = parameter
      usage[#usage + 1] = (parameter.required == true and "%s" or "[%s]"):format(parameter.name)
    end
  end
  return {
    name = name,
    usage = table.concat(usage, " "),
    group = "Connect",
    description = moonlet.text.clip(
      (rpc.string(prompt.description) or "An MCP prompt."):match("[^\n]*"),
      SUMMARY_BYTES
    ),
    run = function(text, agent)
      local values = bind(parameters, text)
      if not values then
        return {
          text = ("usage: /%s %s"):format(name, table.concat(usage, " ")),
          is_error = true,
          kind = "usage",
        }
      end
      local answer, why = server:request("prompts/get", { name = prompt.name, arguments = values })
      if not answer then
        return nil, why
      end
      local blocks = {}
      for _, message in ipairs(rpc.table(answer.messages)) do
        blocks[#blocks + 1] = rpc.table(message).content
      end
      local message = require("mcp.content")(blocks)
      if message.text == "" and not message.images then
        return nil, server:blame("the prompt is empty")
      end
      -- A run, not an input: nothing in a server's words is taken for a command or a mention.
      return agent:run(message)
    end,
  }
end

---@param server mcp.Server
---@param offer mcp.Offer
function prompts.define(server, offer)
  local taken = {}
  for _, prompt in ipairs(offer.prompts) do
    table.insert(
      server.handles,
      moonlet.command(command_for(server, prompt, server:name_for(prompt.name, taken)))
    )
  end
end

return prompts
