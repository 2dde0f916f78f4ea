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

---These change the repository, and neither show nor hand on what is in a file.
local BLIND_CHANGES = lists.set([[
  add branch checkout cherry-pick clean commit fetch gc merge mv pull push rebase reset restore revert rm stash switch tag
]])
---With these options they do more.
local NOT_BLIND = {
  "^%-%l*[ip]",
  "^%-%-pa",
  "^%-%-int",
  "^%-%-ed",
  "^%-%-ex",
  "^%-%-upl",
  "^%-%-rec",
  "^%-%-str",
  "^%-%-repo",
}
---Settings that change only how git's output looks, or who commits.
local LOOKS =
  { "^user%.name=", "^user%.email=", "^color%.", "^core%.quotepath=", "^core%.pager=cat$", "^core%.pager=$" }
---The option whose value may look like anything.
local TAKES_TEXT =
  { commit = "^%-[anqs]*m$", grep = "^%-[EFiIlnvw]*e$", merge = "^%-m$", stash = "^%-m$", tag = "^%-a?m$" }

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
    elseif option == "-c" then
      command.has_settings = command.has_settings
        or not lists.find(LOOKS, function(pattern)
          return (arguments[at + 1] or ""):lower():find(pattern)
        end)
    elseif option ~= "--no-pager" and option ~= "-P" and option ~= "--no-optional-locks" then
      command.has_settings = true
    end
    at = at + ((option == "-C" or option == "-c" or option:find("^%-%-[gw][%l-]+$")) and 2 or 1)
  end
  command.action = (arguments[at] or ""):gsub("^%-%-", "")
  local takes_text, is_text = TAKES_TEXT[command.action], false
  for index = at + 1, #arguments do
    local word = arguments[index]
    if is_text then
      is_text = false
    elseif word == "--" and not command.paths then
      command.paths = {}
    else
      is_text = takes_text ~= nil and not command.paths and word:find(takes_text) ~= nil
      table.insert(command.paths or word:find("^%-") and command.options or command.operands, word)
    end
  end
  return command
end

---@param command shell.GitCommand
---@param ... string patterns
---@return boolean
function git.has_option(command, ...)
  for _, pattern in ipairs({ ... }) do
    for _, option in ipairs(command.options) do
      if option:find(pattern) then
        return true
      end
    end
  end
  return false
end

---@param command shell.GitCommand
---@param ... table<string, true?> sets of options, each without its value
---@return string[] others its options that are in none of them, but for counts such as -5
function git.other_options(command, ...)
  local sets = { ... }
  return lists.filter(command.options, function(option)
    local name = option:match("^[^=]*")
    return not option:find("^%-n?%d+$") and not lists.find(sets, function(set)
      return set[name]
    end)
  end)
end

---@param command shell.GitCommand
---@param names table<string, true?>
---@return boolean
function git.has_one_of(command, names)
  return lists.find(command.options, function(option)
    return names[option:match("^[^=]*")]
  end) ~= nil
end

---For the actions that only read in some of their forms.
---@type table<string, fun(command: shell.GitCommand): any>
local CONDITIONS = {}

function CONDITIONS.branch(command)
  local others = table.concat(git.other_options(command, NARROWING, LISTING))
  local has_names = command.operands[1] or command.paths
  return not others:gsub("%-[alrv]+", ""):find(".") and (not has_names or git.has_one_of(command, NARROWING))
end
CONDITIONS.tag = CONDITIONS.branch

function CONDITIONS.config(command)
  local first, second = command.operands[1] or "", command.operands[2]
  local is_one_key = first:find("%.") and not second
  local reads = git.has_one_of(command, CONFIG_READING) or first == "get" or first == "list" or is_one_key
  return reads and not (command.paths or git.other_options(command, CONFIG_READING, CONFIG_OPTIONS)[1])
end

function CONDITIONS.clean(command)
  local letters = table.concat(command.options):gsub("%-%-dry%-run", "-n")
  return letters:find("n") and letters:find("^[-dfnxX]+$")
end

CONDITIONS["symbolic-ref"] = function(command)
  return #command.operands == 1
    and not (command.paths or git.other_options(command, lists.set("--short -q"))[1])
end

---@param option string
---@return boolean
local function is_barred(option)
  local name = option:match("^%-%-([^=]+)")
  return name ~= nil and name ~= "text" and BARRED:find(" " .. name, 1, true) ~= nil
end

---Whether it only reads.
---@param command shell.GitCommand
---@return boolean
function git.is_query(command)
  local action, first = command.action, command.operands[1]
  local takes_more_files = action == "grep" or action == "blame" or action == "ls-files"
  local does_more = lists.find(command.options, is_barred)
    or git.has_option(command, takes_more_files and "^%-%w*[fOSX]" or "^%-O")
    -- In `git stash -m list`, the word is a message.
    or action == "stash" and git.has_option(command, "^%-%a*m", "^%-%-me")
  if command.has_settings or does_more then
    return false
  elseif SUBCOMMANDS[action] then
    return (first and SUBCOMMANDS[action] or LISTS_BY_DEFAULT)[first or action] == true
  end
  return (QUERIES[action] or CONDITIONS[action] and CONDITIONS[action](command)) and true or false
end

---Whether it changes the repository and does no more.
---@param command shell.GitCommand
---@return boolean
function git.is_blind_change(command)
  local does_more = command.has_settings
    or git.has_option(command, table.unpack(NOT_BLIND))
    or command.action == "rebase" and git.has_option(command, "^%-%l*x")
  local remote = command.action == "push" and command.operands[1]
  -- A push to a folder would leave a copy there.
  local is_folder = remote
    and (
      remote:find("[^%w_-]")
      or lists.find({ "", ".git" }, function(ending)
        return moonlet.fs.stat(command.folder .. "/" .. remote .. ending)
      end)
    )
  return BLIND_CHANGES[command.action] == true and not (does_more or is_folder)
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

return git
