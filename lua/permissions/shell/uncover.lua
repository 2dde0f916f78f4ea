-- Every command that a line may come to run, by way of wrappers and shells too. This is for denying,
-- so it errs towards too many.

local lists = require("std.lists")
local parse = require("permissions.shell.parse")
local wrappers = require("permissions.shell.wrappers")

local MAX_DEPTH = 4
---How many of a wrapper's words may be the start of the command that it runs.
local MAX_WRAPPER_WORDS = 32
---Wrappers within wrappers multiply the commands to look at, so their words are counted.
local MAX_WORDS = 20000
local BYTES_PER_WORD = 16

local WRAPPERS = lists.set([[
  builtin busybox caffeinate chroot chrt command doas env exec flock ionice nice nohup parallel
  setsid stdbuf strace su sudo taskset time timeout unshare watch xargs
]])
---These add arguments that are not in sight.
local APPENDING = lists.set("find parallel xargs")
local SHELLS = lists.set("ash bash dash fish ksh sh zsh")
---These take shell source as an argument.
local EVALUATORS = lists.set("alias env eval flock parallel su trap watch")
local FIND_ACTIONS = lists.set("-exec -execdir -ok -okdir")
local GIT_VALUED = lists.set("-C -c --git-dir --work-tree --namespace --config-env")
local KEYWORDS = lists.set("if then else do !")

---What can be made of a line that can't be parsed: each stretch between operators, as a command.
---@param text string
---@return shell.Script
local function rough(text)
  local script = {}
  for stretch in text:gsub("['\"\\]", ""):gmatch("[^;&|(){}`\n]+") do
    local list = {}
    for word in stretch:gmatch("[^%s<>]+") do
      local is_leading = not list[1] and (word:find("=") or KEYWORDS[word])
      list[#list + 1] = not is_leading and { text = word, raw = word, home = word:find("^~/") ~= nil } or nil
    end
    script[#script + 1] = { words = list, assignments = {}, reads = {}, writes = {} }
  end
  return script
end

---The shell source among a command's arguments.
---@param name string
---@param list shell.Word[]
---@return string[] sources
---@return boolean is_opaque whether it also runs source that is not there to see
local function sources_of(name, list)
  local sources, is_dynamic, has_operand = {}, false, false
  -- A shell takes source only after -c.
  local takes_source = not SHELLS[name]
  for index = 2, #list do
    local word = list[index]
    if word.text:find("^[-+]") and not word.text:find("%s") then
      takes_source = takes_source or word.text:find("^%-%a*c") ~= nil
    elseif takes_source and (name ~= "env" or word.text:find("%s") and not word.text:find("^[%w_]+=")) then
      sources[#sources + 1] = name == "alias" and word.text:match("=(.*)")
        or word.text:match("^%-S(.*)")
        or word.text
      is_dynamic = is_dynamic or word.dynamic == true
    elseif name ~= "env" then
      has_operand = has_operand
        or word.text:find("[./]") ~= nil and not (word.dynamic or word.text:find("^/dev/"))
    end
  end
  local reads_input = not (takes_source or has_operand or list[2] and list[2].text == "--version")
  return name == "eval" and { table.concat(sources, " ") } or sources, is_dynamic or reads_input
end

---Where in `list` a command may start. Each wrapper has its own options, so any word may.
---@param list shell.Word[]
---@return integer[]
local function starts_in(list)
  local name, starts = list[1] and wrappers.program(list[1]) or "", { list[1] and 1 }
  local only_looks_up = name == "command" and list[2] and list[2].text:find("^%-[vV]$")
  local is_wrapper = WRAPPERS[name] and not only_looks_up
  local tries = MAX_WRAPPER_WORDS
  for index = 2, #list do
    local word = list[index]
    local is_operand = is_wrapper and tries > 0 and not (word.text:find("^%-") or word.text:find("^[%w_]+="))
    local is_action = (is_wrapper or name == "find") and FIND_ACTIONS[list[index - 1].text]
    if is_operand or is_action then
      starts[#starts + 1] = index
      tries = WRAPPERS[wrappers.program(word)] and MAX_WRAPPER_WORDS or tries - 1
      is_wrapper = is_wrapper or tries == MAX_WRAPPER_WORDS
    end
  end
  return starts
end

---@param word shell.Word
---@return true?
local function is_appending(word)
  return APPENDING[wrappers.program(word)]
end

---`git -C x push` as `git push`.
---@param list shell.Word[]
---@return shell.Word[]
local function without_git_options(list)
  local at = 2
  while list[at] and list[at].text:find("^%-") do
    at = at + (GIT_VALUED[list[at].text] and 2 or 1)
  end
  return at > 2 and table.move(list, at, #list, 2, { list[1] }) or list
end

---@param text string
---@return shell.Script script
---@return string? obstacle why there may be more
---@return boolean is_cut not all of it was looked at
return function(text)
  local found, obstacle, room = {}, nil, MAX_WORDS
  local add_source

  local function add_words(list, outer, depth)
    local name = wrappers.program(list[1])
    local bare = name == "git" and without_git_options(list) or list
    local appender = list ~= outer and lists.find(outer, is_appending)
    for _, words in ipairs({ list, bare ~= list and bare or nil }) do
      local command = { words = words, assignments = {}, reads = {}, writes = {} }
      command.is_wrapped, command.is_respelt = appender and true, words ~= list
      found[#found + 1] = words ~= outer and command or nil
    end
    if SHELLS[name] or EVALUATORS[name] then
      local sources, is_opaque = sources_of(name, list)
      obstacle = obstacle or is_opaque and "a shell whose commands are not in sight" or nil
      for _, inner in ipairs(sources) do
        room = room - 1 - #inner // BYTES_PER_WORD
        add_source(room >= 0 and inner or "", depth + 1, name ~= "bash" and (name ~= "eval" or depth > 0))
      end
    end
  end

  function add_source(source, depth, is_for_other_shell)
    local script, problem = parse(source, false, is_for_other_shell)
    obstacle = obstacle or problem or depth > MAX_DEPTH and "shells within shells" or nil
    for _, command in ipairs(depth <= MAX_DEPTH and (script or rough(source)) or {}) do
      local outer = command.words
      found[#found + 1] = room >= 0 and command or nil
      for _, start in ipairs(starts_in(outer)) do
        room = room - (#outer - start + 1)
        if room < 0 then
          return
        end
        add_words(start == 1 and outer or table.move(outer, start, #outer, 1, {}), outer, depth)
      end
    end
  end

  add_source(text, 0)
  return found, room < 0 and "a line this long" or obstacle, room < 0
end
