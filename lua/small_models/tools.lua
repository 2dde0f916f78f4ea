-- The tools that a small model is told of. It can still call any other by name.

local lists = require("std.lists")

local BASIC = lists.set("bash read_file write_file edit_file")
local BUNDLED = lists.set([[
  apply_patch ask_user bash edit_file grep job_output list_dir outline read_file recall reload remember repo_map skill
  task todo_write use_tool web_fetch web_search write_file
]])
---The state key, which is set while the model is given its files and needs none of the basic tools.
local WITHHELD = "tools_withheld"

local tools = {}

---@param names string[]
---@return string[]
function tools.users_own(names)
  return lists.filter(names, function(name)
    return not BUNDLED[name]
  end)
end

---@param agent moonlet.Agent
---@param declared moonlet.Tool[]
---@return moonlet.Tool[]
function tools.narrow(agent, declared)
  local index = { agent = agent, names = {}, lines = {} }
  for _, tool in ipairs(agent:tools()) do
    index.names[#index.names + 1] = tool.deferred and tool.name or nil
  end
  moonlet.call("deferred.index", index)
  local is_needed =
    { use_tool = index.names[1] or index.lines[1], read_file = next(agent:state("skills") or {}) }
  local has_basics = not agent:state(WITHHELD)
  return lists.filter(declared, function(tool)
    return not BUNDLED[tool.name] or is_needed[tool.name] or has_basics and BASIC[tool.name]
  end)
end

---Tools that a small model does not need cost it time, and tempt it to invent paths.
---@param agent moonlet.Agent
---@param is_withheld boolean
function tools.withhold(agent, is_withheld)
  if is_withheld ~= (agent:state(WITHHELD) == true) then
    agent:append({ type = "state", key = WITHHELD, value = is_withheld or nil })
    if agent:prompt() then
      require("deferred_tools.api").declare_anew(agent, agent:prompt().system)
    end
  end
end

return tools
