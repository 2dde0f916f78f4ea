-- The signs that moonlet itself draws, in ASCII where the locale says that the terminal has no UTF-8.
-- Only our own literals go through here, never a model's or a file's text.

-- stylua: ignore
local ASCII = {
  ["…"] = "...", ["·"] = "-", ["•"] = "*", ["✓"] = "+", ["✗"] = "x", ["∴"] = "~", ["⋮"] = ":",
  ["│"] = "|", ["─"] = "-", ["›"] = ">", ["↳"] = ">", ["→"] = "->", ["←"] = "<-", ["↑"] = "Up/", ["↓"] = "Down",
  ["◐"] = "|", ["◓"] = "/", ["◑"] = "-", ["◒"] = "\\",
}

local is_ascii = not require("project.api").has_utf8()

local glyphs = {}

---@param text string
---@return string
function glyphs.own(text)
  return is_ascii and text:gsub("[\xC2-\xF4][\x80-\xBF]*", ASCII) or text
end

---`term.clean`, whose pictures of control characters are signs of ours too.
---@param text string
---@return string
function glyphs.clean(text)
  if is_ascii then
    text = text:gsub("\r\n", "\n"):gsub("[\0-\8\11-\31\127]", function(control)
      return "^" .. string.char(control:byte() ~ 64)
    end)
  end
  return moonlet.term.clean(text)
end

return glyphs
