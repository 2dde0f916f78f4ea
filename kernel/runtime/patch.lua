-- Reading a patch in the `*** Begin Patch` format. `kernel/tools/apply_patch.rs` applies what this gives.

local native = require("native")

local FORM = "A patch is `*** Begin Patch`; then `*** Add File: PATH` with +lines, `*** Delete File: PATH`, or "
  .. "`*** Update File: PATH` with `@@` and lines that start with a space, - or +; then `*** End Patch`."
local ACTIONS = { Add = "add", Delete = "delete", Update = "update" }
local MAX_SECTIONS = 1000
local MAX_QUOTED = 200
---As strings of their own, short lines take many times their length. So they are joined, this many at a time.
local LINES_PER_PIECE = 1000
---A text without the white space around it. Lua's own patterns know only that of ASCII.
local CONTENT = assert(native.regex([[\S(?s:.*\S)?]]))
local LINE_NUMBER = assert(native.regex([[^-\p{N}]]))

---What a patch does to one file.
---@class runtime.Section
---@field action "add"|"delete"|"update"
---@field path string
---@field content? string of a file that is added
---@field move_to? string
---@field hunks? runtime.Hunk[] of a file that is updated

---@class runtime.Hunk
---@field anchors string[] what follows each `@@`: lines, such as a function's first, after which to look
---@field old string whole lines
---@field new string whole lines
---@field is_at_end? boolean
---@field has_numbers? boolean it has a unified diff's `@@ -1,3 +1,4 @@`, which is not followed: models count lines badly

---A section while it is read. The lines of a file that is added are the new ones of its only hunk.
---@class runtime.OpenSection
---@field action "add"|"delete"|"update"
---@field path string
---@field move_to? string
---@field hunks runtime.OpenHunk[]

---@class runtime.OpenHunk
---@field anchors string[]
---@field old runtime.Lines
---@field new runtime.Lines
---@field is_at_end? boolean
---@field has_numbers? boolean
---@field loose_lines integer how many of the last lines were written empty, and may only set what follows apart

---@class runtime.Lines
---@field pieces string[] the earlier lines, with their ends
---@field latest string[]

local patch = {}

---@param text string
---@return string
local function trim(text)
  return CONTENT:match(text) or ""
end

---@param text string
---@return string
local function trim_end(text)
  return text:sub(1, select(2, CONTENT:find(text)) or 0)
end

---@param line string
---@param marker string
---@return boolean
local function is_marker(line, marker)
  return line:sub(1, #marker) == marker and trim_end(line) == marker
end

---@param lines runtime.Lines
local function join_latest(lines)
  table.insert(lines.latest, "")
  table.insert(lines.pieces, table.concat(lines.latest, "\n"))
  lines.latest = {}
end

---@param lines runtime.Lines
---@param text string
local function add_line(lines, text)
  if #lines.latest == LINES_PER_PIECE then
    join_latest(lines)
  end
  table.insert(lines.latest, text)
end

---@param lines runtime.Lines
---@param loose_lines integer
---@return string text with an end after each line, and without the loose ones
local function joined(lines, loose_lines)
  join_latest(lines)
  local text = table.concat(lines.pieces)
  return loose_lines > 0 and text:sub(1, -1 - loose_lines) or text
end

---@return runtime.OpenHunk
local function new_hunk()
  local old, new = { pieces = {}, latest = {} }, { pieces = {}, latest = {} }
  return { anchors = {}, old = old, new = new, loose_lines = 0 }
end

---@param hunk? runtime.OpenHunk
---@return boolean
local function has_lines(hunk)
  return hunk ~= nil and (hunk.old.latest[1] or hunk.new.latest[1]) ~= nil
end

---@param line string
---@return runtime.OpenSection? section if the line begins one
local function heading(line)
  local verb, rest = line:match("^%*%*%* (%a+) File:(.*)")
  local path = ACTIONS[verb] and trim(rest) or ""
  if path == "" then
    return nil
  end
  return { action = ACTIONS[verb], path = path, hunks = { verb == "Add" and new_hunk() or nil } }
end

---@param hunk runtime.OpenHunk
---@param line string that starts with `@@`
local function take_anchor(hunk, line)
  local text = trim_end(line:match("^@*(.*)"))
  local last = #text
  while last >= 2 and text:sub(last - 1, last) == "@@" do
    last = last - 2
  end
  local anchor = trim(text:sub(1, last))
  if LINE_NUMBER:find(anchor) then
    hunk.has_numbers = true
  elseif anchor ~= "" then
    table.insert(hunk.anchors, anchor)
  end
end

---@param hunk runtime.OpenHunk
---@param line string
---@return boolean belongs
local function take_into_hunk(hunk, line)
  local sign = line:sub(1, 1)
  if sign == " " or sign == "" then
    local text = line:sub(2)
    add_line(hunk.old, text)
    add_line(hunk.new, text)
  elseif sign == "-" or sign == "+" then
    add_line(sign == "-" and hunk.old or hunk.new, line:sub(2))
  elseif line:find("^@@") then
    take_anchor(hunk, line)
  elseif is_marker(line, "*** End of File") then
    hunk.is_at_end = true
  else
    return line:find("^\\ No newline") ~= nil
  end
  hunk.loose_lines = line == "" and hunk.loose_lines + 1 or 0
  return true
end

---@param section runtime.OpenSection
---@param line string
---@return boolean belongs
local function take_into_update(section, line)
  local hunks = section.hunks
  local destination = line:match("^%*%*%* Move to:(.*)")
  if destination and not section.move_to and trim(destination) ~= "" then
    section.move_to = trim(destination)
    return true
  elseif line == "" and not has_lines(hunks[#hunks]) then
    return true
  elseif not hunks[1] or line:find("^@@") and has_lines(hunks[#hunks]) then
    table.insert(hunks, new_hunk())
  end
  return take_into_hunk(hunks[#hunks], line)
end

---Adds a line to a section, if it can stand there.
---@param section? runtime.OpenSection
---@param line string
---@return boolean belongs
local function take(section, line)
  if section and section.action == "update" then
    return take_into_update(section, line)
  elseif section and section.action == "add" and (line == "" or line:find("^%+")) then
    return take_into_hunk(section.hunks[1], line)
  end
  return trim(line) == ""
end

---@param open runtime.OpenSection
---@return runtime.Section
local function close(open)
  if open.action == "add" then
    local only = open.hunks[1]
    return { action = "add", path = open.path, content = joined(only.new, only.loose_lines) }
  end
  local hunks = {}
  for _, hunk in ipairs(open.hunks) do
    if has_lines(hunk) then
      table.insert(hunks, {
        anchors = hunk.anchors,
        old = joined(hunk.old, hunk.loose_lines),
        new = joined(hunk.new, hunk.loose_lines),
        is_at_end = hunk.is_at_end,
        has_numbers = hunk.has_numbers,
      })
    end
  end
  return { action = open.action, path = open.path, move_to = open.move_to, hunks = hunks }
end

---@param open runtime.OpenSection[]
---@return runtime.Section[]? sections
---@return string? problem
local function finish(open)
  if not open[1] then
    return nil, "The patch names no file. " .. FORM
  elseif #open > MAX_SECTIONS then
    return nil, ("The patch is over the limit of %d files."):format(MAX_SECTIONS)
  end
  local sections = {}
  for index = 1, #open do
    local section = close(open[index])
    if section.action == "update" and not (section.hunks[1] or section.move_to) then
      return nil, "The patch has no lines for " .. section.path .. ". " .. FORM
    end
    sections[index] = section
  end
  return sections
end

---What is around the patch, such as a code fence or a here-document's marks, is passed over.
---@param input any
---@return runtime.Section[]? sections
---@return string? problem
function patch.parse(input)
  if type(input) ~= "string" then
    return nil, "input must be a string."
  elseif not utf8.len(input) then
    -- On their way to the tool the paths would be mended, and the gate must judge the same ones. `clip` mends too.
    input = native.clip(input, 3 * #input)
  end
  ---@type runtime.OpenSection[]
  local open = {}
  local number, has_begun, is_inside = 0, false, false
  for written, ending in input:gmatch("([^\n]*)(\n?)") do
    local line = ending ~= "" and written:sub(-1) == "\r" and written:sub(1, -2) or written
    local section = heading(line)
    number = number + 1
    if not is_inside then
      is_inside = trim(line) == "*** Begin Patch"
      has_begun = has_begun or is_inside
      if has_begun and section then
        return nil, ("Line %d of the patch comes after `*** End Patch`."):format(number)
      end
    elseif is_marker(line, "*** End Patch") then
      is_inside = false
    elseif section then
      table.insert(open, section)
    elseif not take(open[#open], line) then
      local quoted = native.clip(line, MAX_QUOTED)
      return nil, ("Line %d of the patch does not belong there: %s\n%s"):format(number, quoted, FORM)
    end
  end
  if not has_begun then
    return nil, "The input has no line `*** Begin Patch`. " .. FORM
  elseif is_inside then
    return nil, "The patch has no line `*** End Patch`, so it may have been cut off."
  end
  return finish(open)
end

---Every path that is named, as it is written. A patch that can't be read names none, and changes none.
---@param sections? runtime.Section[]
---@return string[]
function patch.paths(sections)
  local paths = {}
  for _, section in ipairs(sections or {}) do
    paths[#paths + 1] = section.path
    paths[#paths + 1] = section.move_to
  end
  return paths
end

return patch
