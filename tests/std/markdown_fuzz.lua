-- Seeded documents, each rendered whole and in random pieces, with previews in between.

local Markdown = require("front.terminal.markdown")

local DOCUMENTS = 150
-- stylua: ignore
local BITS = {
  "\n", "\n", "\n\n", "\r\n", " ", " ", "  ", "\t", "word", "a longer run of words ", "*", "**", "***", "_", "~~", "`",
  "\n```\n", "\n```lua\n", "\n~~~\n", "\n# ", "\n- ", "\n   12. ", "\n> ", "\n---\n", "\n| a | b |\n|---|--:|\n", "|", "\n|",
  "[label](http://x)", "[", "](", ")", "\\", "\\*", "界", "e\u{301}", "🇩🇪", "\27[2J", "\a", "\u{9b}", '"', "'", "%", "\0",
  ("x"):rep(90), ("界"):rep(70), ("some **bold** text "):rep(15), (" "):rep(210),
}

local function render(pieces, columns)
  local markdown, rows = Markdown.new(function()
    return columns
  end), {}
  for _, piece in ipairs(pieces) do
    for _, row in ipairs(markdown:feed(piece)) do
      rows[#rows + 1] = row
    end
    if math.random(20) == 1 then
      markdown:preview()
    end
  end
  for _, row in ipairs(markdown:finish()) do
    rows[#rows + 1] = row
  end
  return table.concat(rows, "\n")
end

local function split(text, longest)
  local pieces, at = {}, 1
  while at <= #text do
    local after = utf8.offset(text, math.random(longest) + 1, at) or #text + 1
    pieces[#pieces + 1], at = text:sub(at, after - 1), after
  end
  return pieces
end

local function check(seed)
  math.randomseed(seed)
  local bits, columns = {}, math.random(20, 100)
  for index = 1, math.random(60) do
    bits[index] = BITS[math.random(#BITS)]
  end
  local text = table.concat(bits)
  local whole = render({ text }, columns)
  for _, longest in ipairs({ 1, 9, 300 }) do
    assert(render(split(text, longest), columns) == whole, "a split shows")
  end
  local plain = whole:gsub("\27%[[%d;]+m", "")
  assert(
    utf8.len(plain) and not plain:find("[\0-\8\11-\31]") and not plain:find("\u{9b}"),
    "a control got through"
  )
  local has_code = text:find("```") or text:find("~~~")
  for row in whole:gmatch("[^\n]+") do
    assert(has_code or moonlet.term.width(row) <= columns, "a row is too wide")
  end
  if not text:find("|") then
    assert(select(2, plain:gsub("界", "")) == select(2, text:gsub("界", "")), "text was lost")
  end
end

moonlet.command({
  name = "fuzz",
  run = function()
    for seed = 1, DOCUMENTS do
      local passed, why = pcall(check, seed)
      if not passed then
        return nil, ("seed %d: %s"):format(seed, why)
      end
    end
    return DOCUMENTS .. " documents"
  end,
})
