-- What a git command does, as far as its arguments tell.

local files = require("permissions.shell.files")
local lists = require("std.lists")

---@class shell.GitCommand
---@field folder string where it runs, after any -C
---@field action string
---@field options string[] up to any `--`
---@field operands string[] likewise
---@field paths? string[] after `--`, if that is there
---@field has_settings? boolean options before the action may change what it does

local QUERIES = lists.set([[
  blame cat-file check-attr check-ignore cherry count-objects describe diff diff-files diff-index diff-tree for-each-ref
  grep log ls-files ls-tree merge-base name-rev rev-list rev-parse shortlog show show-branch show-ref status version
  whatchanged
]])
---These write, run something, or read files that they are not given as paths. A long option may be cut short.
local BARRED = " contents ext-diff filters help no-exclude-standard no-index open-files-in-pager output show-signature"
  .. " textconv "
---With one of these, the operands of `branch` and `tag` only narrow the list.
local NARROWING = lists.set("-l --list --contains --no-contains --merged --no-merged --points-at")
local LISTING =
  lists.set("--all --remotes --verbose --show-current --sort --format --color --no-color --column -n")
local CONFIG_READING = lists.set("-l --list --get --get-all --get-regexp")
local CONFIG_OPTIONS = lists.set("--global --local --system --show-origin --show-scope --name-only --bool -z")
local SUBCOMMANDS = {
  notes = lists.set("list show"),
  reflog = lists.set("show HEAD"),
  remote = lists.set("get-url"),
  stash = lists.set("list show"),
  submodule = lists.set("status"),
  worktree = lists.set("list"),
}
---Without a subcommand these only list.
local LISTS_BY_DEFAULT = lists.set("notes reflog remote submodule")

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
  --left-right --max-count --merges --message --no-color --no-commit-id --no-merges --oneline --pretty --remotes --reverse
  --since --skip --staged --tags --topo-order --until
]])
---With these, more is shown than the paths that were named.
local WIDENING = "^%-%-f[oui]"
---These change the repository, and neither show nor hand on what is in a file.
local BLIND_CHANGES = lists.set([[
  add branch checkout cherry-pick clean commit fetch merge mv pull rebase reset restore revert rm stash switch tag
]])
local NOT_BLIND =
  { "^%-%a*[eipsvx]", "^%-%-pa", "^%-%-int", "^%-%-verb", "^%-%-ed", "^%-%-ex", "^%-%-upl", "^%-%-str" }

local git = {}

---@param arguments string[] after `git`
---@param folder string
---@return shell.GitCommand
function git.parse(arguments, folder)
  local command, at = { folder = folder, options = {}, operands = {} }, 1
  while (arguments[at] or ""):find("^%-") and arguments[at] ~= "--version" do
    local option = arguments[at]
    if option == "-C" and arguments[at + 1] then
      command.folder = files.locate(command.folder, arguments[at + 1])
    elseif option ~= "--no-pager" and option ~= "-P" and option ~= "--no-optional-locks" then
      command.has_settings = true
    end
    at = at + ((option == "-C" or option == "-c" or option:find("^%-%-[gw][%l-]+$")) and 2 or 1)
  end
  command.action = (arguments[at] or ""):gsub("^%-%-", "")
  for index = at + 1, #arguments do
    local word = arguments[index]
    if word == "--" and not command.paths then
      command.paths = {}
    else
      table.insert(command.paths or word:find("^%-") and command.options or command.operands, word)
    end
  end
  return command
end

---@param command shell.GitCommand
---@param test fun(option: string, name: string): any gets it with and without its value
---@return boolean
local function has_option(command, test)
  return lists.find(command.options, function(option)
    return test(option, option:match("^[^=]*"))
  end) ~= nil
end

---@param command shell.GitCommand
---@param names table<string, true?>
---@return boolean
local function has_one_of(command, names)
  return has_option(command, function(_, name)
    return names[name]
  end)
end

---@type table<string, fun(command: shell.GitCommand): any>
local CONDITIONS = {}

function CONDITIONS.branch(command)
  return not has_option(command, function(option, name)
    return not (NARROWING[name] or LISTING[name] or option:find("^%-[alrv]+$") or option:find("^%-n%d+$"))
  end) and (not (command.operands[1] or command.paths) or has_one_of(command, NARROWING))
end
CONDITIONS.tag = CONDITIONS.branch

function CONDITIONS.config(command)
  local first, second = command.operands[1] or "", command.operands[2]
  local reads = has_one_of(command, CONFIG_READING)
    or first == "get"
    or first == "list"
    or first:find("%.") and not second
  return reads
    and not command.paths
    and not has_option(command, function(_, name)
      return not (CONFIG_READING[name] or CONFIG_OPTIONS[name])
    end)
end

function CONDITIONS.clean(command)
  return (command.options[1] == "--dry-run" or (command.options[1] or ""):find("^%-[dfxX]*n[dfxX]*$"))
    and not has_option(command, function(option)
      return not (option == "--dry-run" or option:find("^%-[dfnxX]+$"))
    end)
end

CONDITIONS["symbolic-ref"] = function(command)
  return #command.operands == 1
    and not command.paths
    and not has_option(command, function(option)
      return option ~= "--short" and option ~= "-q"
    end)
end

---Whether it only reads.
---@param command shell.GitCommand
---@return boolean
function git.is_query(command)
  local action, first = command.action, command.operands[1]
  local takes_more_files = action == "grep" or action == "blame" or action == "ls-files"
  local is_barred = has_option(command, function(option, name)
    return BARRED:find(" " .. (name:match("^%-%-(.+)") or "\0"), 1, true) and name ~= "--text"
      or option:find(takes_more_files and "^%-%w*[fOSX]" or "^%-O")
  end)
  if command.has_settings or is_barred then
    return false
  elseif SUBCOMMANDS[action] then
    -- In `git stash -m list`, the word is a message.
    local is_plain = action ~= "stash"
      or not has_option(command, function(option)
        return option:find("^%-%a*m") or option:find("^%-%-me")
      end)
    return is_plain and SUBCOMMANDS[action][first or ""] or not first and LISTS_BY_DEFAULT[action] or false
  end
  return QUERIES[action] or CONDITIONS[action] ~= nil and CONDITIONS[action](command) and true or false
end

---Whether it may show what is in a file.
---@param command shell.GitCommand
---@return boolean
function git.may_show(command)
  local action = command.action
  if action == "status" or action == "commit" then
    return has_option(command, function(option)
      return option:find("^%-%a*v") or option:find("^%-%-v")
    end)
  end
  local is_discreet = not has_option(command, function(option, name)
    local is_patch = option == "-u" and action ~= "stash"
    return is_patch or not (DISCREET[name] or SUMMARIES[name] or option:find("^%-n?%d+$"))
  end)
  if action == "diff" or action == "show" then
    return not (is_discreet and has_one_of(command, SUMMARIES))
  end
  return SHOWING[action] or MAY_SHOW[action] and not is_discreet or false
end

---Whether it changes the repository and does no more.
---@param command shell.GitCommand
---@return boolean
function git.is_blind_change(command)
  return BLIND_CHANGES[command.action]
      and not command.has_settings
      and not has_option(command, function(option)
        return lists.find(NOT_BLIND, function(pattern)
          return option:find(pattern)
        end)
      end)
    or false
end

---Whether it shows files only as diffs or matches, and so leaves out those that count as binary.
---@param command shell.GitCommand
---@return boolean
function git.minds_attributes(command)
  return command.action ~= "cat-file"
    and not has_option(command, function(option)
      return option:find("^%-%a*a") or option:find("^%-%-te") or option:find("^%-%-bi") or option:find("^%-L")
    end)
end

---The files that it names as in HEAD:path or :/path, which start at the repository's root.
---@param command shell.GitCommand
---@param root string
---@return string[] paths
function git.named_from_root(command, root)
  local paths = {}
  for _, word in ipairs(lists.extend({ table.unpack(command.operands) }, command.paths)) do
    local path = word:match("^:%d:(.*)")
      or word:match("^:%([^)]*top[^)]*%)(.*)")
      or not word:find("^:[!^(]") and word:gsub("%b{}", ""):match("^[^:]*:/?(.*)")
    paths[#paths + 1] = path and files.locate(path:find("^%.%.?/") and command.folder or root, path) or nil
  end
  return paths
end

---Where the files are that it may show.
---@param command shell.GitCommand
---@param root string
---@return string[] within
---@return string[] except
function git.scope(command, root)
  local within, except, named = {}, {}, git.named_from_root(command, root)
  local last = command.operands[#command.operands]
  local paths = command.paths or command.action == "blame" and { last } or {}
  local is_wide = has_option(command, function(option)
    return option:find(WIDENING) and not option:find("^%-%-for") and not option:find("^%-%-fir")
      or option:find("^%-%a*[CL]")
        and command.action ~= "grep"
        and not (command.action == "blame" and option:find("^%-L"))
  end) or command.action == "grep" and command.options[#command.options] == "-e" and not command.operands[1]
  if is_wide or command.has_settings then
    return { root }, {}
  elseif command.action == "cat-file" then
    return has_option(command, function(option)
      return not option:find("^%-[epst]$")
    end) and { root } or named,
      {}
  elseif not command.paths and #named == #command.operands and named[1] then
    local shows_objects = command.action == "show" or command.action == "diff"
    return shows_objects and named or { root }, {}
  end
  for _, path in ipairs(paths) do
    local excluded = path:match("^:[!^](.+)") or path:match("^:%(exclude%)(.+)")
    local fixed = path:find("^:") and root
      or (path:match("^([^*?[\\]*/)[^/]*[*?[\\]") or path:find("[*?[\\]") and "." or path)
    table.insert(excluded and except or within, files.locate(command.folder, excluded or fixed))
  end
  return lists.extend(within[1] and within or { root }, named), except
end

return git
