-- The connection to the editor. Each message goes to the process that holds its session.

local Child = require("acp.session_process")
local rpc = require("std.rpc")
local wire = require("acp.wire")

local json = moonlet.json

local MAX_SESSIONS = 64
---A prompt is copied several times on its way, and all copies must fit in Lua's memory.
local MAX_LINE_BYTES = 16 * 1024 * 1024
local OF_A_SESSION = {
  ["session/prompt"] = true,
  ["session/cancel"] = true,
  ["session/set_mode"] = true,
  ["session/set_config_option"] = true,
  ["session/close"] = true,
}

---@class acp.Editor
---@field write fun(line: string)
---@field children table<acp.Child, true?>
---@field questions table<any, { child: acp.Child, id: any }?> unanswered, by the id that the editor knows
---@field last_id integer
local editor = { children = {}, questions = {}, last_id = 0 }

---@param id any none for a notification, which gets no answer
---@param result? table
---@param problem? rpc.Error
function editor.answer(id, result, problem)
  if id ~= nil then
    editor.write(json.encode(rpc.response(id, result, problem)))
  end
end

---@param session_id any
---@return acp.Child? holder
---@return integer open_sessions
local function holder_of(session_id)
  local holder, count = nil, 0
  for child in pairs(editor.children) do
    count = count + 1
    if session_id and child.session_id == session_id then
      holder = child
    end
  end
  return holder, count
end

---@param method string
---@param params table
---@return acp.Child?, rpc.Error?
local function child_for_opening(method, params)
  local folder = (rpc.string(params.cwd) or ""):find("^/[^%z]*$") and moonlet.fs.resolve(params.cwd)
  if not folder or (moonlet.fs.stat(folder) or {}).kind ~= "folder" then
    local message = '"cwd" must be the absolute path of a folder, not '
      .. json.encode(params.cwd or json.null)
    return nil, { code = rpc.INVALID_PARAMS, message = message }
  end
  local session_id = method ~= "session/new" and rpc.string(params.sessionId) or nil
  local holder, count = holder_of(session_id)
  if holder and holder.folder ~= folder then
    return nil, { message = ("the session is open in %s; close it first"):format(holder.folder) }
  elseif holder then
    return holder
  elseif count >= MAX_SESSIONS then
    return nil, { message = ("over the limit of %d open sessions; close one"):format(MAX_SESSIONS) }
  end
  return Child.start(editor, folder, session_id)
end

---@param message table a request or a notification
---@param line string
local function route(message, line)
  local id, method, params = message.id, message.method, rpc.table(message.params)
  if method == "initialize" then
    return editor.answer(id, require("acp.greeting").initialize(params))
  elseif method == "authenticate" then
    return editor.answer(id, require("acp.greeting").authenticate(params))
  elseif method == "session/list" then
    return editor.answer(id, require("acp.listing")(params))
  elseif not (OF_A_SESSION[method] or wire.OPENS[method] and id) then
    return editor.answer(id, rpc.unknown(method))
  end
  local child, problem = holder_of(params.sessionId), nil
  if wire.OPENS[method] then
    child, problem = child_for_opening(method, params)
  end
  if not child then
    local why = ("the session %s is not open"):format(json.encode(params.sessionId or json.null))
    editor.answer(id, nil, problem or { code = wire.NOT_FOUND, message = why })
  elseif method == "session/close" then
    -- The answer says that the session's file and all that it started have been let go.
    child:dismiss(id)
  else
    child:forward(id, line)
  end
end

---@param line string|false
---@param excess? string
local function take(line, excess)
  local decoded, why = json.decode(line or "")
  local message = rpc.table(decoded)
  local id, kind = message.id, type(message.id)
  local is_id_valid = id == nil or id == json.null or kind == "number" or kind == "string"
  if not line or why then
    editor.answer(
      json.null,
      nil,
      { code = rpc.PARSE_ERROR, message = "the line is dropped: " .. (excess or why) }
    )
  elseif is_id_valid and type(message.method) == "string" then
    local is_routed, problem = pcall(route, message, line)
    return is_routed or editor.answer(id, nil, { message = tostring(problem) })
  elseif is_id_valid and (message.result or message.error) then
    local question = editor.questions[id]
    if question then
      editor.questions[id], message.id = nil, question.id
      question.child:forward(nil, json.encode(message))
    end
  else
    local problem = { code = rpc.INVALID_REQUEST, message = "this is not a JSON-RPC message" }
    editor.answer(is_id_valid and id or json.null, nil, problem)
  end
end

---@return integer exit_code
return function()
  local stdio, ended = moonlet.stdio(), moonlet.channel()
  stdio.limit = MAX_LINE_BYTES
  local flusher
  function editor.write(line)
    -- Only a flush tells that the editor has stopped reading.
    flusher = flusher
      or moonlet.spawn(function()
        if not stdio:flush() then
          ended:send(0)
        end
        flusher = nil
      end)
    stdio:write(line .. "\n")
  end
  local reader = moonlet.spawn(function()
    local code = 1
    local _ <close> = moonlet.defer(function()
      ended:send(code)
    end)
    for line, excess in wire.lines(stdio) do
      take(line, excess)
    end
    code = 0
  end)
  local signals
  signals = moonlet.on("signal", function(signal, proceed)
    if not signal.exit_code then
      return proceed(signal)
    end
    -- A second one ends the wait below.
    signals.remove()
    ended:send(signal.exit_code)
  end)

  local code, leaving = ended:receive(), {}
  reader:cancel()
  for child in pairs(editor.children) do
    leaving[#leaving + 1] = child:dismiss()
  end
  for _, task in ipairs(leaving) do
    task:wait()
  end
  return code
end
