-- The kernel suggests only options that were declared, and another agent's flag is declared only once it is typed.

local aliases = require("other_agents.aliases")

---@param option string
---@param usual string the kernel's advice
---@return string advice
local function advice_for(option, usual)
  local known = { usual:match('"(.*)"') }
  for _, flag in ipairs(aliases.flags) do
    table.insert(known, flag[1])
  end
  local advice = moonlet.text.suggest(option, known)
  return advice ~= "" and advice or usual
end

---@param problem string of the `main` event
---@return string
return function(problem)
  return (
    problem:gsub("(unknown option (%-%-[%w_-]+))([^\n]*)", function(complaint, option, usual)
      return complaint .. advice_for(option, usual)
    end)
  )
end
