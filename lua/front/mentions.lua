-- `@path` in a message: the file goes along with it.

local mentions = {}

local MAX_MENTIONS = 20

---The paths that each message has been given, since more than one layer may look for mentions in it.
---@type table<moonlet.Message, table<string, true>>
local attached = setmetatable({}, { __mode = "k" })

---What is written after each `@` that starts a word. A path with spaces is in double quotes.
---@param text string
---@return string[]
local function written_paths(text)
  local paths = {}
  for start in (" " .. text):gmatch("[%s(]@()") do
    paths[#paths + 1] = text:match('^"([^"\n]+)"', start - 1) or text:match("^%S+", start - 1)
  end
  return paths
end

---Punctuation after a path belongs to the sentence, unless there is a file of that very name.
---@param written string
---@return string? path
---@return moonlet.Stat?
local function locate(written)
  for _, path in ipairs({ written, written:match("^(.*[^.,;:!?)'`])") }) do
    local stat = moonlet.fs.stat(path)
    if stat then
      return path, stat
    end
  end
end

---Adds what `text` mentions to `message`, read through the gate. An `@word` that names nothing is only a word.
---@param agent moonlet.Agent
---@param text string
---@param message moonlet.Message
function mentions.attach(agent, text, message)
  message.attachments = message.attachments or {}
  message.images = message.images or {}
  attached[message] = attached[message] or {}
  local seen, count = attached[message], 0
  for _, written in ipairs(written_paths(text)) do
    local path, stat = locate(written)
    if path and stat and not seen[path] then
      seen[path] = true
      count = count + 1
      if count > MAX_MENTIONS then
        return warn(("only the first %d mentions are attached; @%s is not"):format(MAX_MENTIONS, path))
      end
      local result = agent:call(stat.kind == "folder" and "list_dir" or "read_file", { path = path })
      if result.is_error then
        warn(("@%s is not attached: %s"):format(path, result.text))
      else
        table.insert(message.attachments, ('<file path="%s">\n%s\n</file>'):format(path, result.text))
        for _, image in ipairs(result.images or {}) do
          table.insert(message.images, image)
        end
      end
    end
  end
end

return mentions
