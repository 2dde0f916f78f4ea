-- What Tab completes, and the hint below a line that starts with a slash.

local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local lists = require("std.lists")
local slash = require("front.slash")
local theme = require("front.terminal.theme")

local paint = theme.paint

local MAX_ROWS, MAX_WALKED = 6, 20000

---Candidates that Tab has offered. Further Tabs go through them.
---@class repl.Menu
---@field from integer
---@field candidates string[]
---@field selected integer
---@field text string the draft for which it holds

local completion = {}

---Those that start with `word`; failing that, those that hold it.
---@param names string[]
---@param word string
---@return string[]
local function matching(names, word)
  local starting, holding = {}, {}
  for _, name in ipairs(names) do
    local at = type(name) == "string"
      and layout.safe(name) == name
      and not name:find("\n")
      and name:lower():find(word:lower(), 1, true)
    if at then
      table.insert(at == 1 and starting or holding, name)
    end
  end
  return starting[1] and starting or holding
end

---@param word string
---@return string[]
local function command_names(word)
  local names = {}
  for _, command in ipairs(moonlet.list("command")) do
    table.insert(names, command.name)
    -- Such as `pack:name`, which would only double the list while no pack is named.
    lists.extend(names, word:find(":") and command.aliases or nil)
  end
  table.sort(names)
  return matching(names, word)
end

---A folder's entries, or else any path in the project that holds the word.
---@param word string
---@return string[]
local function paths(word)
  local folder, start = word:match("^(.-)([^/]*)$")
  local found = {}
  for _, name in ipairs(moonlet.fs.list(folder == "" and "." or folder) or {}) do
    if name:sub(1, #start) == start and (start ~= "" or not name:find("^%.")) then
      local stat = moonlet.fs.stat(folder .. name)
      found[#found + 1] = folder .. name .. (stat and stat.kind == "folder" and "/" or "")
    end
  end
  found = matching(found[1] and found or moonlet.fs.walk(".", { limit = MAX_WALKED }) or {}, word)
  for index, path in ipairs(found) do
    found[index] = path:find(" ") and '"' .. path .. (path:find("/$") and "" or '"') or path
  end
  return found
end

---@param before string the text before the cursor
---@return string? path what is written so far of the last mention
local function mention_in(before)
  local last
  for _, sign in ipairs({ "@", "＠" }) do
    -- Chinese and Japanese have no space before it.
    local path = before:match(sign .. '("[^"\n]*)$')
      or (" " .. before):match("^.*[%s\128-\255]" .. sign .. "(%S*)$")
    last = path and #path < #(last or before) and path or last
  end
  return last
end

---@param before string the text before the cursor
---@param agent moonlet.Agent
---@return string? word that the candidates replace; nil if nothing here can be completed
---@return string[]? candidates
local function candidates_for(before, agent)
  local path = mention_in(before)
  local name, argument = before:match("^/(%S+) +(.*)$")
  local command = name and slash.find(name)
  if path then
    return path, paths((path:gsub('^"', "")))
  elseif before:find("^/[^%s/]*$") then
    return before:sub(2), command_names(before:sub(2))
  elseif command and command.complete then
    return argument, matching(command.complete(argument, agent) or {}, argument)
  end
end

---@param words string[]
---@return string
local function common_start(words)
  local start = words[1]
  for _, word in ipairs(words) do
    while word:sub(1, #start) ~= start do
      start = start:sub(1, utf8.offset(start, -1) - 1)
    end
  end
  return start
end

---@param draft ui.Draft
---@param agent moonlet.Agent
---@param menu? repl.Menu what the last Tab left
---@return boolean applies whether there was something to complete
---@return repl.Menu? menu
function completion.complete(draft, agent, menu)
  if menu and menu.text == draft.text and draft.cursor >= menu.from then
    menu.selected = menu.selected % #menu.candidates + 1
    draft:replace(menu.from, draft.cursor, menu.candidates[menu.selected])
    menu.text = draft.text
    return true, menu
  end
  local word, candidates = candidates_for(draft.text:sub(1, draft.cursor), agent)
  if not (word and candidates and candidates[1]) then
    return word ~= nil
  end
  local from, start = draft.cursor - #word, common_start(candidates)
  if not candidates[2] then
    draft:replace(from, draft.cursor, start .. (start:find("/$") and "" or " "))
    return true
  end
  draft:replace(from, draft.cursor, #start > #word and start or word)
  return true, { from = from, candidates = candidates, selected = 0, text = draft.text }
end

---@param names string[]
---@param selected integer
---@param are_commands boolean
---@return string[]
local function list(names, selected, are_commands)
  local rows, first = {}, math.max(selected - MAX_ROWS + 1, 1)
  local last = math.min(first + MAX_ROWS - 1, #names)
  for index = first, last do
    local command = are_commands and slash.find(names[index])
    local label = paint(
      index == selected and "accent" or "",
      command and layout.pad("/" .. command.name, 14) or names[index]
    )
    local description = command and " " .. paint("faint", layout.line(command.description or "")) or ""
    rows[#rows + 1] = (index == selected and glyphs.own("› ") or "  ") .. label .. description
  end
  rows[#rows + 1] = last < #names and paint("faint", ("  and %d more"):format(#names - last)) or nil
  return rows
end

---@param text string
---@param menu? repl.Menu
---@return string[]
function completion.hint(text, menu)
  local is_name = text:find("^/[^%s/]*$") ~= nil
  local command = slash.find(text:match("^/(%S+) ") or "")
  if menu and menu.text == text then
    return list(menu.candidates, menu.selected, is_name)
  elseif is_name then
    return list(command_names(text:sub(2)), 0, true)
  elseif command then
    local usage = ("/%s %s  %s"):format(command.name, command.usage or "", command.description or "")
    return { "  " .. paint("faint", layout.line(usage)) }
  end
  return {}
end

return completion
