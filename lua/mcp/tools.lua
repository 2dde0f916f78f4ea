-- A server's tools and resources, as deferred tools of ours.

local rpc = require("std.rpc")

local json = moonlet.json

local SUMMARY_BYTES = 160
local INSTRUCTIONS_BYTES = 4000
local MAX_PATH_BYTES = 4096
local SCHEMA_OUTLINE = {
  type = "object",
  properties = {
    properties = { type = { "object", "null" } },
    required = { type = { "array", "null" }, items = { type = "string" } },
  },
}

local tools = {}

---@param call moonlet.Call
---@param report table of notifications/progress
local function show_progress(call, report)
  local done, total = tonumber(report.progress), tonumber(report.total)
  local count = done and total and ("%g/%g"):format(done, total) or ("%g"):format(done or 0)
  local text = rpc.string(report.message) and count .. " " .. report.message or count
  moonlet.call("show", { type = "progress", agent = call.agent, call = call, text = text .. "\n" })
end

---@param server mcp.Server
---@param before string[] the names that it had
---@return string
local function describe_changes(server, before)
  local client = server:running()
  if client and client.has_changed then
    server:connect()
  end
  local now = table.concat(server.names, ", ")
  return now ~= table.concat(before, ", ") and ("\n[This server's tools have changed to: %s]"):format(now)
    or ""
end

---@param server mcp.Server
---@param tool table as the server lists it
---@param args table
---@param call moonlet.Call
---@return moonlet.Result?, string?
local function run(server, tool, args, call)
  local before = server.names
  local answer, why = server:request("tools/call", { name = tool.name, arguments = args }, {
    headers = server.definition.url and require("mcp.headers").of_arguments(tool.inputSchema, args),
    on_progress = function(report)
      show_progress(call, report)
    end,
  })
  if not answer then
    return nil, why
  end
  local result = require("mcp.content")(answer.content)
  local data = require("mcp.structured")(answer)
  if data then
    result.text = result.text == "" and data or result.text .. "\n" .. data
  end
  return {
    text = result.text .. describe_changes(server, before),
    images = result.images,
    is_error = answer.isError == true,
  }
end

---@param server mcp.Server
---@return string?, string?
function tools.list_resources(server)
  local found, why = server:list("resources/list", "resources")
  if not found then
    return nil, why
  end
  local client, lines = assert(server.client), {}
  local templates = client:list("resources/templates/list", "resourceTemplates") or {}
  for _, resource in ipairs(table.move(templates, 1, #templates, #found + 1, found)) do
    local uri = rpc.string(resource.uri) or rpc.string(resource.uriTemplate)
    lines[#lines + 1] = uri and ("%s: %s"):format(uri, rpc.string(resource.description) or resource.name)
  end
  return lines[1] and table.concat(lines, "\n") or "It has no resources."
end

---@param server mcp.Server
---@param uri string
---@return moonlet.Result?, string?
function tools.read_resource(server, uri)
  local answer, why = server:request("resources/read", { uri = uri })
  local blocks = {}
  for index, resource in ipairs(rpc.table(answer and answer.contents)) do
    blocks[index] = { type = "resource", resource = resource }
  end
  return answer and require("mcp.content")(blocks), why
end

---The paths among a call's arguments, as far as their names tell, so that rules on files reach them.
---@param args table
---@return string[]
local function guess_paths(args)
  local paths = {}
  for key, value in pairs(args) do
    local name = tostring(key):lower()
    local is_path = name:find("paths?$") or name:find("files?$") or name == "source" or name == "destination"
    for _, item in ipairs(is_path and (type(value) == "table" and value or { value }) or {}) do
      paths[#paths + 1] = rpc.string(item) and #item < MAX_PATH_BYTES and not item:find("%c") and item or nil
    end
  end
  return paths
end

---@param uri string
---@return string?
local function path_of(uri)
  local path = uri:match("^[Ff][Ii][Ll][Ee]:([^?#]*)")
  return path and moonlet.text.from_percent((path:gsub("^//[^/]*", "")))
end

---What the gate could not check in a schema is left for the server to judge, or the tool could never be called.
---@param schema table
---@return table
local function checkable(schema)
  if not json.check(SCHEMA_OUTLINE, schema) then
    return { type = "object" }
  elseif not json.unsupported(schema) then
    return schema
  end
  local properties = {}
  for name, property in pairs(rpc.table(schema.properties)) do
    properties[name] = type(property) == "table" and not json.unsupported(property) and property or {}
  end
  return { type = "object", properties = properties, required = schema.required }
end

---@param server mcp.Server
---@param offer mcp.Offer
function tools.define(server, offer)
  local taken, host = {}, server.host
  ---@param tool moonlet.Tool
  local function add(tool)
    local original = tool.name
    tool.name, tool.deferred = server:name_for(original, taken), true
    table.insert(server.handles, moonlet.tool(tool))
    table.insert(server.names, tool.name)
    server.originals[tool.name] = original
  end

  for _, tool in ipairs(offer.tools) do
    tool.inputSchema = rpc.table(tool.inputSchema)
    local is_readonly = server.definition.trust_read_only and rpc.table(tool.annotations).readOnlyHint == true
    if host and not require("mcp.headers").of_arguments(tool.inputSchema, {}) then
      local problem = ('its tool "%s" is left out, since an x-mcp-header in it is not valid'):format(
        tool.name
      )
      require("std.once").warn(server:blame(problem))
    else
      local schema = checkable(tool.inputSchema)
      local original = schema ~= tool.inputSchema and "\nIts whole schema: " .. json.encode(tool.inputSchema)
      add({
        name = tool.name,
        description = (rpc.string(tool.description) or rpc.string(tool.title) or "") .. (original or ""),
        schema = schema,
        readonly = is_readonly,
        access = function(args)
          return {
            hosts = host,
            [is_readonly and "reads" or "writes"] = not host and guess_paths(args) or nil,
          }
        end,
        run = function(args, call)
          return run(server, tool, args, call)
        end,
      })
    end
  end
  if offer.has_resources then
    add({
      name = "list_resources",
      description = "List this server's resources and their URI templates.",
      readonly = true,
      access = function()
        return { hosts = host }
      end,
      run = function()
        return tools.list_resources(server)
      end,
    })
    add({
      name = "read_resource",
      description = "Read one of this server's resources.",
      params = { uri = "string" },
      -- Reading a URI may have the server fetch it, so this is no safer than its other tools.
      readonly = server.definition.trust_read_only,
      access = function(args)
        return { hosts = host, reads = not host and path_of(args.uri) or nil }
      end,
      run = function(args)
        return tools.read_resource(server, args.uri)
      end,
    })
  end
end

---@param server mcp.Server
---@param agent moonlet.Agent
---@return string
function tools.listing(server, agent)
  local clip, lines = moonlet.text.clip, {}
  for _, tool in ipairs(agent:tools()) do
    if server.originals[tool.name] then
      local shape, summary = json.shape(tool.schema), tool.description:match("^%s*([^\n]*)")
      lines[#lines + 1] = (summary == "" and "%s %s" or "%s %s: %s"):format(
        tool.name,
        clip(shape, SUMMARY_BYTES),
        clip(summary, SUMMARY_BYTES)
      )
    end
  end
  return lines[1] and table.concat(lines, "\n") or "It has no tools."
end

---@param server mcp.Server
---@param agent moonlet.Agent
---@return string
function tools.introduction(server, agent)
  local instructions = server.offer and server.offer.instructions
  local preface = instructions
    and ("The server says: %s\n\n"):format(moonlet.text.clip(instructions, INSTRUCTIONS_BYTES))
  return (preface or "") .. tools.listing(server, agent)
end

return tools
