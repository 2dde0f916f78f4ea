-- What a server's definition may hold, and what it means.

local rpc = require("std.rpc")
local secrets = require("secrets.api")

local json = moonlet.json

local TEXT = { type = { "string", "number", "boolean" } }
local TIME = { type = "number", exclusiveMinimum = 0 }
---Other keys are allowed, since other programs read the same files.
local KEYS = {
  type = { type = "string" },
  command = { type = "string", minLength = 1 },
  args = { type = "array", items = TEXT },
  env = { type = "object", additionalProperties = TEXT },
  cwd = { type = "string" },
  url = { type = "string", minLength = 1 },
  headers = { type = "object", additionalProperties = TEXT },
  oauth = {},
  timeout = TIME,
  startup_timeout = TIME,
  disabled = { type = "boolean" },
  trust_read_only = { type = "boolean" },
}
local SCHEMA = { type = "object", additionalProperties = { type = "object", properties = KEYS } }
---This is checked and expanded only when a token is asked for, since a run must not fail over what other programs
---write under "oauth".
local OAUTH = {
  type = "object",
  properties = {
    clientId = { type = "string", minLength = 1 },
    clientSecret = { type = "string", minLength = 1 },
    callbackPort = { type = "integer", minimum = 1, maximum = 65535 },
    scopes = { type = { "string", "array" }, items = { type = "string" } },
    authServerMetadataUrl = { type = "string" },
    grantType = { enum = { "client_credentials" } },
  },
}
---Other programs read the same `timeout`, in milliseconds.
local LEAST_MILLISECONDS = 1000

---@class mcp.OAuthOptions
---@field clientId? string
---@field clientSecret? string
---@field callbackPort? integer
---@field scopes? string|string[]
---@field authServerMetadataUrl? string
---@field grantType? "client_credentials"

---@class mcp.Definition
---@field type? string
---@field command? string
---@field args? string[]
---@field env? table<string, string>
---@field cwd? string
---@field url? string
---@field headers? table<string, string>
---@field oauth? mcp.OAuthOptions
---@field timeout? number
---@field startup_timeout? number
---@field disabled? boolean
---@field trust_read_only? boolean

---@alias mcp.Definitions table<string, mcp.Definition>
---@alias mcp.Origin "pack"|"config.json"|".mcp.json"|"editor"

local config = {
  ---The folder of .mcp.json, once that is found.
  project_folder = require("project.api").original().project,
}

---An entry with only `disabled` speaks of a server that is defined elsewhere.
---@param definition mcp.Definition
---@return boolean
function config.is_whole(definition)
  return (definition.command or definition.url) ~= nil
end

---@param definition mcp.Definition
---@return string[] keys that mean nothing to moonlet
function config.unused_keys(definition)
  local unused = {}
  for key in pairs(definition) do
    unused[#unused + 1] = not KEYS[key] and key or nil
  end
  for key in pairs(rpc.table(definition.oauth)) do
    unused[#unused + 1] = not OAUTH.properties[key] and "oauth." .. key or nil
  end
  table.sort(unused)
  return unused
end

---@param definitions any
---@return true?, string?
function config.check(definitions)
  local fits, why = json.check(SCHEMA, definitions)
  for name, definition in pairs(fits and definitions or {}) do
    if definition.command and definition.url then
      return nil, ('"%s" has both a "command" and a "url"; keep one'):format(name)
    elseif not config.is_whole(definition) and definition.disabled == nil then
      return nil, ('"%s" needs a "command" or a "url"'):format(name)
    end
  end
  return fits, why
end

---Of a file that is another program's too, one odd entry must not cost the others.
---@param found table
---@return mcp.Definitions usable
---@return string[] problems
function config.sift(found)
  local usable, problems = {}, {}
  for name, definition in pairs(found) do
    if rpc.table(definition).timeout then
      definition.timeout = tonumber(definition.timeout)
    end
    local fits, why = config.check({ [name] = definition })
    usable[name] = fits and definition or nil
    problems[#problems + 1] = not tostring(name):find("^[_/$]") and why or nil
  end
  table.sort(problems)
  return usable, problems
end

---A server is replaced whole, or one's arguments and keys would go to the other. Only the user's switch stays.
---@param weaker mcp.Definitions
---@param stronger mcp.Definitions
---@return mcp.Definitions
function config.merge(weaker, stronger)
  for name, definition in pairs(stronger) do
    local old = weaker[name]
    if old and not config.is_whole(definition) then
      old.disabled, definition = definition.disabled, old
    elseif old and old.disabled ~= nil then
      definition.disabled = old.disabled
    end
    weaker[name] = definition
  end
  return weaker
end

---@param definition mcp.Definition
---@return string[]
function config.argv(definition)
  local words = { definition.command }
  for index, word in ipairs(definition.args or {}) do
    words[index + 1] = tostring(word)
  end
  return words
end

---@param definition mcp.Definition
---@return string
function config.summary(definition)
  local url = definition.url
  return url and url:gsub("%?.*", ""):gsub("//[^/]*@", "//") or table.concat(config.argv(definition), " ")
end

---@param definition mcp.Definition
function config.mask_secrets(definition)
  local function mask(name, value)
    -- A header's value may start with a scheme, such as "Bearer".
    local secret = tostring(value):gsub("^%a+ +", "")
    if not secret:find("${", 1, true) then
      secrets.mask_entry(tostring(name), secret)
    end
  end
  for name, value in pairs(definition.url and definition.headers or definition.env or {}) do
    mask(name, value)
  end
  for name, value in (definition.url or ""):gmatch("[?&]([^=&]+)=([^&#]*)") do
    mask(name, value)
  end
  mask("clientSecret", rpc.table(definition.oauth).clientSecret or "")
  local option = ""
  for _, word in ipairs(config.argv(definition)) do
    local name, value = word:match("^%-*([%w_-]+)=(.*)$")
    if name or not word:find("^%-") then
      mask(name or option, value or word)
    end
    option = word:match("^%-%-([%w_-]+)$") or ""
  end
end

---Turns ${NAME} and ${NAME:-default} into what `placeholders` reads.
---@param text string
---@return string
local function respell(text)
  local respelled = text:gsub("%${([%a_][%w_]*)([^}]*)}", function(name, rest)
    local default, current = rest:match("^:%-(.*)$"), os.getenv(name)
    if rest ~= "" and not default then
      return nil
    elseif name == "MOONLET_PROJECT_DIR" or name == "CLAUDE_PROJECT_DIR" then
      return config.project_folder
    elseif current or default then
      return (current or "") == "" and default or "${env:" .. name .. "}"
    end
  end)
  return respelled
end

---@param value any
---@param change fun(text: string): string
---@return any copy in which all values are text
local function map_text(value, change)
  if type(value) ~= "table" then
    return change(tostring(value))
  end
  local copy = {}
  for key, inner in pairs(value) do
    copy[key] = map_text(inner, change)
  end
  return copy
end

---Expands what can be without asking for a secret.
---@param text string
---@param origin mcp.Origin
---@return string
local function fill(text, origin)
  return origin == "editor" and text or (respell(text):gsub("%${env:([%w_]+)}", os.getenv))
end

---@param definition mcp.Definition
---@param origin mcp.Origin
---@return string?
function config.address(definition, origin)
  return definition.url and fill(definition.url, origin)
end

---@param definition mcp.Definition
---@return boolean
function config.has_own_authorization(definition)
  for name in pairs(definition.headers or {}) do
    if name:lower() == "authorization" then
      return true
    end
  end
  return false
end

---@param definition mcp.Definition
---@param origin mcp.Origin
---@return string?
function config.host(definition, origin)
  local address = config.address(definition, origin)
  local authority = address and (address:match("//([^/?#]*)") or "")
  return authority and authority:lower():gsub("^.*@", ""):gsub(":%d*$", ""):match("^%[?(.-)%]?$")
end

---@param definition mcp.Definition
---@param origin mcp.Origin
---@return string cwd
---@return string[] argv
function config.launch(definition, origin)
  local base = origin == ".mcp.json" and require("project.api").in_copy(config.project_folder)
    or moonlet.paths.workspace
  local cwd, argv = fill(definition.cwd or ".", origin), config.argv(definition)
  for index, word in ipairs(argv) do
    argv[index] = fill(word, origin)
  end
  return moonlet.fs.resolve(cwd:find("^[/~]") and cwd or base .. "/" .. cwd), argv
end

---@param time? number
---@return number?
local function in_seconds(time)
  return time and time >= LEAST_MILLISECONDS and time / 1000 or time
end

---Expands the respelled placeholders in place.
---@param values table
---@return string? problem
local function substitute(values)
  for name in json.encode(values):gmatch("%${([%a_][%w_]*)}") do
    require("std.once").warn(
      ("the variable %s is not set, so an MCP server gets ${%s} as it is"):format(name, name)
    )
  end
  return (select(2, secrets.expand(values)))
end

---What is under "oauth", as it is used.
---@param written table
---@param origin mcp.Origin
---@return mcp.OAuthOptions?, string?
function config.expand_oauth(written, origin)
  local options, is_literal = {}, origin == "editor"
  for key, value in pairs(written) do
    options[key] = rpc.string(value) and not is_literal and respell(value) or value
  end
  local why = not is_literal and substitute(options) or select(2, json.check(OAUTH, options))
  if why then
    return nil, ('its "oauth" is not valid: %s'):format(why)
  end
  config.mask_secrets({ oauth = options })
  return options
end

---The definition as it is used. An editor has expanded what it wanted to.
---@param definition mcp.Definition
---@param origin mcp.Origin
---@return mcp.Definition?, string?
function config.expand(definition, origin)
  local expanded, is_literal = {}, origin == "editor"
  for _, key in ipairs({ "command", "args", "env", "url", "headers" }) do
    expanded[key] = definition[key] and map_text(definition[key], is_literal and tostring or respell)
  end
  local why = not is_literal and substitute(expanded)
  if why then
    return nil, why
  end
  config.mask_secrets(expanded)
  expanded.type, expanded.cwd = definition.type, config.launch(definition, origin)
  expanded.timeout, expanded.startup_timeout =
    in_seconds(definition.timeout), in_seconds(definition.startup_timeout)
  return expanded
end

return config
