-- A `show` layer that holds a reply's text back until it is whole. The request still streams.

---What may come in the middle of a reply.
local IN_PASSING = { reasoning = true, notice = true, print = true }

---@type table<moonlet.Agent, string[]>
local held = setmetatable({}, { __mode = "k" })

---@param event table
---@param proceed function
return function(event, proceed)
  local agent, pieces = event.agent, held[event.agent]
  if agent and event.type == "text" then
    held[agent] = pieces or {}
    return table.insert(held[agent], event.text)
  elseif pieces and not IN_PASSING[event.type] then
    held[agent] = nil
    -- What came before a retry is void. What came before a failure or a stop is all that there will be.
    if event.type ~= "retry" then
      proceed({ type = "text", agent = agent, text = moonlet.text.masked(table.concat(pieces)) })
    end
  end
  return proceed(event)
end
