-- A unified diff, coloured and numbered.

local glyphs = require("front.glyphs")
local layout = require("front.terminal.layout")
local theme = require("front.terminal.theme")

local STYLES = { ["+"] = "added", ["-"] = "removed" }

---A removed line has its old number, and any other its new one.
---@param diff string
---@return string[]
return function(diff)
  local rows, old, new, old_left, new_left = {}, 0, 0, 0, 0
  for _, line in ipairs(layout.lines(layout.safe(diff))) do
    local sign = line:sub(1, 1)
    local old_start, old_count, new_start, new_count = line:match("^@@ %-(%d+),?(%d*) %+(%d+),?(%d*)")
    if old_start then
      rows[#rows + 1] = old + new > 0 and theme.paint("faint", glyphs.own("    ⋮")) or nil
      old, new = tonumber(old_start) or 0, tonumber(new_start) or 0
      old_left, new_left = tonumber(old_count) or 1, tonumber(new_count) or 1
    elseif old_left + new_left > 0 and (STYLES[sign] or sign == " ") then
      local number = theme.paint("faint", ("%5.0f "):format(sign == "-" and old or new))
      rows[#rows + 1] = number .. theme.paint(STYLES[sign] or "", sign .. " " .. line:sub(2))
      local in_old, in_new = sign ~= "+" and 1 or 0, sign ~= "-" and 1 or 0
      old, old_left, new, new_left = old + in_old, old_left - in_old, new + in_new, new_left - in_new
    elseif sign == "\\" then
      rows[#rows + 1] = theme.paint("faint", "      " .. line)
    else
      rows[#rows + 1], old, new = theme.paint("strong", line), 0, 0
    end
  end
  return rows
end
