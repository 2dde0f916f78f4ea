-- Masking: tool results give way to a line that says how to get them back.

local tokens = require("context.tokens")
local tool_names = require("tool_names")

local SPARED_RESULTS = 3
---About the size of a placeholder. A result has to be twice that to be worth one.
local PLACEHOLDER_BYTES = 200

---@class context.Batch
---@field results table[] entries; one with a `path` is a file that can be read again
---@field tokens integer what masking them frees

local mask = {}

---@param call table
---@return string? path
local function file_read_by(call)
  local path = tool_names.native(call.name) == "read_file" and (call.args.path or call.args.file_path)
  return type(path) == "string" and path or nil
end

---All results but those that the model has not seen, the latest few, and the newest read of each file.
---@param agent moonlet.Agent
---@return context.Batch
function mask.plan(agent)
  local messages, paths, answered = agent:entries(), {}, 0
  for index, message in ipairs(messages) do
    answered = message.type == "reply" and index or answered
    for _, call in ipairs(message.calls or {}) do
      paths[call.id] = file_read_by(call)
    end
  end
  local batch, newer_results, newer_reads = { results = {}, tokens = 0 }, 0, {}
  for index = #messages, 1, -1 do
    local result = messages[index]
    if result.type == "result" then
      result.path = not result.is_error and paths[result.id] or nil
      local file = result.path and moonlet.fs.resolve(result.path)
      local is_spared = index > answered or newer_results < SPARED_RESULTS or (file and not newer_reads[file])
      local is_large = #result.text > 2 * PLACEHOLDER_BYTES or result.images
      if is_large and not (is_spared or result.masked) then
        table.insert(batch.results, 1, result)
        local images = #(result.images or {}) * tokens.PER_IMAGE
        batch.tokens = batch.tokens + (#result.text - PLACEHOLDER_BYTES) // tokens.BYTES + images
      end
      newer_results, newer_reads[file or ""] = newer_results + 1, true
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
      texts[#texts + 1], line = result.text, line + count
    end
  end
  local is_saved = texts[1] and moonlet.fs.write(path, table.concat(texts, "\n") .. "\n", { private = true })
  return is_saved and ways or {}
end

---@param agent moonlet.Agent
---@param batch { results: table[] }
---@param keep? integer bytes of each result that stay
---@return true
function mask.apply(agent, batch, keep)
  local ways, messages = save(batch.results), {}
  for index, result in ipairs(batch.results) do
    local way = ways[result] or "To get it back, make the call again"
    local start = keep and moonlet.text.clip(result.text, keep) .. "\n" or ""
    local what = keep and "The rest was cleared" or "Cleared"
    messages[index] = { seq = result.seq, text = ("%s[%s to save room. %s.]"):format(start, what, way) }
  end
  local seq = agent:append({ type = "mask", messages = messages })
  agent:append({ type = "state", key = "masked_at", value = seq })
  return true
end

---Cuts the results and the news from entry `first` on, so that together they take about `room` tokens.
---@param agent moonlet.Agent
---@param first integer
---@param room integer
function mask.trim(agent, first, room)
  local results, large = {}, {}
  for _, message in ipairs(agent:entries({ after = first })) do
    results[#results + 1] = (message.type == "result" or message.source) and message or nil
  end
  local share = math.max(room * tokens.BYTES // math.max(#results, 1), 2 * PLACEHOLDER_BYTES)
  for _, result in ipairs(results) do
    large[#large + 1] = (#result.text > share or (result.images and room < tokens.PER_IMAGE)) and result
      or nil
  end
  if large[1] then
    mask.apply(agent, { results = large }, share - PLACEHOLDER_BYTES)
  end
end

return mask
