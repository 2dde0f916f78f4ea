-- The code blocks of a reply, and its search and replace blocks.

local lists = require("std.lists")

---@class small_models.Block
---@field label string the line before it, its fence's label, and a comment that heads it: where a file may be named
---@field language string
---@field lines string[] the code, or the replacement
---@field search? string[]
---@field is_unfenced? boolean

---@param lines string[]
---@param label string
---@return small_models.Block[]
local function replacements_in(lines, label)
  local found = {}
  ---@type small_models.Block?, string[]?
  local block, side
  for _, line in ipairs(lines) do
    if line:find("^%s*<<<<+ ?SEARCH") then
      block = { label = label, language = "", search = {}, lines = {} }
      side = block.search
    elseif block and side == block.search and line:find("^%s*====+%s*$") then
      side = block.lines
    elseif block and side == block.lines and line:find("^%s*>>>>+ ?REPLACE") then
      table.insert(found, block)
      block, side = nil, nil
    elseif side then
      table.insert(side, line)
    elseif line:find("%S") then
      label = line .. "\n" .. label
    end
  end
  return found
end

---Each hunk of a diff is a search and its replacement.
---@param lines string[]
---@param label string
---@return small_models.Block[]
local function hunks_in(lines, label)
  local found, block = {}, nil
  for _, line in ipairs(lines) do
    local sign, text = line:sub(1, 1), line:sub(2)
    if line:find("^%+%+%+ ") or line:find("^%-%-%- ") or line:find("^diff ") or line:find("^index ") then
      label, block = line:gsub(" [ab]/", " "), nil
    elseif sign == "@" then
      block = nil
    else
      if not block then
        block = { label = label, language = "", search = {}, lines = {} }
        table.insert(found, block)
      end
      block.search[#block.search + 1] = sign ~= "+" and text or nil
      block.lines[#block.lines + 1] = sign ~= "-" and text or nil
    end
  end
  return found
end

---@param prose string[] what stands before the fence
---@param info string what follows it on its line
---@param lines string[]
---@return small_models.Block[]
local function read_fenced(prose, info, lines)
  local before = lists.filter(prose, function(line)
    return line:find("%S")
  end)
  local label, language = info .. "\n" .. (before[#before] or ""), info:match("^[%w+]*"):lower()
  local replacements = replacements_in(lines, label)
  if replacements[1] or table.concat(lines, "\n"):find("<<<<+ ?SEARCH") then
    return replacements
  elseif language == "diff" or language == "patch" then
    return hunks_in(lines, label)
  end
  local heading = (lines[1] or ""):match("^%s*[#/;<!*-]+%s*(.-)[%s*/>-]*$") or ""
  if heading:find("^[%w_./-]+%.%w+$") or heading:lower():find("^file%a*: *%S+$") then
    label = heading .. "\n" .. label
    table.remove(lines, 1)
  end
  return { { label = label, language = language, lines = lines } }
end

---@param text string
---@param is_cut boolean whether the output limit ended it, so that a block which is still open lacks its end
---@return small_models.Block[]
return function(text, is_cut)
  local blocks, prose = {}, {}
  ---@type { fence: string, indent: string, info: string, lines: string[] }?
  local open
  local function close()
    assert(open)
    lists.extend(blocks, replacements_in(prose, ""))
    lists.extend(blocks, read_fenced(prose, open.info, open.lines))
    open, prose = nil, {}
  end
  for line in (text:gsub("\r\n", "\n"):gsub("\n*$", "\n", 1)):gmatch("(.-)\n") do
    local indent, fence, info = line:match("^(%s*)(```+)%s*([^`]*)$")
    if open and fence and #fence >= #open.fence and not info:find("%S") and #indent < #open.indent + 4 then
      close()
    elseif open then
      table.insert(open.lines, (line:gsub("^" .. open.indent, "")))
    elseif line:find("^[^`]*: *```%w+$") then
      table.insert(prose, line:match("^[^`]*"))
      open = { fence = "```", indent = "", info = line:match("%w+$"), lines = {} }
    elseif fence then
      open = { fence = fence, indent = indent, info = info, lines = {} }
    else
      table.insert(prose, line)
    end
  end
  if open and not is_cut then
    close()
  end
  return lists.extend(blocks, replacements_in(prose, ""))
end
