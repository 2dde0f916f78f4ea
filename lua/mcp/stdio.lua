-- MCP over a child's standard input and output, a message a line.

local secrets = require("secrets.api")

local json = moonlet.json

local MAX_STRAY_LINES = 10000
local LAST_WORDS_BYTES = 1000
local EXIT_SECONDS = 1

---@class mcp.Transport
---@field send fun(message: table, extra?: table): any, (string|rpc.Error)?
---@field close fun()
---@field last_words? fun(): string what the server wrote beside its messages, to end an error with
---@field listen? fun() makes sure that what the server says unasked can arrive

---A server gets no secret but those that its definition gives it. A proxy's password is needed to get anywhere.
---@param given? table<string, string|false>
---@return table<string, string|false>
local function environment(given)
  local changes = given or {}
  for name, value in pairs(moonlet.env()) do
    local holds_secret = moonlet.text.masked(value) ~= value and not name:upper():find("_PROXY$")
    if not changes[name] and (holds_secret or secrets.is_secret(name)) then
      changes[name] = false
    end
  end
  return changes
end

---@param definition mcp.Definition
---@param client mcp.Client
---@return mcp.Transport?, string?
return function(definition, client)
  local command = assert(definition.command)
  local process, why = moonlet.process({
    argv = {
      command:find("^~/") and moonlet.fs.resolve(command) or command,
      table.unpack(definition.args or {}),
    },
    cwd = definition.cwd,
    env = environment(definition.env),
    stdin = true,
    stderr = "pipe",
  })
  if not process then
    local has_arguments = command:find("%s") and not definition.args
    return nil,
      why .. (has_arguments and '; "command" is the program alone, and the rest goes in "args"' or "")
  end

  local said = ""
  local function note(text)
    -- More is kept than is shown, so that a secret at the cut is still whole when it is masked.
    said = (said .. text):sub(-8 * LAST_WORDS_BYTES)
  end
  local function last_words()
    local tail = moonlet.text.masked(said):sub(-LAST_WORDS_BYTES):gsub("^[\x80-\xBF]+", "")
    local words = moonlet.term.clean(tail:match("^%s*(.*%S)") or "")
    return words ~= "" and ". It last wrote: " .. words or ""
  end

  local log = assert(process.stderr)
  local log_reader = moonlet.spawn(function()
    repeat
      local chunk = log:read()
      note(chunk or "")
    until not chunk
  end)

  ---@return string why_it_ended
  local function read_messages()
    local strays = 0
    while strays < MAX_STRAY_LINES do
      local line, problem = process:read("line")
      if not line then
        local code = not problem and process:wait(EXIT_SECONDS)
        log_reader:wait(EXIT_SECONDS)
        return problem or code and ("it exited with code %d"):format(code) or "it closed its output"
      elseif client:receive(line) then
        strays = 0
      else
        strays = strays + 1
        note(line .. "\n")
      end
    end
    return ("it wrote %d lines in a row that are not MCP"):format(MAX_STRAY_LINES)
  end
  moonlet.spawn(function()
    -- In a task of its own, so that if it runs out of memory the requests hear of that.
    local why_it_ended, failure = moonlet.spawn(read_messages):wait()
    client.peer:close((why_it_ended or failure) .. last_words())
    process:close()
  end)

  return {
    last_words = last_words,
    send = function(message)
      -- If this fails the server is going, and the reader will know better why.
      process:write(json.encode(message) .. "\n")
      return true
    end,
    close = function()
      process:shutdown()
      process:wait(EXIT_SECONDS)
      process:close()
    end,
  }
end
