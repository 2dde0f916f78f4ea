-- What was folded to a line, kept so that /output can unfold it.

local MAX_BYTES, MAX_FOLDS = 512 * 1024, 500

---@class ui.Fold
---@field title string
---@field text string
---@field is_diff? boolean

moonlet.store.folds = moonlet.store.folds or { first = 1, last = 0, bytes = 0 }
local kept = moonlet.store.folds

local folds = {}

---@param fold ui.Fold
---@return integer number
function folds.add(fold)
  kept.last, kept.bytes = kept.last + 1, kept.bytes + #fold.title + #fold.text
  kept[kept.last] = fold
  while kept.first < kept.last and (kept.bytes > MAX_BYTES or kept.last - kept.first >= MAX_FOLDS) do
    local oldest = kept[kept.first]
    kept[kept.first], kept.first, kept.bytes = nil, kept.first + 1, kept.bytes - #oldest.title - #oldest.text
  end
  return kept.last
end

---@param text string a number, or nothing for the latest
---@return table|string?, string?
function folds.unfold(text)
  local number = text == "" and kept.last or math.tointeger(tonumber((text:gsub("^#", ""))))
  local fold = kept[number]
  if not number then
    return { text = "usage: /output [N]", is_error = true, kind = "usage" }
  elseif kept.last == 0 then
    return nil, "nothing has been folded yet"
  elseif not fold then
    return nil, ("there is no #%d; #%d to #%d are kept"):format(number, kept.first, kept.last)
  end
  local title = ("#%d %s\n"):format(number, fold.title)
  return { text = title .. fold.text, details = { format = fold.is_diff and "diff" or "verbatim" } }
end

return folds
