-- Running the user's lint and test commands, and wording what the checks found.

local own_command = require("checks.own_command")
local syntax = require("checks.syntax")

local AFTER_EDIT = { seconds = 120, bytes = 6000 }
local ON_REQUEST = { seconds = 3600, bytes = 20000 }

local checks = {}

---The words come quoted, so quotes that the user put around {file} are dropped.
---@param command string
---@param words string
---@return string
local function fill(command, words)
  return (command:gsub("([\"']){files?}%1", "{file}"):gsub("{files?}", (words:gsub("%%", "%%%%"))))
end

---@param path string
---@return string? relative nil outside the workspace
local function in_workspace(path)
  local inside = moonlet.paths.workspace .. "/"
  return path:sub(1, #inside) == inside and path:sub(#inside + 1) or nil
end

---@param paths string[]
---@return string failures
local function syntax_errors(paths)
  local failures = {}
  for _, path in ipairs(paths) do
    local complaint = syntax(path)
    if complaint then
      local heading = "\n\n[The file was saved, but %s has a syntax error:]\n%s"
      table.insert(failures, heading:format(in_workspace(path) or path, complaint))
    end
  end
  return table.concat(failures)
end

---@param paths string[]
---@return string words for a shell: those of the paths that `checked_files` covers
local function checked_files(paths)
  local glob = moonlet.settings.checked_files
  local words = {}
  for _, path in ipairs(paths) do
    local relative = in_workspace(path)
    -- A patch may have deleted it.
    if
      relative
      and moonlet.fs.stat(path)
      and moonlet.text.glob(glob, glob:find("/") and relative or path:match("[^/]*$"))
    then
      table.insert(words, "'./" .. relative:gsub("'", [['\'']]) .. "'")
    end
  end
  return table.concat(words, " ")
end

---@param name "lint"|"test"
---@param call moonlet.Call
---@return string failure
local function command_failure(name, call)
  local command = moonlet.settings[name .. "_command"] or ""
  local files = checked_files(call.access.writes)
  if command == "" or files == "" then
    return ""
  end
  command = fill(command, files)
  local result = own_command(command, {
    agent = call.agent,
    id = call.id,
    timeout = AFTER_EDIT.seconds,
    output_limit = AFTER_EDIT.bytes,
  })
  require("receipt.api").note_check(call.agent, command, result, name == "test")
  if not result.is_error then
    return ""
  end
  return ("\n\n[The file was saved, but the %s command failed: %s]\n%s"):format(name, command, result.text)
end

---Stops at the first failure, which the slower checks would only repeat.
---@param call moonlet.Call
---@return string failure to add to its result; empty if there is none
function checks.after_edit(call)
  local failure = moonlet.settings.syntax_check and syntax_errors(call.access.writes) or ""
  if failure == "" then
    failure = command_failure("lint", call)
  end
  if failure == "" and moonlet.settings.test_after_edit then
    failure = command_failure("test", call)
  end
  return failure
end

---The layer that holds the last failure of /lint or /test, which a new try makes stale.
---@type moonlet.Handle?
local pending

---Has the agent's next prompt carry the text, so that "fix it" is enough.
---@param agent moonlet.Agent
---@param text string
local function attach_to_next_prompt(agent, text)
  local handle
  handle = moonlet.on("input", function(event, proceed)
    if event.agent == agent then
      handle.remove()
      table.insert(event.attachments, text)
    end
    return proceed(event)
  end, { order = "base" })
  pending = handle
end

---@param name "lint"|"test"
---@param text string the user's own shell words
---@param agent moonlet.Agent
---@return moonlet.Result|string
function checks.command(name, text, agent)
  local is_set = (moonlet.settings[name .. "_command"] or "") ~= ""
  local command = is_set and moonlet.settings[name .. "_command"]
    or require("project.api").commands()[name][1]
  if not command then
    local problem = 'no %s command is set, and no manifest here shows one; put {"%s_command": "COMMAND"} '
      .. "in .moonlet/config.json, and trust it"
    return { text = problem:format(name, name), is_error = true, kind = "usage" }
  elseif command:find("{files?}") then
    command = fill(command, text ~= "" and text or ".")
  elseif text ~= "" then
    command = command .. (command:find("^npm ") and not is_set and " -- " or " ") .. text
  end
  if pending then
    pending.remove()
  end
  -- A manifest is the project's word, not the user's, so its command needs permission like any other.
  local options = { agent = agent, id = name, timeout = ON_REQUEST.seconds, output_limit = ON_REQUEST.bytes }
  local result = is_set and own_command(command, options)
    or agent:call("bash", { command = command, timeout = ON_REQUEST.seconds })
  if not result.is_error then
    return result.text
  elseif not (is_set or result.details) then
    return {
      text = result.text,
      is_error = true,
      status = result.text:find("needs approval") and "refused" or nil,
    }
  end
  attach_to_next_prompt(agent, ("The user ran `%s`, which failed:\n%s"):format(command, result.text))
  return { text = result.text, is_error = true, error = ("`%s` failed"):format(command) }
end

return checks
