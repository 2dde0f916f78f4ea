-- /memory and /init.

local facts = require("memory.facts")
local places = require("memory.places")

local USAGE = "usage: /memory [add [SCOPE] FACT | edit [SCOPE] | forget TEXT | search WORDS]; the scopes are "
  .. table.concat(facts.SCOPES, ", ")
local INIT = [[
Write %s: what a coding agent must know to work in this project.
First read the README, the build files, the CI configuration, any rules for other agents, and a sample of the code.
Cover the exact commands to build, test (all, and one test) and lint; a short map of the folders; and the
conventions and traps that the code does not make plain. Write only what you have seen, in under 60 lines.
If the file exists, improve it, and keep all that is still true.]]

local command = {}

---@param text string
---@return string scope
---@return string rest
local function take_scope(text)
  local word, rest = text:match("^%-?%-?(%a+)%f[%s\0]%s*(.*)$")
  for _, scope in ipairs(facts.SCOPES) do
    if scope == word then
      return scope, rest
    end
  end
  return "project", text
end

---@param agent moonlet.Agent
---@return string
local function show(agent)
  local items = require("memory.files").read(places.all(agent), agent)
  local texts = { "Nothing is remembered yet. /init drafts an AGENTS.md, and /memory add FACT adds to it." }
  for index, item in ipairs(items) do
    texts[index] = item.text
  end
  local unread = require("memory.passed_over")(items)
  if unread[1] then
    local heading = "These are not read. To use one, write @ and its path in an AGENTS.md:\n"
    table.insert(texts, heading .. table.concat(unread, "\n"))
  end
  return table.concat(texts, "\n\n")
end

---@param scope string
---@return string?, string?
local function edit(scope)
  local path = facts.path(scope)
  local env = moonlet.env()
  local editor = (env.VISUAL or ""):match(".*%S") or (env.EDITOR or ""):match(".*%S")
  if not (editor or moonlet.term.interactive) then
    return nil, "there is no terminal and no $EDITOR; the file is " .. path
  end
  moonlet.fs.mkdir(path:match("^(.*)/"), { private = scope ~= "project" })
  local argv = { "sh", "-c", (editor or "vi") .. ' "$1"', "sh", path }
  local process <close>, why = moonlet.process({ argv = argv, terminal = moonlet.term.interactive })
  local code = process and process:wait()
  if code ~= 0 then
    return nil, why or ("%s ended with code %s; the file is %s"):format(editor or "vi", code, path)
  end
  return "Edited " .. path
end

---@param text string
---@param agent moonlet.Agent
---@return any, string?
function command.run(text, agent)
  -- An input method types a wide space, also after the verb and the scope.
  text = text:gsub("^(%a+)\u{3000}", "%1 "):gsub("^(%a+ %a+)\u{3000}", "%1 ")
  local verb, rest = text:match("^(%S*)%s*(.*)$")
  local scope, fact = take_scope(rest)
  if text == "" or text == "show" then
    return show(agent)
  elseif verb == "add" and fact ~= "" then
    return facts.add(scope, fact)
  elseif verb == "edit" and fact == "" then
    return edit(scope)
  elseif verb == "forget" and rest ~= "" then
    return facts.forget(rest)
  elseif verb == "search" and rest ~= "" then
    return require("memory.recall")(rest, agent)
  end
  return { text = USAGE, is_error = true, kind = "usage" }
end

---@param text string
---@return string[]
function command.complete(text)
  local verb = text:match("^(add) ") or text:match("^(edit) ")
  if not verb then
    return { "add", "edit", "forget", "search" }
  end
  local lines = {}
  for index, scope in ipairs(facts.SCOPES) do
    lines[index] = verb .. " " .. scope
  end
  return lines
end

---@param wishes string
---@param agent moonlet.Agent
---@return moonlet.Outcome
function command.init(wishes, agent)
  local prompt = INIT:format(moonlet.paths.project .. "/AGENTS.md")
  if wishes ~= "" then
    prompt = prompt .. "\n\n" .. wishes
  end
  return agent:run(prompt)
end

return command
