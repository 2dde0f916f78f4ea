-- Masking: tool results give way to a line that says how to get them back.

local pins = require("compaction.pins")
local tokens = require("compaction.tokens")
local tool_names = require("std.tool_names")

local SPARED_RESULTS = 3
---About the size of a placeholder. A result has to be twice that to be worth one.
local PLACEHOLDER_BYTES = 200

---@class compaction.Batch
---@field results table[] entries; one with a `path` is a file that can be read again
---@field tokens integer what masking them frees

local mask = {}

---@param call table
---@return string? path
local function file_read_by(call)
  local path = tool_names.native(call.name) == "read_file" and (call.args.path or call.args.file_path)
  return type(path) == "string" and path or nil
end

---All results but those that are pinned or that the model has not seen, the latest few, and the newest read of each file.
---@param agent moonlet.Agent
---@return compaction.Batch
function mask.plan(agent)
  local messages, pinned = agent:entries(), pins.messages(agent)
  local paths = {}
  local last_reply = 0
  for index, message in ipairs(messages) do
    if message.type == "reply" then
      last_reply = index
    end
    for _, call in ipairs(message.calls or {}) do
      paths[call.id] = file_read_by(call)
    end
  end
  local batch = { results = {}, tokens = 0 }
  local newer_results = 0
  local has_newer_read = {}
  for index = #messages, 1, -1 do
    local result = messages[index]
    if result.type == "result" then
      result.path = not result.is_error and paths[result.id] or nil
      local file = result.path and moonlet.fs.resolve(result.path)
      local is_newest_read = file and not has_newer_read[file]
      local is_spared = index > last_reply or newer_results < SPARED_RESULTS or is_newest_read
      local is_large = #result.text > 2 * PLACEHOLDER_BYTES or result.images
      if is_large and not (is_spared or result.masked or pinned[result.seq]) then
        table.insert(batch.results, 1, result)
        local images = #(result.images or {}) * tokens.PER_IMAGE
        batch.tokens = batch.tokens + (#result.text - PLACEHOLDER_BYTES) // tokens.BYTES + images
      end
      newer_results = newer_results + 1
      if file then
        has_newer_read[file] = true
      end
    end
  end
  return batch
end

---Running a command again may do harm, or give something else, so its output goes to a file.
---@param results table[]
---@return table<table, string> ways_back for each result
local function save(results)
  local path = ("%s/output-%s.txt"):format(moonlet.paths.outputs, moonlet.random(4))
  local ways, texts, line = {}, {}, 1
  for _, result in ipairs(results) do
    if not result.path then
      local count = select(2, result.text:gsub("\n", "")) + 1
      ways[result] = ("To get it back, read_file %s with offset %d and limit %d"):format(path, line, count)
      table.insert(texts, result.text)
      line = line + count
    end
  end
  local is_saved = texts[1] and moonlet.fs.write(path, table.concat(texts, "\n") .. "\n", { private = true })
  return is_saved and ways or {}
end

---@param agent moonlet.Agent
---@param messages { seq: integer, text: string, drops_args?: true }[] what later requests have in their place
function mask.replace(agent, messages)
  local seq = agent:append({ type = "mask", messages = messages })
  agent:append({ type = "state", key = "masked_at", value = seq })
end

---@param agent moonlet.Agent
---@param results table[]
---@param keep? integer bytes of each result that stay
function mask.apply(agent, results, keep)
  local ways = save(results)
  local messages = {}
  for index, result in ipairs(results) do
    local way = ways[result] or "To get it back, make the call again"
    local start = keep and moonlet.text.clip(result.text, keep) .. "\n" or ""
    local what = keep and "The rest was cleared" or "Cleared"
    messages[index] = { seq = result.seq, text = ("%s[%s to save room. %s.]"):format(start, what, way) }
  end
  mask.replace(agent, messages)
end

---Cuts the results and scripts' messages from entry `first` on, so that together they take about `room` tokens.
---@param agent moonlet.Agent
---@param first integer
---@param room integer
function mask.trim(agent, first, room)
  local results, large, pinned = {}, {}, pins.messages(agent)
  for _, message in ipairs(agent:entries({ after = first })) do
    if (message.type == "result" or message.source) and not pinned[message.seq] then
      table.insert(results, message)
    end
  end
  local share = math.max(room * tokens.BYTES // math.max(#results, 1), 2 * PLACEHOLDER_BYTES)
  for _, result in ipairs(results) do
    if #result.text > share or (result.images and room < tokens.PER_IMAGE) then
      table.insert(large, result)
    end
  end
  if large[1] then
    mask.apply(agent, large, share - PLACEHOLDER_BYTES)
  end
end

return mask
