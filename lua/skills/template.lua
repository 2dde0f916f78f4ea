-- The placeholders and the shell commands in the body of a skill or a command file.

local words_of = require("std.words")

---A backslash before a digit or a capital, then `${NAME}`, `${NAME:-x}`, `$ARGUMENTS[N]`, `$N` or `$name`.
local PLACEHOLDER = assert(
  moonlet.regex([[\\?\$(?:\{[A-Z_]+(?::-[^${}]*)?\}|ARGUMENTS\[[0-9]+\]|[0-9]+|[A-Za-z_][A-Za-z0-9_]*)]])
)
---A fence that opens with ```!, or !`command` at the start of a word.
local SHELL =
  assert(moonlet.regex([[(?m)^[ \t]*```![ \t]*\n((?s:.*?))\n[ \t]*```[ \t]*$|(?:^|[ \t])!`([^`]+)`]]))

local template = {}

---@param text string all that follows the command's name
---@param names string[] of the arguments
---@return table<string, string> values by what follows the dollar sign
function template.arguments(text, names)
  local words = words_of(text)
  local arguments = { ARGUMENTS = text }
  for index, word in ipairs(words) do
    arguments[tostring(index - 1)] = word
    arguments[("ARGUMENTS[%d]"):format(index - 1)] = word
  end
  for index, name in ipairs(names) do
    arguments[name] = words[index] or ""
  end
  return arguments
end

---@param path string of the file
---@param agent { id?: string }
---@param pack? skills.Pack
---@return table<string, string> values by what follows the dollar sign
function template.variables(path, agent, pack)
  local variables = {}
  local root = path:match("^(.*)/skills/") or path:match("^(.*)/commands/") or path:match("^(.*)/agents/")
  for _, prefix in ipairs({ "{CLAUDE_", "{MOONLET_" }) do
    variables[prefix .. "SKILL_DIR}"] = path:match("^(.*)/")
    variables[prefix .. "PLUGIN_ROOT}"] = pack and pack.root or root
    variables[prefix .. "PLUGIN_DATA}"] = pack and pack.data
    variables[prefix .. "PROJECT_DIR}"] = moonlet.paths.project
    variables[prefix .. "SESSION_ID}"] = agent.id
  end
  return variables
end

---One pass, so that nothing in an argument is taken for a placeholder.
---@param text string
---@param arguments table<string, string>
---@param variables table<string, string>
---@return string text
---@return boolean took_arguments
function template.fill(text, arguments, variables)
  local parts, position = {}, 1
  local took_arguments = false
  while true do
    local start, stop = PLACEHOLDER:find(text, position)
    if not (start and stop) then
      return table.concat(parts) .. text:sub(position), took_arguments
    end
    local written = text:sub(start, stop)
    local escape, name = written:match("^(\\?)%$(.*)$")
    -- A file that is meant for other agents too writes its folders without braces, or with a default.
    local value = arguments[name] or variables["{" .. (name:match("^{?([%w_]+)") or "") .. "}"]
    local filled = written
    if escape == "" and value then
      filled = value
      took_arguments = took_arguments or arguments[name] ~= nil
    elseif value or name:find("^%d") then
      filled = "$" .. name
    end
    table.insert(parts, text:sub(position, start - 1) .. filled)
    position = stop + 1
  end
end

---Parts the shell commands from the text before anything is filled in, so that only the file can name one.
---@param body string
---@return { text: string, is_shell?: boolean }[]
function template.pieces(body)
  local pieces, position = {}, 1
  while true do
    local start, stop = SHELL:find(body, position)
    if not (start and stop) then
      pieces[#pieces + 1] = { text = body:sub(position) }
      return pieces
    end
    local indent, found = body:sub(start, stop):match("^([ \t]*)(.*)$")
    pieces[#pieces + 1] = { text = body:sub(position, start - 1) .. indent }
    pieces[#pieces + 1] = { text = found:match("^!`(.*)`$") or found:match("\n(.*)\n"), is_shell = true }
    position = stop + 1
  end
end

return template
