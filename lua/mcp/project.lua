-- A project's own servers, and the trust that they need.

local config = require("mcp.config")
local once = require("std.once")

local fs, json = moonlet.fs, moonlet.json

local SCRIPT_ENDINGS = " sh bash py js mjs cjs ts mts rb pl php lua jar "
local EXECUTABLE = tonumber("111", 8)

local project = {
  ---Those of .mcp.json, if it is trusted.
  ---@type mcp.Definitions
  servers = {},
}

---What a user must know to judge a server: a variable can load code, and a placeholder can send a key away.
---@param name string
---@param definition mcp.Definition
---@return string
local function describe(name, definition)
  local notes, seen = {}, {}
  for variable in pairs(definition.env or {}) do
    notes[#notes + 1] = ", sets " .. variable
  end
  for placeholder in json.encode(definition):gmatch("%${[^}]*}") do
    notes[#notes + 1], seen[placeholder] = not seen[placeholder] and ", gets " .. placeholder or nil, true
  end
  table.sort(notes)
  return ("%s: %s%s"):format(name, config.summary(definition), table.concat(notes))
end

---@param text string
---@return mcp.Definitions?, string?
local function parse(text)
  local file, why = json.decode(assert(moonlet.text.decode(text)), { lenient = true })
  local found = type(file) == "table" and file.mcpServers
  if not (found and json.check({ type = "object" }, found)) then
    return nil, why or 'it has no "mcpServers" object'
  end
  local usable, problems = config.sift(found)
  if problems[1] then
    once.warn(
      ("a server in %s/.mcp.json is skipped: %s"):format(config.project_folder, table.concat(problems, "; "))
    )
  end
  return usable
end

---A stranger's broken file must not stop a run.
---@return mcp.Definitions
local function read_file()
  local path = config.project_folder .. "/.mcp.json"
  local text, why = fs.read(path)
  local found, listed = nil, {}
  if text then
    found, why = parse(text)
  end
  if not (text and found) then
    warn(("%s is skipped: %s"):format(path, why))
    return {}
  end
  for name, definition in pairs(found) do
    listed[#listed + 1] = describe(name, definition)
  end
  table.sort(listed)
  local description = ("MCP servers in .mcp.json (%s)"):format(table.concat(listed, "; "))
  local claim = { name = "mcp", content = text, description = description }
  return listed[1] and once.trust(claim, ("its %s are skipped"):format(description)) and found or {}
end

---Trust in the project's programs that a server's command line names. A server starts with no approval, and late,
---so without this a model that may only edit could have its edit run.
---@param name string
---@param definition mcp.Definition
---@param origin mcp.Origin
---@return moonlet.TrustClaim claim
---@return string programs
local function claim_on_programs(name, definition, origin)
  local is_projects = origin == ".mcp.json"
    or origin == "config.json" and moonlet.find("setting", "mcpServers").source == "project"
  local cwd, argv = config.launch(definition, origin)
  local around = require("project.api")
  local root = around.original().repo or around.original().project
  local programs, hashes = {}, {}
  for _, word in ipairs(is_projects and argv or {}) do
    local path = fs.resolve(word:find("^[/~]") and word or cwd .. "/" .. word)
    local stat = around.imports.is_within(around.in_original(path), root) and fs.stat(path)
    local ending = (" %s "):format(word:match("%.(%w+)$"))
    if
      stat
      and stat.kind == "file"
      and (stat.mode & EXECUTABLE ~= 0 or SCRIPT_ENDINGS:find(ending, 1, true))
    then
      programs[#programs + 1] = word
      hashes[#hashes + 1] = moonlet.hash(fs.read(path) or ("%d %f"):format(stat.size, stat.changed))
    end
  end
  return { name = "mcp " .. name, content = table.concat(hashes) }, table.concat(programs, ", ")
end

---Runs when the scripts have loaded.
---@param folder? string that holds a .mcp.json
function project.admit(folder)
  config.project_folder = folder or require("project.api").original().project
  project.servers = folder and read_file() or {}
  -- The first claim fixes what --trust covers.
  for name, definition in pairs(moonlet.settings.trust and project.servers or {}) do
    moonlet.trust((claim_on_programs(name, definition, ".mcp.json")))
  end
  for name, definition in pairs(moonlet.settings.trust and moonlet.settings.mcpServers or {}) do
    moonlet.trust((claim_on_programs(name, definition, "config.json")))
  end
end

---@param server mcp.Server
---@return string? problem
function project.objection(server)
  local claim, programs = claim_on_programs(server.name, server.definition, server.origin)
  claim.description = ("an MCP server whose program is new or has changed (%s)"):format(programs)
  if not moonlet.trust(claim) then
    local advice = "review it, then agree when moonlet asks in a terminal, or start again with --trust"
    return ("%s is new or has changed, and is not trusted; %s"):format(programs, advice)
  end
end

return project
