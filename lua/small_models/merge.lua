-- Working a block's definitions and assignments into a file. What the block does not mention stays.

local Code = require("small_models.code")
local lists = require("std.lists")
local splice = require("small_models.splice")
local whole = require("small_models.whole")

local IMPORT =
  assert(moonlet.regex([[^(?:import\s|from\s.*\simport\s|use\s.*;|#include|[\w\s{},]+=\s*require\()]]))
---What must stay above any import.
local PREAMBLE = assert(moonlet.regex([[^(?:package\s|["']|from __future__|<\?php)]]))
---An assignment, or a rule of a Makefile.
local ASSIGNMENT = assert(moonlet.regex([[^\s*(?:[\w.$\x20:]+[:?+]?=[^=]|[\w./%-]+\s*:(?:\s|$))]]))

---@class small_models.Merge
---@field file small_models.Code
---@field block small_models.Code
---@field prompt string
---@field replacements small_models.Replacement[]
---@field is_unclear? boolean a definition could be meant for several
local Merge = {}
Merge.__index = Merge

---@param first integer
---@param lines string[]
function Merge:insert(first, lines)
  table.insert(self.replacements, { first = first, last = first - 1, lines = lines })
end

---A model writes a function as it would stand alone: not exported, and not as a method.
---@param old small_models.Span
---@param new small_models.Span
---@return string its first line, as the file needs it
function Merge:heading_for(old, new)
  local had, line = self.file.lines[old.first], self.block.lines[new.first]
  local visibility = self.file:visibility_of(old)
  if visibility and not self.block:visibility_of(new) then
    return new.indent .. visibility .. " " .. line:sub(#new.indent + 1)
  elseif had:find("^%s+[%w_ ]+%(.*{%s*$") and not had:find("function") then
    return (line:gsub("function ", "", 1))
  end
  return line
end

---@param code small_models.Code
---@param span small_models.Span
---@return integer count of its decorators
local function decorators_of(code, span)
  return #lists.filter(lists.slice(code.lines, span.top, span.first - 1), function(line)
    return not Code.is_comment(line)
  end)
end

---@param old small_models.Span
---@param new small_models.Span
function Merge:replace(old, new)
  -- What stands above it is the file's, unless the block adds or changes a decorator.
  local old_decorators, new_decorators = decorators_of(self.file, old), decorators_of(self.block, new)
  local lines = lists.slice(self.block.lines, new.first, new.last)
  lines[1] = self:heading_for(old, new)
  local first = old.first
  if new_decorators >= math.max(old_decorators, 1) then
    first = old.first - old_decorators
    lines = lists.extend(lists.slice(self.block.lines, new.first - new_decorators, new.first - 1), lines)
  end
  table.insert(
    self.replacements,
    { first = first, last = old.last, lines = splice.reindent(lines, new.indent, old.indent) }
  )
end

---@param statement small_models.Span of the block
function Merge:import(statement)
  local text = table.concat(self.file.lines, "\n")
  local lines = lists.slice(self.block.lines, statement.first, statement.last)
  if lines[1]:find("^import%s*%($") then
    -- Go's group, of which the file may have some.
    lines = {}
    for package in self.block:text_of(statement):gmatch('"[^"\n]+"') do
      lines[#lines + 1] = not text:find(package, 1, true) and "import " .. package or nil
    end
  elseif text:find(lines[1]:match('^import%s+("[^"]+")$') or statement.name, 1, true) then
    return
  end
  local first = (self.file.spans[1] or { top = #self.file.lines + 1 }).top
  local below = lists.find(self.file:statements_of(nil), function(old)
    return not PREAMBLE:find(self.file.lines[old.first])
  end)
  self:insert(math.min(first, below and below.first or first), lines)
end

---Assignments are changed, and added if the block's definitions use them. Other statements are examples of use.
---@param old_class? small_models.Span
---@param new_class? small_models.Span
function Merge:statements(old_class, new_class)
  local olds, first_member = self.file:statements_of(old_class), self.file:children_of(old_class)[1]
  local defined, texts = self.block:children_of(new_class), {}
  for index, span in ipairs(defined) do
    texts[index] = self.block:text_of(span)
  end
  local defined_text = table.concat(texts, "\n")
  for _, new in ipairs(self.block:statements_of(new_class)) do
    local line = self.block.lines[new.first]
    local alike = lists.filter(olds, function(old)
      return old.name == new.name and ASSIGNMENT:find(self.file.lines[old.first])
    end)
    local is_used = defined_text:find("%f[%w_]" .. new.name:match("[%w_]*$") .. "%f[^%w_]")
    local is_above = defined[1] and new.first < defined[1].first
    if IMPORT:find(line) and defined[1] and not new_class then
      self:import(new)
    elseif #alike == 1 and ASSIGNMENT:find(line) then
      self:replace(alike[1], new)
    elseif not alike[1] and ASSIGNMENT:find(line) and is_used and is_above and first_member then
      local lines = lists.slice(self.block.lines, new.first, new.last)
      self:insert(first_member.top, splice.reindent(lines, new.indent, first_member.indent))
    end
  end
end

---@param fresh small_models.Span[] the block's definitions that the file lacks
---@param neighbour? small_models.Span the file's first that the block has too
---@param old_class? small_models.Span
function Merge:add(fresh, neighbour, old_class)
  local siblings = self.file:children_of(old_class)
  local previous = siblings[#siblings]
  while neighbour and neighbour.parent and neighbour.parent ~= old_class and fresh[1] do
    local is_method = self.block.lines[fresh[1].first]:find("%(&?[%a ]*self") or fresh[1].indent ~= ""
    if is_method then
      break
    end
    neighbour = neighbour.parent
  end
  for _, new in ipairs(fresh) do
    local indent = (neighbour or previous or { indent = "" }).indent
    local lines = splice.reindent(lists.slice(self.block.lines, new.top, new.last), new.indent, indent)
    -- A helper goes before its user, as C needs.
    table.insert(lines, neighbour and #lines + 1 or 1, "")
    self:insert(neighbour and neighbour.top or previous and previous.last + 1 or #self.file.lines + 1, lines)
  end
end

---@param old_class? small_models.Span
---@param new_class? small_models.Span
function Merge:members(old_class, new_class)
  local pairs_found, fresh = {}, {}
  for _, new in ipairs(self.block:children_of(new_class)) do
    local olds = self.file:counterparts(self.block, new)
    self.is_unclear = self.is_unclear or olds[2] ~= nil
    if olds[1] then
      table.insert(pairs_found, { old = olds[1], new = new })
    elseif new.name ~= "main" or self.prompt:find("main") then
      table.insert(fresh, new)
    end
  end
  -- In this order, since what goes to one place stays in the order in which it was added.
  self:statements(old_class, new_class)
  self:add(fresh, pairs_found[1] and pairs_found[1].old, old_class)
  for _, pair in ipairs(pairs_found) do
    if pair.old.is_class and self.file:children_of(pair.old)[1] then
      self:members(pair.old, pair.new)
    elseif not whole.is_abridged(self.file, self.block, pair.new, self.prompt) then
      self:replace(pair.old, pair.new)
    end
  end
end

---@param file small_models.Code
---@param block small_models.Code
---@param prompt string
---@return string[]? lines nil if it has no clear place
return function(file, block, prompt)
  local merge = setmetatable({ file = file, block = block, prompt = prompt, replacements = {} }, Merge)
  merge:members(nil, nil)
  return not merge.is_unclear and merge.replacements[1] and splice.replace(file.lines, merge.replacements)
    or nil
end
