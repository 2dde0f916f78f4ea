-- The body of /mcp.

local config = require("mcp.config")
local rpc = require("std.rpc")
local servers = require("mcp.servers")
local tools = require("mcp.tools")

local json = moonlet.json

local USAGE = [[
usage: /mcp [list]
       /mcp add NAME [--env KEY=VALUE]... -- COMMAND [ARGUMENT]...
       /mcp add NAME [--header "KEY: VALUE"]... [--transport sse] URL
       /mcp remove|enable|disable|restart|login|logout|tools|prompts|resources NAME
       /mcp call NAME TOOL [JSON]
       /mcp read NAME URI]]
local USER_FILE = moonlet.paths.config .. "/config.json"

local command = {}

---@param problem? string
---@return moonlet.Result
local function misuse(problem)
  return { text = problem or USAGE, is_error = true, kind = "usage" }
end

---@param server mcp.Server
---@return string
local function status(server)
  local offer, client = server:recall(), server:running()
  local state = server.is_disabled and "disabled"
    or client and "running, revision " .. client.version
    or server.problem and "failed: " .. server.problem
    or "not started"
  local login = server.host and require("mcp.oauth.user").status(server)
  return state .. (offer and (", %d tools"):format(#server.names) or "") .. (login and ", " .. login or "")
end

---@return string
local function list()
  local lines = {}
  for _, server in ipairs(servers.list()) do
    local unused = config.unused_keys(server.definition)
    lines[#lines + 1] = ("%s (%s): %s"):format(server.name, server.origin, status(server))
    lines[#lines + 1] = "  " .. config.summary(server.definition)
    lines[#lines + 1] = server.prefix ~= "mcp__" .. server.name and "  in tools and rules: " .. server.prefix
      or nil
    lines[#lines + 1] = unused[1] and "  keys that moonlet does not use: " .. table.concat(unused, ", ")
  end
  return lines[1] and table.concat(lines, "\n")
    or "There are no MCP servers. Add one with /mcp add NAME -- COMMAND, or /mcp add NAME URL."
end

---Changes the user's config.json, and this process to match.
---@param keys string[] below "mcpServers"
---@param value any
---@param report string
---@param objection? fun(old: string?): string?
---@return string?, string?
local function save(keys, value, report, objection)
  local saved, why =
    require("front.config_edit").set(USER_FILE, { "mcpServers", table.unpack(keys) }, value, objection)
  if not saved then
    return nil, why
  end
  local holder = moonlet.settings.mcpServers
  if keys[2] then
    holder[keys[1]] = holder[keys[1]] or {}
    holder = holder[keys[1]]
  end
  holder[keys[#keys]] = value
  servers.update()
  return ("%s in %s."):format(report, USER_FILE)
end

---@param name string
---@param text? string the user's config.json
---@return boolean
local function is_defined(name, text)
  local file = json.decode(text or "{}", { lenient = true })
  return config.is_whole(rpc.table(rpc.table(rpc.table(file).mcpServers)[name]))
end

---The options of "add": the key that each fills, and how its value is written.
local ENV, HEADER = { "env", "^([%w_]+)=(.*)$" }, { "headers", "^([%w_-]+):%s*(.*)$" }
local OPTIONS = { ["--env"] = ENV, ["-e"] = ENV, ["--header"] = HEADER, ["-H"] = HEADER }

---@param words string[]
---@return table? definition
---@return string[] rest the name, the command or URL, and the command's arguments
local function read_options(words)
  local definition, rest = {}, {}
  while words[1] do
    local word = table.remove(words, 1)
    local is_in_command = rest[2] and not rest[2]:find("^https?://")
    if is_in_command or not word:find("^%-") then
      rest[#rest + 1] = word
    elseif OPTIONS[word] then
      local key, form = table.unpack(OPTIONS[word])
      local name, value = (table.remove(words, 1) or ""):match(form)
      if not name then
        return nil, rest
      end
      definition[key] = definition[key] or {}
      definition[key][name] = value
    elseif word == "--transport" and (words[1] == "http" or words[1] == "stdio") then
      -- Servers' manuals give this for other programs. What follows the name says the same.
      table.remove(words, 1)
    elseif word == "--transport" and words[1] == "sse" then
      definition.type = table.remove(words, 1)
    elseif word ~= "--" then
      return nil, rest
    end
  end
  return definition, rest
end

---On a command line, moonlet takes the options that it knows, such as -y, unless they follow "--".
---@param argv string[]
---@return boolean
local function ends_command_line(argv)
  local given = moonlet.arguments
  return table.concat(given, "\0", #given - #argv + 1) == table.concat(argv, "\0")
end

---@param words string[] what follows "add"
---@param is_from_shell boolean
---@return any, string?
local function add(words, is_from_shell)
  local definition, rest = read_options(words)
  local name, target = rest[1], rest[2]
  local is_url = target and target:find("^https?://")
  if
    not (definition and target)
    or (is_url and (rest[3] or definition.env))
    or ((definition.headers or definition.type) and not is_url)
  then
    return misuse()
  elseif is_from_shell and not is_url and not ends_command_line({ table.unpack(rest, 2) }) then
    return misuse(
      ("put -- before the command, or moonlet takes its options: /mcp add %s -- %s ..."):format(name, target)
    )
  elseif not name:find("^[%w_.-]+$") then
    return misuse(('the name "%s" may hold only letters, digits and "_.-"'):format(name))
  end
  definition[is_url and "url" or "command"], definition.args = target, rest[3] and { table.unpack(rest, 3) }
  local taken
  local report, why = save({ name }, definition, ('Added "%s"'):format(name), function(old)
    taken = is_defined(name, old) and ('there is a server "%s" already; /mcp remove it first'):format(name)
      or nil
    return taken
  end)
  if taken then
    return misuse(taken)
  end
  return report, why
end

---What can be done to a server.
---@class mcp.Action
---@field is_live? true the server must run
---@field has_text? true more follows the server's name
---@field run fun(server: mcp.Server, agent: moonlet.Agent, text: string): any, string?

---@type table<string, mcp.Action>
local ACTIONS = {}

ACTIONS.remove = {
  run = function(server)
    return save({ server.name }, nil, ('Removed "%s"'):format(server.name), function(old)
      if not is_defined(server.name, old) then
        return ('"%s" is not in %s; /mcp disable turns it off'):format(server.name, USER_FILE)
      end
    end)
  end,
}

for action, done in pairs({ enable = "Enabled", disable = "Disabled" }) do
  ACTIONS[action] = {
    run = function(server)
      return save({ server.name, "disabled" }, action == "disable", ('%s "%s"'):format(done, server.name))
    end,
  }
end

ACTIONS.restart = {
  run = function(server)
    server:stop()
    local client, why = server:connect()
    return client and server.name .. ": " .. status(server), why
  end,
}

ACTIONS.login = {
  run = function(server)
    return require("mcp.oauth.user").log_in(server)
  end,
}

ACTIONS.logout = {
  run = function(server)
    return require("mcp.oauth.user").log_out(server)
  end,
}

ACTIONS.tools = {
  is_live = true,
  run = function(server, agent)
    return tools.listing(server, agent)
  end,
}

ACTIONS.prompts = {
  is_live = true,
  run = function(server)
    local lines = {}
    for _, known in ipairs(moonlet.list("command")) do
      if servers.owner(known.name) == server then
        lines[#lines + 1] = ("/%s %s: %s"):format(known.name, known.usage, known.description)
      end
    end
    return lines[1] and table.concat(lines, "\n") or "It has no prompts."
  end,
}

ACTIONS.resources = { run = tools.list_resources }

ACTIONS.read = {
  has_text = true,
  run = function(server, _, uri)
    return tools.read_resource(server, uri)
  end,
}

ACTIONS.call = {
  is_live = true,
  has_text = true,
  run = function(server, agent, text)
    local tool, written = text:match("^(%S+)%s*(.*)$")
    local args, why = json.decode(written == "" and "{}" or written:match("^'(.*)'$") or written)
    if not (args and json.check({ type = "object" }, args)) then
      return misuse("the arguments must be a JSON object" .. (why and ": " .. why or ""))
    end
    local name = servers.owner(tool) == server and tool or server:name_for(tool, {})
    for defined, original in pairs(server.originals) do
      name = original == tool and defined or name
    end
    -- Typing the call is the user's approval. A rule that denies it still does.
    local _ <close> = moonlet.on("ask", function(question, proceed)
      local is_ours = question.kind == "approval" and question.agent == agent and question.call.name == name
      return is_ours and "yes" or proceed(question)
    end)
    local result = agent:call(name, args)
    for _, image in ipairs(result.images or {}) do
      result.text = ("%s\n[%s]"):format(result.text, image.media_type)
    end
    return result
  end,
}

---@param text string
---@param agent moonlet.Agent
---@param shell_words string[] the process's own, whose bounds the shell has set already
---@return any, string?
function command.run(text, agent, shell_words)
  local verb, name, rest = text:match("^(%S*)%s*(%S*)%s*(.*)$")
  local action, names = ACTIONS[verb], {}
  if verb == "" or text == "list" then
    return list()
  elseif verb == "add" then
    local is_from_shell = table.concat(shell_words, " ") == "/mcp " .. text and shell_words[3] ~= nil
    return add(
      is_from_shell and { table.unpack(shell_words, 3) } or require("std.words")(text:sub(4)),
      is_from_shell
    )
  end
  local owner = verb == "call" and servers.owner(name)
  if owner and name ~= owner.prefix then
    name, rest = owner.name, name .. " " .. rest
  end
  if not action or name == "" or (rest == "") == (action.has_text == true) then
    return misuse()
  end
  for index, server in ipairs(servers.list()) do
    if server.name == name or server.prefix == "mcp__" .. name then
      local why = action.is_live and select(2, server:connect())
      if why then
        return nil, why
      end
      return action.run(server, agent, rest)
    end
    names[index] = server.name
  end
  return misuse(('there is no MCP server "%s"%s'):format(name, moonlet.text.suggest(name, names)))
end

---@param text string
---@return string[]
function command.complete(text)
  local verb, choices = text:match("^(%S+)%s"), {}
  for _, server in ipairs(ACTIONS[verb] and servers.list() or {}) do
    choices[#choices + 1] = verb .. " " .. server.name
  end
  if not verb then
    choices = { "add", "list" }
    for name in pairs(ACTIONS) do
      choices[#choices + 1] = name
    end
    table.sort(choices)
  end
  return choices
end

return command
