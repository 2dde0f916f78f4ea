-- Which model an agent uses: the one it was made with, the one switched to, or the one its session had.

local describe = require("models.describe")
local families = require("models.families")

local WATCHED = {
  "model",
  "provider",
  "base_url",
  "api",
  "api_key",
  "effort",
  "context_window",
  "max_output",
  "retries",
  "first_byte_timeout",
  "idle_timeout",
}

local choice = {}

---Describing a model may ask a server or the keyring, so it is done once for each state of the settings.
---@type table<string, moonlet.Model>
local described = {}

function choice.forget()
  described = {}
end

---@param name? string
---@return moonlet.Model
local function described_once(name)
  local parts = { name or "", moonlet.store.effort or "" }
  for _, setting in ipairs(WATCHED) do
    parts[#parts + 1] = tostring(moonlet.settings[setting])
  end
  local key = table.concat(parts, "\0")
  local model = described[key] or describe(name)
  described[key] = not model.error and model or nil
  -- Layers may change what they are given.
  return require("models.registry").merge(model)
end

---What tells one `base_url` setting from another, without storing a password that it may hold.
---@return string?
local function server_mark()
  return moonlet.settings.base_url and moonlet.hash(moonlet.settings.base_url):sub(1, 8)
end

---The name under which /model and --model find it again.
---@param model moonlet.Model
---@return string
function choice.full_name(model)
  if model.provider and not model.is_chosen_url then
    return model.provider .. "/" .. model.name
  end
  return model.name
end

---Notes the model in the session, for when it is resumed.
---@param agent moonlet.Agent
---@param model moonlet.Model
function choice.remember(agent, model)
  local stored = agent:state("model") or {}
  local name, server = choice.full_name(model), server_mark()
  if stored.name ~= name or stored.server ~= server then
    agent:append({ type = "state", key = "model", value = { name = name, server = server } })
  end
end

---The model of each agent's resumed session, or false if it has the one that new sessions get.
---@type table<moonlet.Agent, string|false>
local resumed_with = moonlet.store.resumed_with or setmetatable({}, { __mode = "k" })
moonlet.store.resumed_with = resumed_with

---Has the agent, and new sessions, use this model from now on.
---@param agent moonlet.Agent
---@param name? string by default, the one that the settings give
function choice.switch(agent, name)
  moonlet.store.model, resumed_with[agent] = name, false
end

---@param agent moonlet.Agent
---@return string|false
local function stored_name(agent)
  local stored = agent:state("model")
  return type(stored) == "table" and stored.server == server_mark() and stored.name or false
end

---A session that the user turns to keeps its own model, whatever was chosen for another.
---@param agent moonlet.Agent
---@param original? moonlet.Agent the open session of which it is a copy
function choice.keep_own(agent, original)
  resumed_with[agent] = original and resumed_with[original] or not original and stored_name(agent)
end

---@param name string of a setting
---@return boolean
local function is_set_for_this_run(name)
  local source = moonlet.find("setting", name).source
  return source == "flag" or source == "env"
end

---@param agent moonlet.Agent
---@return string?
local function resumed(agent)
  if resumed_with[agent] == nil then
    local is_overruled = moonlet.store.model
      or is_set_for_this_run("model")
      or is_set_for_this_run("provider")
    resumed_with[agent] = not is_overruled and stored_name(agent)
  end
  return resumed_with[agent] or nil
end

---@param agent? moonlet.Agent
---@param name? string
---@return moonlet.Model
function choice.of(agent, name)
  local parent = agent and agent.options.parent
  name = name or agent and agent.options.model
  if name == "inherit" or families.ALIASES[name] then
    -- Subagent files written for Claude Code use these. Elsewhere than at Anthropic they mean the parent's model.
    local usual = parent and parent:model() or choice.of(nil)
    if usual.provider == "anthropic" and name ~= "inherit" then
      return described_once(families.ALIASES[name])
    end
    return usual
  elseif parent and not name then
    return parent:model()
  end
  local earlier = not name and agent and resumed(agent)
  if agent and earlier then
    local model = described_once(earlier)
    if not model.error then
      return model
    end
    resumed_with[agent] = false
    warn(("this session used %s, which can't be used now: %s"):format(earlier, model.error:match("[^\n]*")))
  end
  return described_once(name or moonlet.store.model)
end

return choice
