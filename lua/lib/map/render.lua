-- The repo map and a file's outline, as text.

local definitions = require("map.definitions")

local DEFAULT_TOKENS = 1500
local BYTES_PER_TOKEN = 4
local NOTE_BYTES = 120
---No definition takes fewer bytes, which bounds how many can fit.
local MIN_LINE_BYTES = 8

---@class map.Definition
---@field file map.File
---@field text string
---@field score number
---@field order integer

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
  local text = definitions.of(path, moonlet.text.masked(source)):gsub("%S+ ([^\n]*\n)", "%1")
  return text ~= "" and text:sub(1, -2) or "No definitions found."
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
    add_path(key:match("^file:(.*)") or "")
  end
  for _, word in ipairs(asked) do
    focus[word] = true
    add_path(moonlet.fs.resolve(word))
  end
  return focus
end

---@param files map.File[]
---@param score fun(file: integer, name: string): number
---@param most integer
---@return map.Definition[] best_first
---@return integer total
local function best_of(files, score, most)
  local best, total, lowest = {}, 0, -1
  local function trim()
    table.sort(best, function(a, b)
      return a.score > b.score or (a.score == b.score and a.order < b.order)
    end)
    best, lowest = table.move(best, 1, most, 1, {}), best[most] and best[most].score or lowest
  end
  for index, file in ipairs(files) do
    for name, text in file.definitions:gmatch("(%S+) ([^\n]*)\n") do
      local value = score(index, name)
      total = total + 1
      best[#best + 1] = value > lowest and { file = file, text = text, score = value, order = total } or nil
    end
    if #best > 4 * most then
      trim()
    end
  end
  trim()
  return best, total
end

---@param args { path?: string, focus?: string[], tokens?: integer }
---@param call moonlet.Call
---@return string?, string?
function render.map(args, call)
  local root = moonlet.fs.resolve(args.path or ".")
  local files, truncated = require("map.index").scan(root, call.hidden)
  if not files then
    return nil, truncated --[[@as string]]
  end
  local tokens = math.min(args.tokens or DEFAULT_TOKENS, call.output_limit // BYTES_PER_TOKEN)
  local room = math.max(tokens * BYTES_PER_TOKEN - NOTE_BYTES, NOTE_BYTES)
  local score = require("map.rank")(files, in_play(root .. "/", args.focus or {}, call.agent))
  local best, total = best_of(files, score, room // MIN_LINE_BYTES)

  local prefix = root == moonlet.paths.workspace and "" or args.path:gsub("/*$", "/", 1)
  local groups, group_of, shown = {}, {}, 0
  for _, definition in ipairs(best) do
    local file = definition.file
    room = room - #definition.text - 3 - (group_of[file] and 0 or #prefix + #file.path + 1)
    if room < 0 then
      break
    elseif not group_of[file] then
      group_of[file] = { path = prefix .. file.path }
      table.insert(groups, group_of[file])
    end
    table.insert(group_of[file], definition)
    shown = shown + 1
  end
  local lines = {}
  for _, group in ipairs(groups) do
    table.sort(group, function(a, b)
      return a.order < b.order
    end)
    lines[#lines + 1] = group.path
    for _, definition in ipairs(group) do
      lines[#lines + 1] = "  " .. definition.text
    end
  end
  if shown < total or truncated then
    local rest = truncated and "More files were not read: give a path." or "Raise tokens, or give a focus."
    lines[#lines + 1] = ("[%d of %d definitions in %d files. %s]"):format(shown, total, #files, rest)
  end
  return lines[1] and table.concat(lines, "\n") or "No definitions found."
end

return render
