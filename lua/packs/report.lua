-- Telling what a pack holds, what of that runs code, and what was left out.

local lists = require("std.lists")
local skills = require("skills.api")

local fs = moonlet.fs

---@class packs.Report
---@field items table<skills.Kind, skills.Definition[]>
---@field scripts string[]
---@field code string[]
---@field left_out string[]
local Report = {}
Report.__index = Report

local KINDS = { "skills", "commands", "agents" }

---@param pack packs.Contents
---@param left_out string[] so far
---@return packs.Report
function Report.of(pack, left_out)
  local self = setmetatable({ items = {}, code = {}, left_out = left_out }, Report)
  self.scripts = fs.list(pack.root .. "/lua") or {}
  self.code[1] = self.scripts[1] and "the scripts in lua/, at every start"

  local hooks, skipped = pack:hooks()
  for _, hook in ipairs(hooks) do
    self.code[#self.code + 1] = not hook.obstacle and require("hooks.api").describe(hook) or nil
  end
  local servers, problems = pack:servers()
  local lines = {}
  for name, definition in pairs(servers) do
    table.insert(lines, ("MCP server %s: %s"):format(name, require("mcp.api").summary(definition)))
  end
  table.sort(lines)
  lists.extend(self.code, lines)
  lists.extend(lists.extend(left_out, skipped), problems)

  for _, kind in ipairs(KINDS) do
    self.items[kind], problems = skills.in_pack(kind, pack)
    lists.extend(left_out, problems)
    for _, item in ipairs(self.items[kind]) do
      local powers, ignored = skills.powers_of(item)
      self.code[#self.code + 1] = powers and ("/%s %s"):format(item.full_name, powers)
      left_out[#left_out + 1] = ignored and ("%s: its own %s"):format(item.path, ignored)
    end
  end
  local root = pack.root:gsub("%p", "%%%0")
  for _, list in ipairs({ self.code, left_out }) do
    for index, line in ipairs(list) do
      list[index] = line:gsub(root .. "/", ""):gsub("; the file is skipped$", ""):gsub("%s+", " ")
    end
  end
  return self
end

---@return boolean
function Report:is_empty()
  return not (self.code[1] or self.items.skills[1] or self.items.commands[1] or self.items.agents[1])
end

---Its plain name may belong to another, which shows only once the pack is loaded.
---@param item skills.Definition
---@return string
local function name_in_use(item)
  local loaded = item.kind == "agents" and not moonlet.find("agent_type", item.full_name)
    or item.kind ~= "agents" and not moonlet.find("command", item.full_name)
  return loaded and item.name or item.full_name --[[@as string]]
end

---@return string
function Report:text()
  local lines = { self.scripts[1] and "\n  lua/: " .. table.concat(self.scripts, ", ") }
  for _, kind in ipairs(KINDS) do
    local names = {}
    for index, item in ipairs(self.items[kind]) do
      names[index] = name_in_use(item)
    end
    lines[#lines + 1] = names[1] and ("\n  %s/: %s"):format(kind, table.concat(names, ", "))
  end
  lines[#lines + 1] = self.code[1] and "\n  Runs code:\n    " .. table.concat(self.code, "\n    ")
  lines[#lines + 1] = self.left_out[1] and "\n  Left out:\n    " .. table.concat(self.left_out, "\n    ")
  return table.concat(lines)
end

return Report
