-- Who is offered apply_patch. The tool itself is the kernel's, and deferred.

---These are trained on the patch format.
local FAMILIES = { "^gpt%-4%.1", "^gpt%-[5-9]", "^gpt%-%d%d+%f[.%-\0]", "^gpt%-oss", "^o[3-9]", "codex" }

---@param agent moonlet.Agent
---@return boolean
local function knows_patches(agent)
  local name = agent:model().name:lower():match("[^/]*$")
  for _, family in ipairs(FAMILIES) do
    if name:find(family) then
      return true
    end
  end
  return false
end

---@param tools moonlet.Tool[]
---@param name string
---@return moonlet.Tool?
local function named(tools, name)
  for _, tool in ipairs(tools) do
    if tool.name == name then
      return tool
    end
  end
end

moonlet.on("declare", function(event, proceed)
  local declared, agent = proceed(event), event.agent
  local tool = not named(declared, "apply_patch") and named(agent:tools(), "apply_patch")
  if tool and knows_patches(agent) then
    table.insert(declared, tool)
  end
  return declared
end, { order = "base" })

-- The lighter profiles have no use_tool, and this one tool is no reason to add it.
if not require("std.profile").includes("full") then
  moonlet.on("deferred.index", function(index, proceed)
    index.names = require("std.lists").without(index.names, { "apply_patch" })
    return proceed(index)
  end, { order = "base" })
end

---Codex has a program of this name, and its models run it with a here-document.
---@param command any
---@return string? patch
local function patch_in(command)
  if type(command) == "string" and command:find("^%s*apply_?patch%s*<<") then
    return select(2, command:match("^[^<]*<<%s*['\"]?([%w_]+)['\"]?%s*\n(.*\n)%1%s*$"))
  end
end

moonlet.on("parse", function(call, proceed)
  local parsed, why = proceed(call)
  local patch = parsed and parsed.name == "bash" and patch_in(parsed.args.command)
  if patch then
    parsed.name, parsed.args = "apply_patch", { input = patch }
  end
  return parsed, why
end, { order = "apply_patch" })
