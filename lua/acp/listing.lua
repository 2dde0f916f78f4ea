-- session/list.

local rpc = require("std.rpc")

local PAGE = 100

---@param params table
---@return table?, rpc.Error?
return function(params)
  local cwd, cursor = rpc.string(params.cwd), rpc.string(params.cursor) or "0"
  local skipped = #cursor < 10 and tonumber(cursor:match("^%d+$"))
  if not skipped then
    return nil, { code = rpc.INVALID_PARAMS, message = "the cursor is not one that session/list gave" }
  end
  local folder, matching = cwd and moonlet.fs.resolve(cwd), {}
  -- A log has U+FFFD for bytes that are not UTF-8.
  local stored = folder and moonlet.text.decode(folder)
  for _, session in ipairs((require("sessions.api").list({ all = folder ~= moonlet.paths.workspace }))) do
    matching[#matching + 1] = session.cwd and session.cwd == (stored or session.cwd) and session or nil
  end
  local page = moonlet.json.array()
  for index = skipped + 1, math.min(skipped + PAGE, #matching) do
    local session = matching[index]
    page[#page + 1] = {
      sessionId = session.id,
      cwd = cwd or session.cwd,
      title = session.title,
      updatedAt = os.date("!%Y-%m-%dT%H:%M:%SZ", math.floor(session.modified)),
    }
  end
  return { sessions = page, nextCursor = #matching > skipped + PAGE and tostring(skipped + PAGE) or nil }
end
