-- Making the edits that a reply's blocks stand for. Each passes the gate as a call of a file tool.

local Code = require("small_models.code")
local lists = require("std.lists")
local merge = require("small_models.merge")
local read_blocks = require("small_models.blocks")
local small_files = require("small_models.files")
local splice = require("small_models.splice")
local whole = require("small_models.whole")

---The fences' labels and the files' extensions that belong together. A block of one kind is not for a file of another.
local KINDS = {
  "py python python3",
  "js javascript mjs cjs jsx ts typescript tsx node",
  "sh bash shell zsh console",
  "c h cpp c++ cc hpp",
  "rs rust",
  "go golang",
  "rb ruby",
  "json jsonc",
  "yaml yml",
  "java",
  "lua",
  "csv",
  "output",
}
local EXAMPLE = assert(moonlet.regex([[(?i)^(?:#|//|--)\s*(?:example|usage|test(?:s|ing)?)\b]]))

local edits = {}

---@param label string
---@param files small_models.File[]
---@return small_models.File? file the one that the first line to name any names last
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

---@param word? string
---@return string?
local function kind_of(word)
  return word and lists.find(KINDS, function(kind)
    return lists.set(kind)[word]
  end)
end

---@param file small_models.File
---@param block small_models.Block
---@return boolean
local function suits(file, block)
  local of_block, of_file = kind_of(block.language), kind_of(file.path:match("%.(%w+)$"))
  return not (of_block and of_file) or of_block == of_file
end

---@param file small_models.File
---@param lines string[]
---@param block small_models.Block
---@return integer count of the block's definitions, or searches, that the file has
local function matches_in(file, lines, block)
  if block.search then
    return splice.search_and_replace(lines, block.search, {}) and 1 or 0
  end
  local old, new = Code.read(file.path, lines), Code.read(file.path, block.lines)
  return #lists.filter(new.spans, function(span)
    return old:counterparts(new, span)[1] and not (file.is_test and span.name == "main" and new.spans[2])
  end)
end

---What a block defines says more than its label: the sentence before it may name any file.
---@param block small_models.Block
---@param files small_models.File[]
---@param drafts table<small_models.File, string[]>
---@return small_models.File?
local function target_of(block, files, drafts)
  files = lists.filter(files, function(file)
    return suits(file, block)
  end)
  local named = named_in(block.label, files)
  if named and not named.exists then
    return named
  end
  local best, most = nil, 0
  for _, file in ipairs(files) do
    local count = matches_in(file, drafts[file] or file.lines, block)
    if count > most or count == most and count > 0 and file == named then
      best, most = file, count
    end
  end
  local editable, asked_for = small_files.editable(files), small_files.asked_for(files)
  local only = #editable == 1 and editable[1] or #asked_for == 1 and asked_for[1] or nil
  -- What follows the edit, with nothing to tie it to the file, is an example or another file's.
  return best or named or not drafts[only] and only or nil
end

---@param file small_models.File
---@param given string[]
---@return string[] lines without the example that a model likes to add, and with a Makefile's tabs
local function tidied(file, given)
  local lines, old = {}, table.concat(file.lines, "\n")
  for _, line in ipairs(given) do
    if lines[1] and file.exists and EXAMPLE:find(line) and not old:find(line, 1, true) then
      break
    end
    table.insert(lines, (line:gsub("^  +", file.path:lower():find("makefile$") and "\t" or "%0")))
  end
  while lines[1] and not lines[#lines]:find("%S") do
    table.remove(lines)
  end
  return lines
end

---@param file small_models.File
---@param lines string[]
---@param block small_models.Block
---@param prompt string
---@return string[]? lines nil if the block is a fragment with no clear place
local function worked_in(file, lines, block, prompt)
  if block.search and (block.search[1] or lines[1]) then
    return splice.search_and_replace(lines, block.search, block.lines)
  end
  local given = tidied(file, block.lines)
  if not (lines[1] and given[1]) then
    return given[1] and given or nil
  end
  local old, new = Code.read(file.path, lines), Code.read(file.path, given)
  if not new.spans[1] then
    -- A JavaScript method is known by its indentation.
    local indented = Code.read(file.path, splice.reindent(given, "", "  "))
    new = indented.spans[1] and old:counterparts(indented, indented.spans[1])[1] and indented or new
  end
  local may_be_whole = not (file.excerpt or block.is_unfenced)
  return may_be_whole and whole.file(old, new, prompt) or merge(old, new, prompt)
end

---@param file small_models.File
---@param lines string[]
---@return boolean
local function keeps_assertions(file, lines)
  local text = table.concat(lines):gsub("%s", "")
  return not lists.find(file.assertions or {}, function(assertion)
    return not text:find(assertion, 1, true)
  end)
end

---"No explanation" is sometimes taken to mean no fence either.
---@param reply string
---@param files small_models.File[]
---@return small_models.Block[]
local function unfenced(reply, files)
  local lines = lists.lines(reply)
  local is_code = lists.find(files, function(file)
    return (Code.read(file.path, lines).spans[1] or {}).top == 1 and file.exists
  end)
  return { is_code and { label = "", language = "", lines = lines, is_unfenced = true } }
end

---@param agent moonlet.Agent
---@param file small_models.File
---@param lines string[]
---@return moonlet.Result
local function write(agent, file, lines)
  if not file.lines[1] then
    return agent:call("write_file", { path = file.path, content = table.concat(lines, "\n") .. "\n" })
  end
  local old_string, new_string = splice.difference(file.lines, lines)
  return agent:call("edit_file", { path = file.path, old_string = old_string, new_string = new_string })
end

---@class small_models.Edits
---@field drafts table<small_models.File, string[]> the new lines of each file that would change
---@field problem? string for the model: why there are none
---@field has_code boolean whether the reply has any block

---@param reply string
---@param is_cut boolean
---@param files small_models.File[]
---@param prompt string
---@return small_models.Edits
function edits.read(reply, is_cut, files, prompt)
  local blocks, drafts = read_blocks(reply, is_cut), {}
  blocks = (blocks[1] or is_cut) and blocks or unfenced(reply, files)
  local problem = "The reply had no complete code block."
  for _, block in ipairs(blocks) do
    local file = target_of(block, files, drafts)
    local lines = file and not file.is_test and worked_in(file, drafts[file] or file.lines, block, prompt)
    if file and file.is_test then
      problem = ("%s is right, and must not change."):format(file.path)
    elseif not (file and lines) then
      problem = "The code was not a whole function or a whole file, so it could not be used."
    elseif not keeps_assertions(file, lines) then
      problem = ("The assertions in %s are right, and must not change."):format(file.path)
    elseif table.concat(lines, "\n") == table.concat(file.lines, "\n") then
      problem = "That code is the same as the file's, so nothing has changed."
    else
      drafts[file] = lines
    end
  end
  return { drafts = drafts, problem = not next(drafts) and problem or nil, has_code = blocks[1] ~= nil }
end

---@param agent moonlet.Agent
---@param files small_models.File[]
---@param drafts table<small_models.File, string[]>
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
