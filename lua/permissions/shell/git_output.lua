-- Which files' content a git command may print. In doubt, the answer is more.

local files = require("permissions.shell.files")
local git = require("permissions.shell.git")
local lists = require("std.lists")

---These show a file's content unless told otherwise.
local SHOWING =
  lists.set("annotate archive blame cat-file diff fast-export format-patch grep range-diff show unpack-file")
---These show it if told to.
local MAY_SHOW = lists.set("diff-files diff-index diff-tree log reflog stash whatchanged")
local SUMMARIES =
  lists.set("-s --name-only --name-status --no-patch --numstat --quiet --raw --shortstat --stat --summary")
---Options that are known to bring no content to light.
local DISCREET = lists.set([[
  -a -b -i -m -n -q -r -u -w -z -M --abbrev --abbrev-commit --after --all --author --before --branches --cached --color
  --date --decorate --diff-filter --exit-code --first-parent --follow --format --graph --grep --include-untracked
  --left-right --max-count --merges --message --no-color --no-commit-id --no-decorate --no-renames --no-walk --no-merges --oneline --pretty --remotes --reverse
  --since --skip --staged --tags --topo-order --until
]])
local FLAGS = lists.set("--cached --color --no-color --oneline --patch --staged --stat --word-diff")

local output = {}

---@param command shell.GitCommand
---@param is_vague? boolean some of its words are not known
---@return boolean
function output.has_content(command, is_vague)
  local action = command.action
  if action == "status" or action == "commit" then
    return is_vague and action == "status" or git.has_option(command, "^%-%a*v", "^%-%-v")
  end
  local asks_for_patch = action ~= "stash" and git.has_option(command, "^%-u$")
  local is_discreet = not (is_vague or asks_for_patch or git.other_options(command, DISCREET, SUMMARIES)[1])
  if action == "diff" or action == "show" then
    return not (is_discreet and git.has_one_of(command, SUMMARIES))
  end
  return SHOWING[action] or MAY_SHOW[action] and not is_discreet or false
end

---Whether it shows files only as diffs or matches, and so leaves out those that count as binary.
---@param command shell.GitCommand
---@return boolean
function output.minds_attributes(command)
  return command.action ~= "cat-file" and not git.has_option(command, "^%-%a*a", "^%-%-te", "^%-%-bi", "^%-L")
end

---Whether it may show more than the paths that it names, as when it follows a file to its old name.
---@param command shell.GitCommand
---@return boolean
local function is_wide(command)
  if command.action == "cat-file" then
    return git.other_options(command, lists.set("-e -p -s -t"))[1] ~= nil
  elseif command.action == "grep" then
    return false
  end
  local follows = command.action == "blame" and "^%-%a*C" or "^%-%a*[CL]"
  return git.has_option(command, follows, "^%-%-fol", "^%-%-ful", "^%-%-find%-c")
end

---Without `--`, git takes the operands from the first that is a file. But an option's value could pass for one.
---@param command shell.GitCommand
---@return string[]
local function bare_paths(command)
  local operands = command.operands
  local letters = command.action == "grep" and "^%-[EFilnw]+$" or "^%-[bpuw]+$"
  local may_take_value = lists.find(command.options, function(option)
    return not (option:find("=") or option:find(letters) or option:find("^%-[nU]?%d+$") or FLAGS[option])
  end)
  if command.action == "blame" then
    return { operands[#operands] }
  end
  for index = command.action == "grep" and 2 or 1, may_take_value and 0 or #operands do
    if moonlet.fs.stat(files.locate(command.folder, operands[index])) then
      return lists.slice(operands, index, #operands)
    end
  end
  return {}
end

---@param pathspec string
---@param root string
---@return string path that holds all that it matches
local function fixed_part(pathspec, root)
  if pathspec:find("^:") then
    return root
  end
  return pathspec:find("[*?[\\]") and (pathspec:match("^[^*?[\\]*/") or ".") or pathspec
end

---@param command shell.GitCommand
---@param root string
---@return string[] within the files and folders that it may show
---@return string[] except
function output.scope(command, root)
  local action, named = command.action, git.named_from_root(command, root)
  -- :/TEXT is a commit, found by its message.
  local names_commit = ("\0" .. table.concat(command.operands, "\0")):find("\0:/")
  local names_only_objects = not (command.paths or names_commit) and named[1] and #named == #command.operands
  if command.has_settings or is_wide(command) then
    return { root }, {}
  elseif action == "cat-file" or names_only_objects and (action == "show" or action == "diff") then
    return named, {}
  end
  local within, except = {}, {}
  for _, path in ipairs(command.paths or bare_paths(command)) do
    local excluded = path:match("^:[!^](.+)") or path:match("^:%(exclude%)(.+)")
    table.insert(
      excluded and except or within,
      files.locate(command.folder, excluded or fixed_part(path, root))
    )
  end
  return lists.extend(within[1] and within or { root }, named), except
end

return output
