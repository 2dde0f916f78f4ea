-- Parts of the system prompt that may change. The prompt is never rewritten, so a change is told in a message.

---@class news.Item
---@field id string
---@field text string

---@class news.Topic
---@field name string the state key, and the messages' source
---@field gather fun(agent: moonlet.Agent): news.Item[]
---@field heading? string a line above the items
---@field separator string between the items

local news = {}

---@param topic news.Topic
---@param texts string[]
---@return string
local function render(topic, texts)
  return (topic.heading and topic.heading .. "\n" or "") .. table.concat(texts, topic.separator)
end

---Compares the items with what the agent was told, and records that it has now been told these.
---@param topic news.Topic
---@param agent moonlet.Agent
---@param told table<string, string>
---@return string[] changed texts
---@return string[] gone ids
local function update(topic, agent, told)
  local hashes, changed, gone = {}, {}, {}
  for _, item in ipairs(topic.gather(agent)) do
    hashes[item.id] = moonlet.hash(item.text):sub(1, 12)
    if hashes[item.id] ~= told[item.id] then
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
    agent:append({ type = "state", key = topic.name, value = hashes })
  end
  return changed, gone
end

---Tells an agent that has its prompt what has changed since it last heard.
---@param topic news.Topic
---@param agent moonlet.Agent
function news.tell(topic, agent)
  local changed, gone = update(topic, agent, agent:state(topic.name) or {})
  local parts = {}
  if changed[1] then
    table.insert(parts, "New or changed, in place of any earlier version:\n" .. render(topic, changed))
  end
  if gone[1] then
    table.insert(parts, ("No longer there (%s): %s"):format(topic.name, table.concat(gone, ", ")))
  end
  if parts[1] then
    agent:append({ type = "user", source = topic.name, text = table.concat(parts, "\n\n") })
  end
end

---Puts a topic in the prompt, tells its changes before each run, and keeps them through a compaction.
---@param topic news.Topic
function news.follow(topic)
  moonlet.on("prompt", function(event, proceed)
    local system, why = proceed(event)
    local texts = update(topic, event.agent, {})
    if system and texts[1] then
      system = system .. "\n\n" .. render(topic, texts)
    end
    return system, why
  end)

  moonlet.on("run", function(event, proceed)
    if event.agent:prompt() then
      news.tell(topic, event.agent)
    end
    return proceed(event)
  end)

  moonlet.on("context.carry", function(event, proceed)
    local texts = require("compaction.carry").beyond_the_prompt(event.agent, topic.gather(event.agent))
    if texts[1] then
      table.insert(event.sections, render(topic, texts))
    end
    return proceed(event)
  end)
end

return news
