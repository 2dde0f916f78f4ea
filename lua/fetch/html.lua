-- HTML as readable text, with Markdown's headings, lists, links and code. One pass, however broken the page.

local lists = require("std.lists")
local unescape = require("fetch.entities")
local url = require("front.url")

local MAX_LINK = 500
---A short relative link can stand for a long address, so all of a page's together are limited too.
local MAX_LINK_BYTES = 2 * 1024 * 1024
local MAX_INDENTS = 8
local TAGS_BETWEEN_PAUSES = 5000
---Long text is worked on in slices, and short texts are joined, so that neither takes many times its size.
local SLICE_BYTES, MAX_PARTS = 64 * 1024, 1000
local LONGEST_ENTITY = 12

---Their content is not markup, so it runs to the first end tag.
local RAW = lists.set("script style title textarea noscript iframe")
local UNREAD = lists.set("nav svg template select")
local PARAGRAPHS = lists.set("p h1 h2 h3 h4 h5 h6 pre table blockquote hr dl figure section article")
local LINES = lists.set("br div li tr dt dd ul ol header footer main aside form summary caption figcaption")

---@param source string
---@param at integer just after the tag's name
---@return table<string, string> attributes
---@return integer after
local function read_attributes(source, at)
  local attributes = {}
  while true do
    local name, after = source:match("^([^%s/>][^%s/>=]*)%s*()", source:match("^[%s/]*()", at))
    if not name then
      return attributes, source:match("^[%s/]*>?()", at)
    end
    local start = source:match("^=%s*()", after)
    local value = ""
    if start then
      local quote = source:match("^[\"']", start)
      local pattern = quote and ("^.([^%s]*).?()"):format(quote) or "^([^%s>]*)()"
      value, after = source:match(pattern, start)
    end
    attributes[name:lower()] = value
    at = after
  end
end

---@class fetch.Page
---@field base? front.Url
---@field blocks string[] what is written
---@field parts string[] what is written after those
---@field part_bytes integer
---@field last? string what was written last
---@field gap string the space or line ends owed before more text
---@field prefix string what begins the next text, such as a bullet
---@field lists (integer|false)[] the count of each open list, if it is numbered
---@field link? string the target of the open link
---@field link_has_text? boolean
---@field link_bytes integer
---@field in_pre? boolean

---Of two gaps with no text between them, the wider stays.
---@param page fetch.Page
---@param gap string
local function separate(page, gap)
  if page.gap == " " or #gap > #page.gap then
    page.gap = gap
  end
end

---@param page fetch.Page
---@param text string
local function append(page, text)
  table.insert(page.parts, text)
  page.last, page.part_bytes = text, page.part_bytes + #text
  if #page.parts >= MAX_PARTS or page.part_bytes >= 4 * SLICE_BYTES then
    table.insert(page.blocks, table.concat(page.parts))
    page.parts, page.part_bytes = {}, 0
  end
end

---@param page fetch.Page
---@param text string
local function write(page, text)
  if page.link and not page.link_has_text then
    page.link_has_text = true
    text = "[" .. text
  end
  append(page, (page.last and page.gap or "") .. page.prefix .. text)
  page.gap, page.prefix = "", ""
end

---@param page fetch.Page
---@param text string
local function add_text(page, text)
  if page.in_pre then
    return write(page, (unescape(text):gsub("\r", "")))
  end
  local before, words, after = text:gsub("%s+", " "):match("^( ?)(.-)( ?)$")
  if page.gap == "" then
    page.gap = before
  end
  if words ~= "" then
    write(page, unescape(words))
    page.gap = after
  end
end

---@param page fetch.Page
---@param source string
---@param first integer
---@param last integer
local function add_slices(page, source, first, last)
  while last - first > SLICE_BYTES do
    local near_end = first + SLICE_BYTES - LONGEST_ENTITY
    local cut = near_end + (source:sub(near_end + 1, first + SLICE_BYTES):find("&") or LONGEST_ENTITY)
    add_text(page, source:sub(first, cut - 1))
    first = cut
  end
  add_text(page, source:sub(first, last))
end

---@param page fetch.Page
---@param href? string that of the link which begins here
local function switch_link(page, href)
  if page.link_has_text then
    append(page, "](" .. page.link .. ")")
    page.link_bytes = page.link_bytes + #page.link
  end
  page.link, page.link_has_text = nil, nil
  if not (href and page.base) or page.in_pre or page.link_bytes >= MAX_LINK_BYTES then
    return
  end
  local target = href:find("^[^#]") and url.follow(page.base, unescape(href))
  if target and #target.text <= MAX_LINK then
    page.link = target.text
  end
end

---Line ends, and the fences around preformatted text.
---@param page fetch.Page
---@param name string
---@param opens boolean false for an end tag
local function break_at(page, name, opens)
  if name == "pre" and opens and not page.in_pre then
    page.in_pre = true
    separate(page, "\n\n")
    write(page, "```")
    separate(page, "\n")
  elseif name == "pre" and not opens and page.in_pre then
    page.in_pre = false
    separate(page, page.last:sub(-1) == "\n" and "" or "\n")
    write(page, "```")
    separate(page, "\n\n")
  elseif page.in_pre then
    if name == "br" then
      separate(page, "\n")
    end
  elseif PARAGRAPHS[name] and page.prefix == "" then
    separate(page, "\n\n")
  elseif PARAGRAPHS[name] or LINES[name] then
    separate(page, "\n")
  end
end

---@param page fetch.Page
local function begin_item(page)
  local depth = #page.lists
  local bullet = "- "
  if page.lists[depth] then
    page.lists[depth] = page.lists[depth] + 1
    bullet = page.lists[depth] .. ". "
  end
  page.prefix = ("  "):rep(math.min(depth - 1, MAX_INDENTS)) .. bullet
end

---@param page fetch.Page
---@param name string
---@param attributes table<string, string>
local function open_tag(page, name, attributes)
  break_at(page, name, true)
  if name == "a" then
    switch_link(page, attributes.href)
  elseif name == "code" and not page.in_pre then
    write(page, "`")
  elseif name == "ul" or name == "ol" then
    table.insert(page.lists, name == "ol" and 0)
  elseif name:find("^h[1-6]$") then
    page.prefix = ("#"):rep(tonumber(name:sub(2), 10)) .. " "
  elseif name == "li" then
    begin_item(page)
  elseif (name == "td" or name == "th") and not page.gap:find("\n") then
    page.gap = " "
    write(page, "|")
    page.gap = " "
  elseif name == "img" and (attributes.alt or ""):find("%S") then
    add_text(page, " (image: " .. attributes.alt .. ") ")
  end
end

---@param page fetch.Page
---@param name string
local function close_tag(page, name)
  break_at(page, name, false)
  if name == "a" then
    switch_link(page)
  elseif name == "code" and not page.in_pre then
    write(page, "`")
  elseif name == "ul" or name == "ol" then
    table.remove(page.lists)
  elseif name == "li" or name:find("^h[1-6]$") then
    page.prefix = ""
  end
end

---@param source string
---@param open integer where a comment or a declaration begins
---@return integer after
local function skip_comment(source, open)
  local ending = source:find("^<!%-%-", open) and "-->" or ">"
  local _, last = source:find(ending, open, true)
  return (last or #source) + 1
end

---@param source string
---@param name string in lower case
---@param at integer
---@return integer position of the next end tag with that name, in any case
local function find_end_tag(source, name, at)
  local found = source:find("</", at, true)
  while found and source:sub(found + 2, found + 1 + #name):lower() ~= name do
    found = source:find("</", found + 2, true)
  end
  return found or #source + 1
end

---@param page fetch.Page
---@param title? string as it is written
---@return string text
---@return string? title
local function finish(page, title)
  local blocks = lists.extend(page.blocks, { table.concat(page.parts) })
  -- They are joined in pairs, since `table.concat` would hold a long page twice more beside its blocks.
  while blocks[2] do
    collectgarbage()
    for index = 1, #blocks, 2 do
      local pair = blocks[index] .. (blocks[index + 1] or "")
      blocks[index], blocks[index + 1] = nil, nil
      blocks[index // 2 + 1] = pair
    end
  end
  return blocks[1], title and unescape(title:gsub("%s+", " "):match("^ ?(.-) ?$"))
end

---@param source string
---@param base? front.Url without one, links are only their text
---@return string text
---@return string? title
return function(source, base)
  local page = {
    base = base,
    blocks = {},
    parts = {},
    part_bytes = 0,
    gap = "",
    prefix = "",
    lists = {},
    link_bytes = 0,
  }
  local at = 1
  local title
  -- The element whose content is being passed over, and how many of its kind are open.
  local unread, unread_depth = nil, 0
  for count = 1, #source do
    local open = source:find("<[%a/!?]", at) or #source + 1
    if open > at and not unread then
      add_slices(page, source, at, open - 1)
    end
    local slash, name, after = source:match("^<(/?)(%a[^%s/>]*)()", open)
    if open > #source then
      break
    elseif not name then
      at = skip_comment(source, open)
    else
      name = name:lower()
      local attributes
      attributes, at = read_attributes(source, after)
      local is_empty = source:sub(at - 2, at - 1) == "/>"
      local opens = slash == ""
      if RAW[name] and opens and not is_empty then
        local close = find_end_tag(source, name, at)
        if name == "title" and not (title or unread) then
          title = source:sub(at, close - 1)
        end
        at = close
      elseif UNREAD[name] and (unread or name) == name and not is_empty then
        unread_depth = math.max(unread_depth + (opens and 1 or -1), 0)
        unread = unread_depth > 0 and name or nil
      elseif opens and not unread then
        open_tag(page, name, attributes)
      elseif not unread then
        close_tag(page, name)
      end
    end
    if count % TAGS_BETWEEN_PAUSES == 0 then
      moonlet.sleep(0)
    end
  end
  switch_link(page)
  -- A tail call, which lets go of the source.
  return finish(page, title)
end
