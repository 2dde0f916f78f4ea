-- An editor's prompt, as an input.

local options = require("acp.options")
local rpc = require("std.rpc")
local slash = require("front.slash")

local prompt = {}

---@param uri string
---@return string?
local function path_of(uri)
  local path = uri:match("^file://(/[^#?]*)") or uri:match("^file://localhost(/[^#?]*)")
  return path and moonlet.text.from_percent(path)
end

---Only what the user typed, and the names of what they attached, become the text, which may be a command.
---@param blocks table[]
---@return moonlet.Message message
---@return string mentions of the files that are only linked
local function read(blocks)
  local words, embedded, mentions, image_count = {}, {}, {}, 0
  for _, given in ipairs(blocks) do
    local block = rpc.table(given)
    local uri = block.type ~= "image" and rpc.string(block.uri or rpc.table(block.resource).uri)
    local path = uri and path_of(uri)
    if block.type == "text" then
      words[#words + 1] = rpc.string(block.text)
    elseif block.type == "resource_link" then
      mentions[#mentions + 1] = path and ('@"%s"'):format(path) or nil
    else
      embedded[#embedded + 1], image_count = block, image_count + (block.type == "image" and 1 or 0)
    end
    -- In backquotes, a path at the start is not taken for a command.
    words[#words + 1] = uri and ("`%s`"):format(path or uri) or nil
  end
  local attached = embedded[1] and require("mcp.api").content(embedded) or { text = "" }
  if #(attached.images or {}) < image_count then
    warn(attached.text:match("%[(An image is left out[^\n]*)%]") or "An image is left out.")
  end
  local attachments = { attached.text ~= "" and attached.text or nil }
  return { text = table.concat(words), images = attached.images or {}, attachments = attachments },
    table.concat(mentions, " ")
end

---@param agent moonlet.Agent
---@param blocks table[]
---@param is_literal boolean
---@return moonlet.Outcome? outcome
---@return boolean|rpc.Error is_command_or_problem
function prompt.submit(agent, blocks, is_literal)
  local message, mentions = read(blocks)
  if is_literal and message.text:find("%S") then
    -- No layer looks for a command or a mention in an attachment.
    table.insert(message.attachments, 1, message.text)
    message.text = ""
  end
  local name = slash.parse(message.text)
  local command = name and slash.find(name)
  local obstacle = command and options.WITHHELD[command.name]
  if obstacle then
    return { text = "", status = "failed", error = ("/%s %s"):format(name, obstacle) }, true
  elseif not (message.text:find("%S") or message.attachments[1] or message.images[1]) then
    return nil,
      { code = rpc.INVALID_PARAMS, message = '"prompt" must be a list of blocks, with something in it' }
  end
  require("front.mentions").attach(agent, mentions, message)
  return agent:input(message), name ~= nil or message.text:find("^!") ~= nil
end

return prompt
