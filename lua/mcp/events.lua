-- Reading a stream of server-sent events.

---Where a stream of events can be taken up again.
---@alias mcp.Position { id?: string, retry?: number }

local events = {}

---@param response? moonlet.Response
---@return any
function events.is_stream(response)
  return response
    and response.status == 200
    and (response.headers["content-type"] or ""):find("event%-stream")
end

---Reads until `take` returns true or the stream ends.
---@param response moonlet.Response
---@param position mcp.Position
---@param take fun(data: string, kind?: string): any
---@return string? problem
function events.read(response, position, take)
  local data, size, event_id, kind = {}, 0, position.id, nil
  while size <= response.limit do
    local line, why = response:read("line")
    local field, value = (line or ""):match("^([^:]*):? ?(.*)$")
    if field == "data" then
      data[#data + 1], size = value, size + #line
    elseif field == "event" then
      kind = value
    elseif field == "id" then
      event_id = value
    elseif field == "retry" then
      position.retry = tonumber(value:match("^%d+$")) and tonumber(value) / 1000
    elseif (line or "") == "" then
      local is_done = take(data[2] and table.concat(data, "\n") or data[1] or "", kind)
      -- An event that was cut off has to come again.
      data, size, kind, position.id = {}, 0, nil, line and event_id or position.id
      if is_done or not line then
        return why
      end
    end
  end
  position.id = nil
  return ("an event is over the limit of %d bytes"):format(response.limit)
end

return events
