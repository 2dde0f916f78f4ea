-- Trust in the scripts that a project's hook names. The hook's own text is trusted with the project's config.

local config = require("hooks.config")
local lists = require("std.lists")

local fs = moonlet.fs

local EXTENSIONS = lists.set("sh bash zsh fish py js mjs cjs ts rb pl php lua awk jq ps1")
local INTERPRETERS = lists.set(". source sh bash dash zsh fish python node deno bun ruby perl php lua")
local EXECUTABLE = tonumber("111", 8)

local trust = {}

---@param command string
---@return string[] words without their quotes, and without the targets of output redirections
local function words_of(command)
  local paths, words = moonlet.paths, {}
  local folders = {
    CLAUDE_PROJECT_DIR = paths.project,
    MOONLET_PROJECT_DIR = paths.project,
    PWD = paths.workspace,
    HOME = paths.home,
  }
  local token = assert(moonlet.regex([[(?:>[>|&]?\s*)?(?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|<>()`])+]]))
  for _, written in ipairs(token:all(command)) do
    if not written:find("^>") then
      local word = written:gsub("%${?([%u_]+)[^}/\"'%s]*}?", folders):gsub("\\(.)", "%1"):gsub("[\"']", "")
      words[#words + 1] = word
      -- It may be a command itself, as after `sh -c`.
      local inner = written:match("^([\"'])(.*%s.*)%1$") and words_of(written:sub(2, -2)) or {}
      lists.extend(words, inner)
    end
  end
  return words
end

---A log that the hook writes to is named too, and must not make its trust lapse.
---@param path string
---@param is_interpreted? boolean
---@return boolean
local function is_script(path, is_interpreted)
  local stat = fs.stat(path)
  return stat ~= nil
    and stat.kind == "file"
    and (
      is_interpreted
      or stat.mode & EXECUTABLE ~= 0
      or EXTENSIONS[path:match("%.(%w+)$")]
      or fs.read(path, { limit = 2 }) == "#!"
    )
end

---@param hook hooks.Hook
---@return string[] names
---@return string fingerprint
local function scripts_of(hook)
  local words = hook.args and { hook.command, table.unpack(hook.args) } or {}
  lists.extend(words, words_of(config.line(hook)))
  local folders, previous = { moonlet.paths.workspace, moonlet.paths.project }, ""
  local seen, names, lines = {}, {}, {}
  for _, word in ipairs(words) do
    local program = (previous:match("^.*/(.*)") or previous):gsub("(%a)[%d.]+$", "%1")
    for _, folder in ipairs({ table.unpack(folders) }) do
      local path = fs.resolve(word:find("^[/~]") and word or folder .. "/" .. word)
      if previous == "cd" then
        folders[#folders + 1] = path
      elseif not seen[path] and is_script(path, INTERPRETERS[program]) then
        local stat = assert(fs.stat(path))
        local content = fs.read(path) or ("%d %f"):format(stat.size, stat.changed)
        seen[path], names[#names + 1], lines[#lines + 1] = true, word, moonlet.hash(content) .. " " .. word
      end
    end
    previous = word:find("^%-") and previous or word
  end
  return names, table.concat(lines, "\n")
end

---What the user has been asked about, so that a "no" is not asked again.
---@type table<string, true>
local asked = {}

---The first call also fixes what --trust covers.
---@param hook hooks.Hook
---@param may_ask boolean
---@return true?, string?
function trust.check(hook, may_ask)
  if not hook.is_projects then
    return true
  end
  local names, fingerprint = scripts_of(hook)
  local scripts = table.concat(names, ", ")
  local claim = { name = "hook " .. config.line(hook), content = fingerprint }
  if may_ask and not asked[claim.name .. fingerprint] then
    asked[claim.name .. fingerprint] = true
    claim.description = ("a %s hook whose script is new or has changed (%s)"):format(hook.event, scripts)
  end
  if moonlet.trust(claim) then
    return true
  end
  local advice = "review it, then agree when moonlet asks in a terminal, or start again with --trust"
  return nil, ("%s is new or has changed, and is not trusted; %s"):format(scripts, advice)
end

return trust
