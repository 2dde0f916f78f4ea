-- The allow rules that the user saved for this project.

local rule = require("permissions.rule")

local list = require("project.api").saved_list({
  folder = "rules",
  field = "allow",
  noun = "rule",
  check = function(texts)
    return rule.check_all(texts, "allow")
  end,
})

local saved = {}

---@return string[]
function saved.texts()
  return list:texts()
end

---@param text string
---@return true?, string?
function saved.add(text)
  local _, why = rule.parse(text, "allow")
  if why then
    return nil, why
  end
  return list:set(text, true)
end

---@param text string
---@return true?, string?
function saved.forget(text)
  local is_done, why = list:set(text, false)
  return is_done, why and why:gsub("is not a saved rule$", "%0; /permissions lists them")
end

return saved
