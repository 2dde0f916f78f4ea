-- The best-ranked definitions of a project, or all those of one file, as text.

local definitions = require("map.definitions")
local encoding = require("std.encoding")
local index = require("map.index")

local DEFAULT_TOKENS = 1500
local BYTES_PER_TOKEN = 4
local NOTE_BYTES = 120
---No definition takes fewer bytes, which bounds how many can fit.
local MIN_LINE_BYTES = 8
local NOT_UTF8 = "\n[Not UTF-8. The user can name the encoding with the setting `encoding`.]"

---@class map.Definition
---@field file integer
---@field text string
---@field score number
---@field line integer

local render = {}

---@param path string
---@return string?, string?
function render.outline(path)
  local source, why = moonlet.fs.read(path)
  if not source then
    return nil, why
  elseif not definitions.understands(path) then
    return nil, path .. ": outline doesn't know this language; use grep or read_file"
  end
  source = encoding.of_file(source)
  local text = definitions.of(path, moonlet.text.masked(source)):gsub("%S+ ([^\n]*\n)", "%1")
  return (text ~= "" and text:sub(1, -2) or "No definitions found.") .. (utf8.len(source) and "" or NOT_UTF8)
end

---The files that the agent has read or written, and what it asks about.
---@param root string with its last slash
---@param asked string[]
---@param agent moonlet.Agent
---@return table<string, true>
local function in_play(root, asked, agent)
  local focus = {}
  local function add_path(path)
    focus[path:sub(1, #root) == root and path:sub(#root + 1) or path] = true
  end
  for key in pairs(agent:state() or {}) do
    local path = key:match("^file:(.*)")
    if path then
      add_path(require("project.api").from_log(path))
    end
  end
  for _, word in ipairs(asked) do
    focus[word] = true
    add_path(moonlet.fs.resolve(word))
  end
  return focus
end

---Sorts and cuts the list as it goes, so that memory follows the budget and not the project.
---@param sources map.Sources
---@param focus table<string, true>
---@param most integer
---@return map.Definition[] best_first
---@return integer total
local function best_of(sources, focus, most)
  local best, total, lowest = {}, 0, -1
  local function trim()
    table.sort(best, function(a, b)
      if a.score ~= b.score then
        return a.score > b.score
      end
      return a.file < b.file or (a.file == b.file and a.line < b.line)
    end)
    if best[most] then
      lowest = best[most].score
    end
    best = table.move(best, 1, most, 1, {})
  end
  require("map.rank")(sources, focus, function(file, text, score)
    total = total + 1
    if score >= lowest then
      table.insert(best, { file = file, text = text, score = score, line = tonumber(text:match("%d+")) })
    end
    if #best > 2 * most then
      trim()
    end
  end)
  trim()
  return best, total
end

---Groups as many definitions as fit by file, each file's in the order of its lines.
---@param sources map.Sources
---@param best map.Definition[]
---@param prefix string for each path
---@param room integer bytes
---@return string[] lines
---@return integer shown
local function lay_out(sources, best, prefix, room)
  local groups, group_of, shown = {}, {}, 0
  for _, definition in ipairs(best) do
    local file, path = definition.file, index.path(sources, definition.file)
    room = room - #definition.text - #"  \n"
    if not group_of[file] then
      room = room - #prefix - #path - #"\n"
    end
    if room < 0 then
      break
    elseif not group_of[file] then
      group_of[file] = { path = prefix .. path }
      table.insert(groups, group_of[file])
    end
    table.insert(group_of[file], definition)
    shown = shown + 1
  end
  local lines = {}
  for _, group in ipairs(groups) do
    table.sort(group, function(a, b)
      return a.line < b.line
    end)
    lines[#lines + 1] = group.path
    for _, definition in ipairs(group) do
      lines[#lines + 1] = "  " .. definition.text
    end
  end
  return lines, shown
end

---@param args { path?: string, focus?: string[], tokens?: integer }
---@param call moonlet.Call
---@return string?, string?
function render.map(args, call)
  local root = moonlet.fs.resolve(args.path or ".")
  local sources, why = index.sources(root, call.hidden)
  if not sources then
    return nil, why
  end
  local tokens = math.min(args.tokens or DEFAULT_TOKENS, call.output_limit // BYTES_PER_TOKEN)
  local room = math.max(tokens * BYTES_PER_TOKEN - NOTE_BYTES, NOTE_BYTES)
  local focus = in_play(root .. "/", args.focus or {}, call.agent)
  local best, total = best_of(sources, focus, room // MIN_LINE_BYTES)

  local prefix = root == moonlet.paths.workspace and "" or args.path:gsub("/*$", "/", 1)
  local lines, shown = lay_out(sources, best, prefix, room)
  if shown < total or sources.truncated then
    local rest = sources.truncated and "More files were not read: give a path."
      or "Raise tokens, or give a focus."
    lines[#lines + 1] = ("[%d of %d definitions in %d files. %s]"):format(shown, total, #sources.keys, rest)
  end
  return lines[1] and table.concat(lines, "\n") or "No definitions found."
end

return render
