-- The router's end of a session's process. Messages pass through as they are, and in order.

local rpc = require("std.rpc")
local wire = require("acp.wire")

local json = moonlet.json

local LEAVING_SECONDS = 10
local LAST_WORDS_BYTES = 1000

---@class acp.Child
---@field editor acp.Editor
---@field folder string
---@field process moonlet.Process
---@field relay moonlet.Task
---@field session_id? string none once it is on its way out
---@field is_opening boolean its next answer says whether it has a session
---@field open_requests table<any, true?> the editor's, by id
local Child = {}
Child.__index = Child

---@param id any of a request that it is to answer
---@param line string
function Child:forward(id, line)
  if id ~= nil then
    self.open_requests[id] = true
  end
  self.process:write(line .. "\n")
end

---The end of its input lets it cancel its prompt, answer, and end what it started.
---@param id? any of a request to answer when it has gone
---@return moonlet.Task
function Child:dismiss(id)
  self.session_id, self.is_opening = nil, false
  self.process:shutdown()
  return moonlet.spawn(function()
    self.relay:wait(LEAVING_SECONDS)
    self.process:close()
    self.process:wait(LEAVING_SECONDS)
    self.editor.answer(id)
  end, { detached = true })
end

---@param self acp.Child
---@param line string
local function pass_on(self, line)
  local editor, message = self.editor, rpc.table((json.decode(line)))
  if message.jsonrpc ~= "2.0" then
    return moonlet.term.write(line .. "\n")
  elseif message.method and message.id then
    -- Each child numbers its requests from 1.
    editor.last_id = editor.last_id + 1
    editor.questions[editor.last_id] = { child = self, id = message.id }
    message.id = editor.last_id
    line = json.encode(message)
  elseif message.id then
    self.open_requests[message.id] = nil
    if self.is_opening then
      self.session_id = message.result and (message.result.sessionId or self.session_id)
      self.is_opening = false
    end
  end
  editor.write(line)
end

---@param self acp.Child
local function relay(self)
  local editor, process, last_words = self.editor, self.process, ""
  local log_copier = moonlet.spawn(function()
    for line in wire.lines(assert(process.stderr)) do
      last_words = moonlet.text.clip(line or "", LAST_WORDS_BYTES)
      moonlet.term.write((line or "") .. "\n")
    end
  end)
  for line, excess in wire.lines(process) do
    pass_on(self, line or ("a message to the editor is dropped: " .. excess))
  end
  self.session_id = nil
  local code = process:wait(LEAVING_SECONDS)
  log_copier:wait(1)
  process:close()
  editor.children[self] = nil
  local why = ("the session's process ended with code %s; load the session again. %s"):format(
    code,
    last_words
  )
  for id in pairs(self.open_requests) do
    local response = rpc.response(id, nil, { message = why })
    response.error.data = { processEnded = true }
    editor.write(json.encode(response))
  end
end

---Our own command line, for one session in a folder. The last --dir wins, and every option counts before the command.
---@param folder string
---@return string[]
local function argv_for(folder)
  local argv, ending = { moonlet.paths.program }, { "--dir=" .. folder, "/acp", "session" }
  for _, word in ipairs(require("front.arguments_again")()) do
    if word == "--literal" or word:find("^%-%-literal=") then
      -- Before the command, this one would make a prompt of it.
      table.insert(ending, word)
    elseif word ~= "--" and word ~= "/acp" then
      table.insert(argv, word)
    end
  end
  return table.move(ending, 1, #ending, #argv + 1, argv)
end

---@param editor acp.Editor
---@param folder string
---@param session_id? string of a stored session
---@return acp.Child?, rpc.Error?
function Child.start(editor, folder, session_id)
  -- A relative --script must not find a file of the session's project, which nobody has trusted.
  local started_in = moonlet.paths.started_in
  local process, why = moonlet.process({
    argv = argv_for(folder),
    cwd = started_in and moonlet.fs.stat(started_in) and started_in or "/",
    -- Model keys are withheld from a child unless they are named.
    env = moonlet.env(),
    stdin = true,
    stderr = "pipe",
    detached = true,
  })
  if not process then
    return nil, { message = "can't start the session's process: " .. why }
  end
  local self = {
    editor = editor,
    folder = folder,
    process = process,
    session_id = session_id,
    is_opening = true,
    open_requests = {},
  }
  self.relay = moonlet.spawn(function()
    relay(self)
  end, { detached = true })
  editor.children[setmetatable(self, Child)] = true
  return self
end

return Child
