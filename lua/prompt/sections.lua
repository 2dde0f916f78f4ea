-- Parts of the system prompt that may change. The prompt is never rewritten, so a change is told in a message.

---@class prompt.Item
---@field id string
---@field text string

---@class prompt.Section
---@field name string the state key, and the messages' source
---@field gather fun(agent: moonlet.Agent): prompt.Item[]
---@field heading? string a line above the items
---@field separator string between the items

local sections = {}

---@param section prompt.Section
---@param texts string[]
---@return string
local function render(section, texts)
  return (section.heading and section.heading .. "\n" or "") .. table.concat(texts, section.separator)
end

---Compares the items with what the agent was told, and records that it has now been told these.
---@param section prompt.Section
---@param agent moonlet.Agent
---@param told table<string, string>
---@return string[] changed texts
---@return string[] gone ids
local function update(section, agent, told)
  local hashes, changed, gone = {}, {}, {}
  for _, item in ipairs(section.gather(agent)) do
    -- It may be a path, and the log has U+FFFD for bytes that are not UTF-8.
    local id = utf8.len(item.id) and item.id or assert(moonlet.text.decode(item.id))
    hashes[id] = moonlet.hash(item.text):sub(1, 12)
    if hashes[id] ~= told[id] then
      table.insert(changed, item.text)
    end
  end
  for id in pairs(told) do
    if not hashes[id] then
      table.insert(gone, id)
    end
  end
  table.sort(gone)
  if changed[1] or gone[1] then
    agent:append({ type = "state", key = section.name, value = hashes })
  end
  return changed, gone
end

---Tells an agent that has its prompt what has changed since it last heard.
---@param section prompt.Section
---@param agent moonlet.Agent
function sections.tell(section, agent)
  local changed, gone = update(section, agent, agent:state(section.name) or {})
  local parts = {}
  if changed[1] then
    table.insert(parts, "New or changed, in place of any earlier version:\n" .. render(section, changed))
  end
  if gone[1] then
    table.insert(parts, ("No longer there (%s): %s"):format(section.name, table.concat(gone, ", ")))
  end
  if parts[1] then
    agent:append({ type = "user", source = section.name, text = table.concat(parts, "\n\n") })
  end
end

---Puts a section in the prompt, tells its changes before each run, and keeps them through a compaction.
---@param section prompt.Section
function sections.follow(section)
  moonlet.on("prompt", function(event, proceed)
    local system, why = proceed(event)
    local texts = update(section, event.agent, {})
    if system and texts[1] then
      system = system .. "\n\n" .. render(section, texts)
    elseif system and next(event.agent:state(section.name) or {}) then
      -- This prompt replaces one that had the section.
      event.agent:append({ type = "state", key = section.name })
    end
    return system, why
  end)

  moonlet.on("run", function(event, proceed)
    if event.agent:prompt() then
      sections.tell(section, event.agent)
    end
    return proceed(event)
  end)

  moonlet.on("context.carry", function(event, proceed)
    local texts = require("compaction.api").beyond_the_prompt(event.agent, section.gather(event.agent))
    if texts[1] then
      table.insert(event.sections, render(section, texts))
    end
    return proceed(event)
  end)
end

return sections
