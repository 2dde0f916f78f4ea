-- `moonlet.term`: the screen and the keyboard, for front ends.

local native = require("native")
local tasks = require("runtime.tasks")

local term = {
  write = native.screen_write,
  clean = native.screen_clean,
  size = native.screen_size,
}

---An embedded agent leaves its host's terminal alone.
if native.change_dir then
  term.stdin, term.stdout, term.stderr = native.terminals()
end
term.interactive = term.stdin and term.stderr or false

---@param options { prompt: string, history?: string[] }
---@return string? line
---@return string? why "interrupted", "end" or an error
function term.readline(options)
  return tasks.await(native.read_line(options))
end

return term
