-- The message that a small model gets: the task, its files, the check's failure, and the form of the answer.

local Code = require("small_models.code")
local files = require("small_models.files")
local lists = require("std.lists")
local trim_failure = require("small_models.failure")

local HEADING = "\n\nThe files:\n\n"

---@alias small_models.Manner
---| "think" # look for the cause first, which takes some five times as long
---| "rewrite" # write the code anew: asked to correct it, a small model often copies it

local message = {}

---/retry submits a message again, with all that was added to it.
---@param text string
---@return string prompt
function message.prompt_of(text)
  local start = text:find(HEADING, 1, true)
  return start and text:sub(1, start - 1) or text
end

---@param file small_models.File
---@return string
local function render(file)
  if not file.exists then
    return file.path .. " does not exist yet."
  end
  local text, fence = files.shown_text(file), "```"
  while text:find(fence, 1, true) do
    fence = fence .. "`"
  end
  local note = (file.is_test and " (a test; do not change it)" or "")
    .. (file.excerpt and " (parts of it)" or "")
  return ("%s%s\n%s%s\n%s\n%s"):format(file.path, note, fence, file.path:match("%.(%w+)$") or "", text, fence)
end

---@param task small_models.Task
---@param shown small_models.File[]
---@param ... string further paragraphs
---@return string
function message.with_files(task, shown, ...)
  local parts = {}
  for _, file in ipairs(shown) do
    -- An @mention has attached it already.
    if not task.prompt:find(('<file path="%s">'):format(file.path), 1, true) or task.is_retry then
      table.insert(parts, render(file))
    end
  end
  if task.failure then
    table.insert(parts, ("`%s` fails:\n```\n%s\n```"):format(task.command, trim_failure(task.failure, shown)))
  end
  lists.extend(parts, { ... })
  return task.prompt .. (parts[1] and (shown[1] and HEADING or "\n\n") .. table.concat(parts, "\n\n") or "")
end

---How to answer, in the fewest words: a small model follows one short order best.
---@param shown small_models.File[]
---@param manner? small_models.Manner
---@return string
function message.form(shown, manner)
  local editable, asked_for = files.editable(shown), files.asked_for(shown)
  local has_functions = lists.find(editable, function(file)
    return Code.read(file.path, file.lines).spans[1]
  end)
  local is_new = lists.find(editable, function(file)
    return not file.exists
  end)
  local unit = has_functions and not is_new and "function" or "file"
  local code = asked_for[2] and ("each file's name and then its corrected %s in a code block"):format(unit)
    or editable[2] and unit == "file" and "the file's name and then the whole file in one code block"
    or ("the %s %s, in one code block"):format(unit == "file" and "whole" or "corrected", unit)
  if manner == "think" then
    return ("First say in one sentence which line is wrong, and why. Then write %s."):format(code)
  elseif manner == "rewrite" then
    local order =
      "Write the faulty %s again from scratch, in another way. Reply with only %s. No explanation."
    return order:format(unit, (asked_for[2] or editable[2] and unit == "file") and code or "one code block")
  end
  return ("Reply with only %s. No explanation."):format(code)
end

return message
