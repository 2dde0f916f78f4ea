-- Running the user's lint and test commands, and wording what the checks found.

local own_command = require("own_command")
local syntax = require("checks.syntax")

local EDIT_SECONDS, EDIT_BYTES = 120, 6000
local REQUEST_SECONDS, REQUEST_BYTES = 3600, 20000

local checks = {}

---@param command string
---@param words string
---@return string
local function fill(command, words)
  return (command:gsub("([\"']){files?}%1", "{file}"):gsub("{files?}", (words:gsub("%%", "%%%%"))))
end

---@param call moonlet.Call
---@return string failures to add to its result
function checks.after_edit(call)
  local settings, inside = moonlet.settings, moonlet.paths.workspace .. "/"
  local failures, files, covered = {}, {}, settings.checked_files
  for _, path in ipairs(call.access.writes) do
    local relative = path:sub(1, #inside) == inside and path:sub(#inside + 1)
    local complaint = settings.syntax_check and syntax(path)
    if complaint then
      local heading = "\n\n[The file was saved, but %s has a syntax error:]\n%s"
      failures[#failures + 1] = heading:format(relative or path, complaint)
    end
    local is_covered = relative
      and moonlet.text.glob(covered, covered:find("/") and relative or path:match("[^/]*$"))
    files[#files + 1] = relative and is_covered and "'./" .. relative:gsub("'", [['\'']]) .. "'" or nil
  end
  for _, name in ipairs({ "lint", settings.test_after_edit and "test" or nil }) do
    local command = settings[name .. "_command"]
    -- After one failure the slower checks would only repeat it.
    if command and command ~= "" and files[1] and not failures[1] then
      command = fill(command, table.concat(files, " "))
      local result = own_command(
        command,
        { agent = call.agent, id = call.id, timeout = EDIT_SECONDS, output_limit = EDIT_BYTES }
      )
      local heading = "\n\n[The file was saved, but the %s command failed: %s]\n%s"
      failures[1] = result.is_error and heading:format(name, command, result.text) or nil
    end
  end
  return table.concat(failures)
end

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
  end, { order = -100 })
  pending = handle
end

---@param name "lint"|"test"
---@param text string the user's own shell words
---@param agent moonlet.Agent
---@return moonlet.Result|string
function checks.command(name, text, agent)
  local command = moonlet.settings[name .. "_command"] or ""
  if command == "" then
    local problem =
      'no %s command is set; put {"%s_command": "COMMAND"} in .moonlet/config.json, and trust it'
    return { text = problem:format(name, name), is_error = true, kind = "usage" }
  elseif command:find("{files?}") then
    command = fill(command, text ~= "" and text or ".")
  elseif text ~= "" then
    command = command .. " " .. text
  end
  if pending then
    pending.remove()
  end
  local result = own_command(
    command,
    { agent = agent, id = name, timeout = REQUEST_SECONDS, output_limit = REQUEST_BYTES }
  )
  if not result.is_error then
    return result.text
  end
  attach_to_next_prompt(agent, ("The user ran `%s`, which failed:\n%s"):format(command, result.text))
  return { text = result.text, is_error = true, error = ("`%s` failed"):format(command) }
end

return checks
