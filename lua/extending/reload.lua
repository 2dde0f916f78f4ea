-- Loading the scripts again, and saying what changed.

local reload = {}

---@param tool moonlet.Tool
---@return string
local function describe(tool)
  return ("%s %s: %s"):format(tool.name, moonlet.json.shape(tool.schema), tool.description)
end

---@param trust? boolean the project's scripts as they are now; without it, the kernel asks the user
---@return string?, string?
function reload.now(trust)
  local known = {}
  for _, tool in ipairs(moonlet.list("tool")) do
    known[describe(tool)] = true
  end
  local loaded, why = moonlet.reload({ trust = trust })
  if not loaded then
    return nil, why .. "\nThe scripts from before are still in use."
  end
  local lines = { "Reloaded." }
  for _, tool in ipairs(moonlet.list("tool")) do
    if not known[describe(tool)] then
      table.insert(lines, "New or changed tool: " .. describe(tool))
    end
  end
  return table.concat(lines, "\n")
end

---@param text string
---@return string?, string?
function reload.run(text)
  if text == "" then
    return reload.now()
  end
end

---@return boolean
local function skips_project_scripts()
  for _, script in ipairs(moonlet.list("script")) do
    if script.origin == "project" then
      return false
    end
  end
  local files = moonlet.fs.walk(require("project.api").settings_folder(), { glob = "*.lua", ignored = true })
  for _, file in ipairs(files or {}) do
    if file:find("^lua/") and not file:find("^lua/lib/") or file:find("^features/[^/]+/init%.lua$") then
      return true
    end
  end
  return false
end

---A script runs outside the gate and the sandbox, so leave to write a file is not leave to load it.
---@param agent moonlet.Agent
---@return string?, string?
function reload.for_agent(agent)
  local mode = require("std.mode")
  local text, why = reload.now(mode.of(agent) == "yolo" and not mode.is_sandboxed(agent))
  if not text then
    return nil, why
  elseif skips_project_scripts() then
    return nil, "The scripts in .moonlet were skipped, because the user has not trusted them."
  end
  local names_tools = text:find("\n")
  return names_tools and text .. "\nCall them with use_tool." or text
end

return reload
