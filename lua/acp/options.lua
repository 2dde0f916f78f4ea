-- What an editor offers its user for a session: the mode, the model, the effort and the commands.

local lists = require("std.lists")
local mode = require("std.mode")
local models = require("models.api")

local json = moonlet.json

local MAX_MODELS = 200

local options = {}

---The commands that an editor's session can't run, and why.
---@type table<string, string?>
options.WITHHELD = {}
for names, why in pairs({
  ["acp web exit copy output verbose login secret"] = "works only in a terminal",
  -- The editor would go on showing, and later load, the session that was left.
  ["new resume fork handoff cwd"] = "is not available here; open another session in the editor",
}) do
  for name in names:gmatch("%S+") do
    options.WITHHELD[name] = why
  end
end

---@param id string
---@param category string
---@param current string
---@param values string[]
---@return table
local function select_option(id, category, current, values)
  local listed, has_current = {}, false
  for index, value in ipairs(values) do
    listed[index], has_current = { value = value, name = value }, has_current or value == current
  end
  if not has_current then
    table.insert(listed, 1, { value = current, name = current })
  end
  local name = id:gsub("^%l", string.upper)
  return {
    id = id,
    name = name,
    category = category,
    type = "select",
    currentValue = current,
    options = listed,
  }
end

---What the current server has, and what each provider with a key is known to have.
---@param model moonlet.Model
---@return string[]
local function usable_models(model)
  local has_own_server = model.base_url and (model.is_local or model.is_chosen_url)
  local names = has_own_server and lists.slice(models.names_on_server(model), 1, MAX_MODELS) or {}
  return lists.extend(names, not model.is_chosen_url and models.names_with_a_key() or nil)
end

---Listing may ask a server, so it is done once for each.
---@type table<string, string[]>
local models_by_server = {}

---@param agent moonlet.Agent
---@return table[]
function options.list(agent)
  local model, list = agent:model(), { select_option("mode", "mode", mode.of(agent), mode.NAMES) }
  if not model.error then
    local server = model.base_url or ""
    models_by_server[server] = models_by_server[server] or usable_models(model)
    list[2] = select_option("model", "model", models.full_name(model), models_by_server[server])
  end
  if model.efforts and model.efforts[1] then
    list[3] = select_option(
      "effort",
      "thought_level",
      model.effort or "default",
      { "default", table.unpack(model.efforts) }
    )
  end
  return list
end

---@return table[]
function options.modes()
  local available = {}
  for index, name in ipairs(mode.NAMES) do
    available[index] = { id = name, name = name }
  end
  return available
end

---Each option is set by the command of its name.
---@param agent moonlet.Agent
---@param id any
---@param value any
---@return string? problem
function options.set(agent, id, value)
  local ids, values = {}, {}
  for index, option in ipairs(options.list(agent)) do
    ids[index] = option.id
    for _, choice in ipairs(option.id == id and option.options or {}) do
      if choice.value == value then
        local result, why = moonlet.find("command", id).run(value, agent)
        return type(result) == "table" and result.is_error and result.text or why
      end
      values[#values + 1] = choice.value
    end
  end
  return values[1] and ("the %s must be one of %s"):format(id, table.concat(values, ", "))
    or "there is no such option; the options are " .. table.concat(ids, ", ")
end

---@return table[]
function options.commands()
  local list = json.array()
  for _, command in ipairs(moonlet.list("command")) do
    local hint = (command.usage or "") ~= "" and { hint = command.usage } or nil
    local listed = { name = command.name, description = command.description or "", input = hint }
    list[#list + 1] = not options.WITHHELD[command.name] and listed or nil
  end
  return list
end

return options
