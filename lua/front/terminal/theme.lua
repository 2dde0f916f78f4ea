-- The styles. They use only the terminal's own palette and no backgrounds, so they suit light and dark alike.

local RESET = "\27[0m"
-- stylua: ignore
local STYLES = {
  faint = "2", strong = "1", emphasis = "3", struck = "9", cursor = "7",
  accent = "36", good = "32", bad = "31", warning = "35",
  heading = "1;36", code = "36", link = "4", added = "32", removed = "31",
  keyword = "35", string = "32", number = "36", comment = "2",
}

local theme = {
  RESET = RESET,
  is_on = moonlet.term.capable and (os.getenv("NO_COLOR") or "") == "",
}

---@param styles table the setting "theme"
---@return true?, string?
function theme.check(styles)
  local names = {}
  for name in pairs(STYLES) do
    names[#names + 1] = name
  end
  table.sort(names)
  for name, codes in pairs(styles) do
    if not STYLES[name] then
      return nil, ('there is no style "%s"; the styles are %s'):format(name, table.concat(names, ", "))
    elseif not tostring(codes):find("^[%d;]*$") then
      return nil, ('"%s" must be SGR codes, such as "1;34" for bold blue, or "" for none'):format(name)
    end
  end
  return true
end

---@param style string
---@param text string which may hold styles of its own
---@return string
function theme.paint(style, text)
  local codes = tostring((moonlet.settings.theme or {})[style] or STYLES[style] or "")
  if not theme.is_on or text == "" or not codes:find("^[%d;]+$") then
    return text
  end
  local start = "\27[" .. codes .. "m"
  return start .. text:gsub("\27%[0m", RESET .. start) .. RESET
end

return theme
