-- `moonlet.term`: the screen and the keyboard, for front ends.

local native = require("native")

local term = {
  write = native.screen_write,
  clean = native.screen_clean,
  size = native.screen_size,
  width = native.screen_width,
  clip = native.screen_clip,
}

if native.owns_process then
  for name, is_so in pairs(native.terminals()) do
    term[name] = is_so
  end
end
term.interactive = term.stdin and term.stderr or false

-- Most runs never touch the keyboard.
for _, name in ipairs({ "raw", "key", "readline", "redraw", "interrupt", "suspend" }) do
  term[name] = function(...)
    return require("runtime.keyboard")[name](...)
  end
end

return term
