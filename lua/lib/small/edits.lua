-- Making the edits that a reply's blocks stand for. Each passes the gate as a call of a file tool.

local lists = require("lists")
local read_blocks = require("small.blocks")
local splice = require("small.splice")

---Blocks in these are commands or their output, unless the file is of that kind too.
local NOT_CODE = lists.set("bash sh shell console zsh text plaintext output")
local REMOVING = { "remove", "delete", "drop", "rename", "replace", "删除", "重命名" }

local edits = {}

---@param label string
---@param files small.File[]
---@return small.File? file the one that the first line to name any names last
local function named_in(label, files)
  for line in label:gmatch("[^\n]+") do
    local found
    for word in line:gmatch("[%w_./\128-\255-]*[%w_\128-\255]") do
      local ending = "/" .. word:gsub("^%./", "")
      found = lists.find(files, function(file)
        return "/" .. file.path == ending
      end) or lists.find(files, function(file)
        return ("/" .. file.path):sub(-#ending) == ending or ending:sub(-#file.path - 1) == "/" .. file.path
      end) or found
    end
    if found then
      return found
    end
  end
end

---@param file small.File
---@param lines string[]
---@param block small.Block
---@return integer count of the block's definitions that the file has too
local function shared_names(file, lines, block)
  local old, new = splice.read(file.path, lines), splice.read(file.path, block.lines)
  return #lists.filter(new.spans, function(span)
    return splice.counterparts(old, new, span)[1]
  end)
end

---What a block defines says more than its label: the sentence before it may name any file.
---@param block small.Block
---@param files small.File[]
---@param drafts table<small.File, string[]>
---@return small.File?
local function target_of(block, files, drafts)
  local named = named_in(block.label, files)
  if named and not named.exists then
    return named
  end
  local best, most = nil, 0
  for _, file in ipairs(files) do
    local lines = drafts[file] or file.lines
    local count = block.search and (splice.search_and_replace(lines, block.search, {}) and 1 or 0)
      or shared_names(file, lines, block)
    if count > most or count == most and count > 0 and file == named then
      best, most = file, count
    end
  end
  local editable = lists.filter(files, function(file)
    return not file.is_test
  end)
  local asked_for = lists.filter(editable, function(file)
    return file.is_asked_for
  end)
  local only = #editable == 1 and editable[1] or #asked_for == 1 and asked_for[1] or nil
  return best or named or only
end

---@param file small.File
---@param lines string[]
---@param block small.Block
---@param prompt string
---@return string[]? lines nil if the block is a fragment with no clear place
local function worked_in(file, lines, block, prompt)
  if block.search and (block.search[1] or lines[1]) then
    return splice.search_and_replace(lines, block.search, block.lines)
  elseif NOT_CODE[block.language] and file.path:find("%.%w+$") and not file.path:find("%.%a*sh$") then
    if not (file.path:find("%.txt$") or block.language:find("text") and named_in(block.label, { file })) then
      return nil
    end
  end
  if not lines[1] then
    return block.lines
  end
  local function may_drop(name)
    return prompt:find(name and "%f[%w_]" .. name:gsub("%p", "%%%0") .. "%f[^%w_]" or "")
      and lists.find(REMOVING, function(verb)
          return prompt:lower():find(verb, 1, true)
        end)
        ~= nil
  end
  local old, new = splice.read(file.path, lines), splice.read(file.path, block.lines)
  if splice.breaks_off(old, new) and not may_drop() then
    return nil
  elseif not file.excerpt and (new.spans[1] or not old.spans[1]) and splice.is_whole(old, new, may_drop) then
    return splice.whole(old, new)
  end
  return splice.definitions(old, new)
end

---The lines that differ, with as many around them as it takes for the old text to occur only once.
---@param old string[]
---@param new string[]
---@return string old_string
---@return string new_string
local function difference(old, new)
  local before, after, shortest = 0, 0, math.min(#old, #new)
  while before < shortest and old[before + 1] == new[before + 1] do
    before = before + 1
  end
  while after < shortest - before and old[#old - after] == new[#new - after] do
    after = after + 1
  end
  local whole = table.concat(old, "\n")
  while true do
    before, after = math.max(before - 1, 0), math.max(after - 1, 0)
    local old_string = table.concat(old, "\n", before + 1, #old - after)
    local first = whole:find(old_string, 1, true) --[[@as integer]]
    if before + after == 0 or not whole:find(old_string, first + 1, true) then
      return old_string, table.concat(new, "\n", before + 1, #new - after)
    end
  end
end

---@param agent moonlet.Agent
---@param file small.File
---@param lines string[]
---@return moonlet.Result
local function write(agent, file, lines)
  if not file.lines[1] then
    return agent:call("write_file", { path = file.path, content = table.concat(lines, "\n") .. "\n" })
  end
  local old_string, new_string = difference(file.lines, lines)
  return agent:call("edit_file", { path = file.path, old_string = old_string, new_string = new_string })
end

---@class small.Edits
---@field drafts table<small.File, string[]> the new lines of each file that would change
---@field problem? string for the model: why there are none
---@field has_code boolean whether the reply has any block

---@param reply string
---@param is_cut boolean
---@param files small.File[]
---@param prompt string
---@return small.Edits
function edits.read(reply, is_cut, files, prompt)
  local blocks, drafts = read_blocks(reply, is_cut), {}
  local problem = "The reply had no complete code block."
  for _, block in ipairs(blocks) do
    local file = target_of(block, files, drafts)
    local lines = file and not file.is_test and worked_in(file, drafts[file] or file.lines, block, prompt)
    if file and file.is_test then
      problem = ("%s is right, and must not change."):format(file.path)
    elseif not (file and lines) then
      problem = "The code was not a whole function or a whole file, so it could not be used."
    elseif table.concat(lines, "\n") == table.concat(file.lines, "\n") then
      problem = "That code is the same as the file's, so nothing has changed."
    else
      drafts[file] = lines
    end
  end
  return { drafts = drafts, problem = not next(drafts) and problem or nil, has_code = blocks[1] ~= nil }
end

---@param agent moonlet.Agent
---@param files small.File[]
---@param drafts table<small.File, string[]>
---@return string? problem what a tool said when it failed; the later files are then left alone
function edits.make(agent, files, drafts)
  for _, file in ipairs(files) do
    local result = drafts[file] and write(agent, file, drafts[file])
    if result and result.is_error then
      return result.text
    end
  end
end

return edits
