-- What other features may ask of the rules, and of the shell's parser. Each answer loads only what it needs.

local api = {}

---Whether a command is allowed, or there is a user to ask about it.
---@param agent moonlet.Agent
---@param command string
---@return boolean
function api.may_run(agent, command)
  return require("permissions.foresee").may_run(agent, command)
end

---Whether a file could be read without a question.
---@param agent moonlet.Agent
---@param path string
---@return boolean
function api.may_read(agent, path)
  return require("permissions.foresee").reading(agent, path) == "allow"
end

---@return string[] globs of what the rules keep from being read
function api.hidden_globs()
  local settings, permissions = moonlet.settings, moonlet.settings.permissions or {}
  if not ((settings.deny or {})[1] or (settings.ask or {})[1] or permissions.deny or permissions.ask) then
    return {}
  end
  local rules = require("permissions.rulebook").current()
  return require("permissions.hidden").globs(rules.ask, rules.deny)
end

---@param call { name: string, args: table, access: moonlet.Access }
---@return string? rule the deny rule that covers the call
function api.denying_rule(call)
  local rules = require("permissions.rulebook").current().deny
  local rule = require("permissions.limits").covering(rules, call --[[@as moonlet.Call]])
  return rule and rule.text
end

---Until the next reload, or until the handle is closed.
---@param effect permissions.Effect
---@param texts string[]
---@param source permissions.Source
---@return moonlet.Handle
function api.add_rules(effect, texts, source)
  return require("permissions.rulebook").add(effect, texts, source)
end

---@param text string
---@param effect permissions.Effect
---@return boolean
function api.is_rule(text, effect)
  return require("permissions.rule").parse(text, effect) ~= nil
end

---Judges as for a deny rule, so that in doubt, and for a text that is no rule, the answer is yes.
---@param text string
---@param call { name: string, args: table, access: moonlet.Access }
---@return boolean
function api.may_cover(text, call)
  local made = require("permissions.rule").parse(text, "deny")
  local sure, doubt = require("permissions.limits").covering({ made }, call --[[@as moonlet.Call]])
  return not made or (sure or doubt) ~= nil
end

---@param command string
---@param may_parse boolean else only the plainest commands are recognised, and the parser is not loaded
---@return boolean
function api.changes_no_file(command, may_parse)
  return require("permissions.shell.harmless")(command, may_parse)
end

---@param line string
---@return string[] commands each as its words, with the program's folder left out
function api.commands_in(line)
  local wrappers, commands = require("permissions.shell.wrappers"), {}
  for _, command in ipairs((require("permissions.shell.uncover")(line))) do
    local words = {}
    for index, word in ipairs(command.words) do
      words[index] = index == 1 and wrappers.program(word) or word.text
    end
    table.insert(commands, table.concat(words, " "))
  end
  return commands
end

---@param line string
---@return string[] paths those that its words say it writes; it may write others
function api.files_written_by(line)
  local script, paths = require("permissions.shell.uncover")(line), {}
  local folders = require("permissions.shell.files").folders(script)
  for _, command in ipairs(script) do
    require("std.lists").extend(paths, (select(2, require("permissions.shell.touched")(command, folders))))
  end
  return paths
end

return api
