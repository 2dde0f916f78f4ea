-- Whether a stranger's project may have a file's text sent to the model, by importing it or linking to it.

local around = require("project.around")
local once = require("std.once")

local project_file = {}

---@param path string real
---@param folder string
---@return boolean
function project_file.is_within(path, folder)
  return path:sub(1, #folder + 1) == folder .. "/"
end

---Markdown in the repository is free to use. Another file of the workspace is if `read_file` could read it.
---@param path string real
---@param referrer string the project's file that leads there
---@param agent? moonlet.Agent
---@return boolean
function project_file.may_read(path, referrer, agent)
  local paths, place, original = moonlet.paths, around.original(), around.in_original(path)
  if agent and project_file.is_within(path, paths.workspace) then
    local access = { readonly = true, reads = { path }, writes = {}, commands = {}, hosts = {} }
    local call = { id = "import", name = "read_file", args = { path = path }, agent = agent, access = access }
    local decision = moonlet.call("permit", call).decision
    if decision == "deny" then
      once.warn(("%s leads to %s, which a rule forbids reading, so that is left out"):format(referrer, path))
    end
    if decision ~= "ask" then
      return decision == "allow"
    end
  elseif path:find("%.md$") and project_file.is_within(original, place.repo or place.workspace) then
    return true
  end
  return once.trust({
    name = "import " .. original,
    content = original,
    description = ("a file, %s, that sends %s to the model"):format(referrer, path),
  }, ("%s may not bring in %s"):format(referrer, path))
end

return project_file
