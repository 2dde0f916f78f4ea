-- What --tools has done to an agent.

---@class one_shot.Choice
---@field patterns string as one text, to compare with that of an earlier run
---@field is_whole boolean the agent was made with no list of its own, and so has all that was chosen

local api = {}

---@param agent moonlet.Agent
---@return one_shot.Choice? choice none without --tools
function api.tool_choice(agent)
  return moonlet.store.tool_choices and moonlet.store.tool_choices[agent]
end

return api
