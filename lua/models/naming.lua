-- The name under which a server is asked for a model: the user's, an alias's, or a default.

local families = require("models.families")
local variables = require("models.variables")

---@param found models.Route
---@return { [integer]: { id: string }, is_answer?: boolean }
---@return string? why
local function listed_by(found)
  local why
  if not found.listed then
    found.listed, why = require("models.servers").list(found)
  end
  return found.listed, why
end

---@param found models.Route
---@param name? string
---@return boolean
local function is_listed(found, name)
  return name ~= nil and require("models.query").entry(listed_by(found), "id", name) ~= nil
end

---@param found models.Route
---@return string
local function default_name(found)
  local variable = variables.find(found.model_variables, found.url_variables)
  -- In a project that is not trusted, it is meant for that project's own program.
  if variable and not variable.is_weak and variable.value ~= "default" then
    -- Claude Code takes "sonnet[1m]" for a long window, and "opusplan" for Sonnet outside its plan mode.
    return (variables.use(variable):gsub("%[%w+%]$", ""):gsub("^opusplan$", "sonnet"))
  elseif found.model and not found.may_lack_model then
    return found.model
  end
  local listed, why = listed_by(found)
  if is_listed(found, found.model) then
    return found.model
  elseif why and found.is_local then
    error({ problem = why .. "; is the server running?" })
  end
  local may_be_ollama = found.is_local or require("models.places").is_loopback(found.base_url)
  local best = may_be_ollama and require("models.abilities").best(found, listed)
  if not best and found.is_local and listed.is_answer then
    local remedy = found.name == "ollama" and "run `ollama pull qwen3-coder`, or pull another that has tools"
      or "load one there (for Ollama, run `ollama pull qwen3-coder`)"
    error({ problem = ("the server at %s has no model to chat with; %s"):format(found.base_url, remedy) })
  end
  -- A server with one model ignores the name, and any other will say what it wants.
  return best or listed[1] and listed[1].id or found.model or "default"
end

---Raises `{ problem }` if there is no model to be had.
---@param found models.Route
---@param name? string
---@return string
return function(found, name)
  name = name or default_name(found)
  local meant = families.ALIASES[name]
  -- A server of the user's may have a model of just that name.
  local is_own = meant
    and (found.is_local or (found.is_redirected or not found.rank) and is_listed(found, name))
  name = not is_own and meant or name
  return found.resells and families.resold(name) or name
end
