-- A session whose workspace changes: by /cwd, or by being resumed somewhere else.

---The folder that each agent's prompt may still describe.
---@type table<moonlet.Agent, string>
local origins = moonlet.store.session_folders or setmetatable({}, { __mode = "k" })
moonlet.store.session_folders = origins

local folder = {}

---@param agent moonlet.Agent
---@param origin string where the session began, or was until now
---@return string where it last worked
function folder.remember(agent, origin)
  origins[agent] = origins[agent] or agent:state("folder") or origin
  return origins[agent]
end

---@param path? string
---@return boolean
function folder.is_workspace(path)
  -- A log has U+FFFD for bytes that are not UTF-8.
  return path == moonlet.paths.workspace or path == moonlet.text.decode(moonlet.paths.workspace)
end

---Before a run in another folder: the stored prompt has the old one's instructions, skills and tools.
---@param agent moonlet.Agent
function folder.settle(agent)
  local before, now = origins[agent], moonlet.paths.workspace
  if not folder.is_workspace(before) then
    if agent:prompt() then
      require("deferred_tools.api").declare_anew(agent, assert(moonlet.call("prompt", { agent = agent })))
      local message = "The workspace is now %s. What came before took place in %s."
      agent:append({ type = "user", source = "folder", text = message:format(now, before) })
    end
    agent:append({ type = "state", key = "folder", value = now })
  end
  origins[agent] = nil
end

---@param text string
---@param agent moonlet.Agent
---@return any, string?
function folder.cwd(text, agent)
  if text == "" then
    return moonlet.paths.workspace
  end
  local target = moonlet.fs.resolve(text)
  if (moonlet.fs.stat(target) or {}).kind ~= "folder" then
    return { text = target .. " is not a folder", is_error = true, kind = "usage" }
  end
  folder.remember(agent, moonlet.paths.workspace)
  local moved, why = moonlet.reload({ dir = target })
  if not moved then
    return nil, ("still in %s: %s"):format(moonlet.paths.workspace, why)
  end
  return "The workspace is now " .. moonlet.paths.workspace
end

return folder
