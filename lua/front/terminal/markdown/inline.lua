-- Markdown within a line: code, emphasis and links.

local theme = require("front.terminal.theme")

local SPANS =
  { { "***", "strong" }, { "**", "strong" }, { "~~", "struck" }, { "*", "emphasis" }, { "_", "emphasis" } }

---How far ahead a closing mark is looked for.
local MAX_SPAN_BYTES = 400

local inline = {}

---@param text string
---@param mark string
---@return integer? position of the mark that closes the one that `text` starts with
local function closing(text, mark)
  local at = #mark + 1
  if text:find("^%s", at) or text:sub(at, at) == mark:sub(1, 1) then
    return nil
  end
  local tick, is_in_code = text:find("`", 1, true), false
  while true do
    local found = text:find(mark, at + 1, true)
    if not found then
      return nil
    end
    local before, after = text:sub(found - 1, found - 1), text:sub(found + #mark, found + #mark)
    while tick and tick <= found do
      tick, is_in_code = text:find("`", tick + 1, true), not is_in_code
    end
    local is_doubled = after == mark:sub(1, 1) or (#mark == 1 and before == mark)
    if not (before == " " or is_in_code or is_doubled or (#mark == 1 and after:find("%w"))) then
      return found
    end
    at = found
  end
end

---Renders the first piece of `text`. A mark that nothing in `text` closes is an ordinary character.
---@param text string
---@param previous string the character before it
---@return string styled
---@return integer length in `text`
function inline.first(text, previous)
  local plain = text:match("^[^`*_~\\[]+")
  if plain then
    return plain, #plain
  elseif text:find("^\\[`*_~|#[%]]") then
    return text:sub(2, 2), 2
  end
  local ticks = text:match("^`+")
  if ticks then
    local start, stop = text:find(ticks, #ticks + 1, true)
    local code = start and theme.is_on and theme.paint("code", text:sub(#ticks + 1, start - 1))
    return code or text:sub(1, stop or #ticks), stop or #ticks
  end
  local label, url, after = text:match("^%[([^%]]+)%]%(([^%s)]+)%)()")
  if label and not previous:find("[%w_%]]") then
    local address = label ~= url and theme.paint("faint", " (" .. url .. ")") or ""
    return theme.paint("link", inline.render(label)) .. address, after - 1
  end
  for _, span in ipairs(previous:find("[%w_*/]") and {} or SPANS) do
    local mark, style = span[1], span[2]
    local stop = text:sub(1, #mark) == mark and closing(text, mark)
    if stop then
      return theme.paint(style, inline.render(text:sub(#mark + 1, stop - 1))), stop + #mark - 1
    end
  end
  return text:sub(1, 1), 1
end

---@param text string
---@return string
function inline.render(text)
  local pieces, at = {}, 1
  while at <= #text do
    local piece, length =
      inline.first(text:sub(at, at + MAX_SPAN_BYTES), at > 1 and text:sub(at - 1, at - 1) or "")
    pieces[#pieces + 1], at = piece, at + length
  end
  return table.concat(pieces)
end

return inline
