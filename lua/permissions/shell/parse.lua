-- Finds every simple command that a bash line could run. Syntax that it is not sure of, it refuses.
--
-- How the commands are joined does not matter to a rule, so there is no tree: only a list.

local lists = require("std.lists")
local words = require("permissions.shell.words")

local take, expect, give_up = words.take, words.expect, words.give_up

local MAX_DEPTH = 16
local MAX_COMMANDS = 500

---Keywords after which a command may start.
local LEADING = lists.set("if then elif else fi while until do done { } ! time")
local UNSUPPORTED = lists.set("case esac select function coproc [[ in")
---In `[[`, these do arithmetic, which runs code, or change how the next word is read.
local EVALUATING = lists.set("-eq -ne -lt -le -gt -ge -v -R =~")
---Longest first.
local REDIRECTIONS = { "<<<", "<<%-?", "&>>?", "[<>]&", "<>", ">[>|]?", "<" }

---@class shell.Command
---@field words shell.Word[] none, if it only assigns or redirects
---@field assignments shell.Word[]
---@field reads shell.Word[] the files of its redirections
---@field writes shell.Word[]
---@field is_in_group? boolean a keyword stands before it
---@field is_wrapped? boolean another program adds to its arguments
---@field is_respelt? boolean it is another command of the script again, without git's own options
---@field is_fed? boolean its input may come from a pipe, a file or a here-document

---@class shell.Script: { [integer]: shell.Command }
---@field has_loop? boolean

---@class shell.Parser: shell.Reader
---@field script shell.Script
---@field input { is_shared?: boolean, has_substitution?: boolean } `is_shared`: something is fed to a loop or a group, and so to any command
---@field depth integer
---@field documents { delimiter: shell.Word, strips_tabs: boolean }[] here-documents whose text is still to come

---@param command shell.Command
---@return boolean
local function is_empty(command)
  return not (command.words[1] or command.assignments[1] or command.reads[1] or command.writes[1])
end

---@param parser shell.Parser
---@param text string
---@return shell.Parser
local function nested(parser, text)
  return {
    text = text,
    at = 1,
    documents = {},
    script = parser.script,
    input = parser.input,
    takes_sums = parser.takes_sums,
    is_for_other_shell = parser.is_for_other_shell,
    depth = parser.depth,
    substitute = parser.substitute,
  }
end

---@param parser shell.Parser
local function read_documents(parser)
  for _, document in ipairs(parser.documents) do
    local delimiter, lines = document.delimiter.text, {}
    local expands = not document.delimiter.raw:find("['\"\\]")
    while true do
      local line = expect(take(parser, "^[^\n]*\n") or take(parser, "^[^\n]+"), "an open here-document")
      line = line:match(document.strips_tabs and "^\t*([^\n]*)" or "^[^\n]*")
      if line == delimiter then
        break
      elseif expands and line:find("\\$") or parser.depth > 1 and line:sub(1, #delimiter) == delimiter then
        give_up("a here-document whose end is unclear")
      end
      lines[#lines + 1] = line
    end
    if expands then
      words.interpolated(nested(parser, table.concat(lines, "\n")), { text = "", raw = "" }, "")
    end
  end
  parser.documents = {}
end

---@param parser shell.Parser
---@return string? operator
local function take_redirection(parser)
  local is_process_substitution = parser.text:find("^%d*[<>]%(", parser.at)
  if is_process_substitution then
    return nil
  end
  for _, pattern in ipairs(REDIRECTIONS) do
    local found = take(parser, (pattern:find("^&") and "^" or "^%d?") .. pattern)
    if found then
      return found:match("%D+")
    end
  end
end

---@param parser shell.Parser
---@param command shell.Command
---@param operator string
local function redirect(parser, command, operator)
  if operator:find("^&") then
    words.need_bash(parser, operator)
  end
  command.is_fed = command.is_fed or operator:find("^<") ~= nil
  take(parser, "^[ \t]+")
  local target = not parser.text:find("^#", parser.at) and words.read(parser)
  if not target then
    give_up("a redirection with no target")
  elseif operator == "<<" or operator == "<<-" then
    expect(target.raw:find("^[%w_'\"\\.-]+$"), "an unusual here-document")
    table.insert(parser.documents, { delimiter = target, strips_tabs = operator == "<<-" })
  elseif operator:find("&$") then
    -- Bash expands the target of >& twice.
    local is_descriptor = target.raw:find("^%d+$") or target.raw == "-"
    expect(is_descriptor or target.raw:find("^[%w_./][%w_./-]*$"), "an unusual redirection")
    command.writes[#command.writes + 1] = not is_descriptor and target or nil
  elseif operator ~= "<<<" then
    command.reads[#command.reads + 1] = operator:find("<") and target or nil
    command.writes[#command.writes + 1] = operator:find(">") and target or nil
  end
end

---@param parser shell.Parser
---@param command shell.Command
---@param word shell.Word
local function add_word(parser, command, word)
  if parser.text:find("^[<>]", parser.at) and (word.raw:find("^%d+$") or word.raw:find("^{.*}$")) then
    give_up("an unusual redirection")
  elseif command.words[1] then
    table.insert(command.words, word)
  elseif LEADING[word.raw] and is_empty(command) then
    parser.script.has_loop = parser.script.has_loop or word.raw == "do"
    command.is_in_group = true
  elseif UNSUPPORTED[word.raw] or word.raw:find("^[%a_][%w_]*%[") or word.raw:find("^%-") then
    give_up(('"%s"'):format(word.raw))
  else
    table.insert(word.raw:find("^[%a_][%w_]*%+?=") and command.assignments or command.words, word)
  end
end

---@param parser shell.Parser
---@param command shell.Command
local function finish(parser, command)
  local list = command.words
  if list[1] and list[1].raw == "for" then
    expect(list[3] and list[3].raw == "in", "an unusual loop")
    table.insert(command.assignments, { text = list[2].raw .. "=", raw = list[2].raw .. "=", dynamic = true })
    -- A wildcard in its list reads a folder, as it would for any command.
    local globs = lists.filter(list, function(word)
      return word.glob
    end)
    command.words = globs[1] and { { text = ":", raw = ":" }, table.unpack(globs) } or {}
  end
  if not is_empty(command) then
    table.insert(parser.script, command)
    expect(#parser.script <= MAX_COMMANDS, ("more than %d commands"):format(MAX_COMMANDS))
  end
end

---Reads `[[ ... ]]` as a command of its own: bash lets a keyword follow it with no operator between.
---@param parser shell.Parser
---@param opening shell.Word
local function read_condition(parser, opening)
  words.need_bash(parser, "[[")
  local list = { opening }
  repeat
    take(parser, "^[ \t]+")
    if not (take(parser, "^&&") or take(parser, "^||")) then
      local word = not parser.text:find("^#", parser.at) and words.read(parser)
      expect(word and not EVALUATING[word.raw], 'a complex "[["')
      table.insert(list, word)
    end
  until list[#list].raw == "]]"
  finish(parser, { words = list, assignments = {}, reads = {}, writes = {} })
end

---Reads up to the next operator that ends a command.
---@param parser shell.Parser
---@return shell.Command
local function read_command(parser)
  local command = { words = {}, assignments = {}, reads = {}, writes = {} }
  while true do
    local is_blank = take(parser, "^[ \t]+") or take(parser, "^\\\n") or take(parser, "^#[^\n]*")
    local operator = not is_blank and take_redirection(parser)
    local word = not (is_blank or operator) and words.read(parser)
    if operator then
      redirect(parser, command, operator)
    elseif word and word.raw == "[[" and is_empty(command) then
      read_condition(parser, word)
    elseif word then
      add_word(parser, command, word)
    elseif not is_blank then
      return command
    end
  end
end

---@param parser shell.Parser
---@param is_enclosed boolean whether it ends at ")"
local function read_list(parser, is_enclosed)
  parser.depth = parser.depth + 1
  if
    parser.depth > MAX_DEPTH
    or parser.documents[1]
    or is_enclosed and parser.text:find("^[(\\]", parser.at)
  then
    give_up("arithmetic, or nesting that is hard to follow")
  end
  local is_piped = false
  repeat
    local command = read_command(parser)
    local operator = take(parser, "^||") or take(parser, "^.")
    command.is_fed = command.is_fed or is_piped
    local is_group = command.is_in_group or operator == "(" or (command.words[1] or {}).raw == "for"
    parser.input.is_shared = parser.input.is_shared or command.is_fed and is_group
    is_piped = operator == "|" or is_piped and is_empty(command)
    if operator == "(" and (command.words[1] or command.assignments[1]) then
      give_up("a function or an array")
    end
    finish(parser, command)
    if operator == "(" then
      read_list(parser, true)
      parser.input.is_shared = parser.input.is_shared or parser.text:find("^[^;&|\n]*<", parser.at) ~= nil
    elseif operator == "\n" then
      read_documents(parser)
    elseif is_enclosed and not operator or not is_enclosed and operator == ")" then
      give_up("unbalanced parentheses")
    end
  until operator == nil or operator == ")"
  expect(not parser.documents[1], "an open here-document")
  parser.depth = parser.depth - 1
end

---@param parser shell.Parser
---@param source? string
local function substitute(parser, source)
  parser.input.has_substitution = true
  read_list(source and nested(parser, source) or parser, not source)
end

---@param text string
---@param takes_sums? boolean of variables, whose values could run commands that are not found
---@param is_for_other_shell? boolean than bash, as the text of `sh -c` is
---@return shell.Script? script
---@return string? obstacle what in it could not be read
return function(text, takes_sums, is_for_other_shell)
  local parser =
    { text = text, at = 1, documents = {}, script = {}, input = {}, depth = 0, substitute = substitute }
  parser.takes_sums, parser.is_for_other_shell = takes_sums, is_for_other_shell
  local is_read, problem = pcall(read_list, parser, false)
  if is_read then
    -- As in `>(sh)`, and in `a | b $(sh)`.
    local is_shared = parser.input.is_shared or parser.input.has_substitution and text:find("[|>]") ~= nil
    for _, command in ipairs(parser.script) do
      command.is_fed = command.is_fed or is_shared
    end
    return parser.script
  end
  return nil, type(problem) == "table" and problem.what or error(problem, 0)
end
