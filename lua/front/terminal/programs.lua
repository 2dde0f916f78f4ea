-- The user's own editor and pager.

local screen = require("front.terminal.screen")

---The shell's exit code for a program that is not there.
local NOT_FOUND = 127

local programs = {}

---@param ... string variables
---@return string? value of the first that is set
local function chosen(...)
  for _, name in ipairs({ ... }) do
    if (os.getenv(name) or "") ~= "" then
      return os.getenv(name)
    end
  end
end

---Hands the terminal to a shell line, in which "$1" is a file that holds the text.
---@param line string
---@param text string
---@param extension string
---@return integer? code
---@return string text as the program left it
local function run_on(line, text, extension)
  local path = ("%s/draft-%s.%s"):format(moonlet.paths.state, moonlet.random(4), extension)
  local _ <close> = moonlet.defer(function()
    os.remove(path)
  end)
  assert(moonlet.fs.write(path, text, { private = true }))
  local process <close> =
    assert(moonlet.process({ argv = { "sh", "-c", line, "sh", path }, terminal = true }))
  local code = process:wait()
  return code, moonlet.fs.read(path) or text
end

---@param text string
---@return string? edited
---@return string? why
function programs.edit(text)
  local editor = chosen("VISUAL", "EDITOR") or "vi"
  local code, edited = run_on(editor .. ' "$1"', text, "md")
  if code ~= 0 then
    return nil, ("%s ended with code %s"):format(editor, code)
  end
  return edited
end

---Without a pager that works, the rows are printed.
---@param rows string[] safe to show
function programs.page(rows)
  -- Not every pager shows colours.
  local text = moonlet.text.masked((table.concat(rows, "\n"):gsub("\27%[[%d;]*m", ""))) .. "\n"
  local line = ('{ %s\n} <"$1"'):format(chosen("PAGER") or "$(command -v less || echo more)")
  local has_run, code = pcall(run_on, line, text, "txt")
  if not has_run or code == NOT_FOUND then
    screen.print(rows, "question")
    warn("no pager could be run, so all is printed above; $PAGER names one")
  end
end

return programs
