-- HTML as readable text, with Markdown's headings, lists, links and code. One pass, however broken the page.

local encoding = require("encoding")
local url = require("web.url")

local MAX_LINK = 500
---A short relative link can stand for a long address, so all of a page's together are limited too.
local MAX_LINK_BYTES = 2 * 1024 * 1024
local TAGS_BETWEEN_PAUSES = 5000

---@param words string
---@return table<string, true>
local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

---Their content is not markup, so it runs to the first end tag.
local RAW = set_of("script style title textarea noscript iframe")
local UNREAD = set_of("nav svg template select")
local PARAGRAPHS = set_of("p h1 h2 h3 h4 h5 h6 pre table blockquote hr dl figure section article")
local LINES = set_of("br div li tr dt dd ul ol header footer main aside form summary caption figcaption")

local ENTITIES = { amp = "&", lt = "<", gt = ">", quot = '"', apos = "'", nbsp = " ", shy = "" }
for name, character in
  ([[ndash– mdash— lsquo‘ rsquo’ ldquo“ rdquo” hellip… bull• trade™ euro€ larr← rarr→ le≤ ge≥ ne≠ minus−]]):gmatch(
    "(%a+)(%S+)"
  )
do
  ENTITIES[name] = character
end
do
  local code = 0xA1
  for name in
    ([[iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute
    micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring
    AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml
    times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil
    egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash
    ugrave uacute ucirc uuml yacute thorn yuml]]):gmatch("%S+")
  do
    ENTITIES[name], code = ENTITIES[name] or utf8.char(code), code + 1
  end
end

---@param text string
---@return string
local function unescape(text)
  return (
    text:gsub("&(#?%w+);", function(name)
      local code = #name < 10
        and tonumber(name:match("^#(%d+)$") or name:gsub("^#[xX]", "0x"):match("^0x%x+$") or "")
      return code and encoding.character(code --[[@as integer]]) or ENTITIES[name]
    end)
  )
end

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
    local quote = start and source:match("^[\"']", start)
    local value = ""
    if start then
      value, after = source:match(quote and ("^.([^%s]*).?()"):format(quote) or "^([^%s>]*)()", start)
    end
    attributes[name:lower()], at = value, after
  end
end

---@class web.Page
---@field base? web.Url
---@field parts string[]
---@field gap string the space or line ends owed before more text
---@field prefix string what begins the next text, such as a bullet
---@field lists (integer|false)[] the count of each open list, if it is numbered
---@field link? string the target of the open link
---@field link_start? integer
---@field link_bytes integer
---@field in_pre? boolean

---@param page web.Page
---@param gap string
local function separate(page, gap)
  page.gap = (page.gap == " " or #gap > #page.gap) and gap or page.gap
end

---@param page web.Page
---@param text string
local function write(page, text)
  if page.link and not page.link_start then
    page.link_start, text = #page.parts + 1, "[" .. text
  end
  table.insert(page.parts, (page.parts[1] and page.gap or "") .. page.prefix .. text)
  page.gap, page.prefix = "", ""
end

---@param page web.Page
---@param text string
local function add_text(page, text)
  if page.in_pre then
    return write(page, (unescape(text):gsub("\r", "")))
  end
  local before, words, after = text:gsub("%s+", " "):match("^( ?)(.-)( ?)$")
  separate(page, page.gap == "" and before or page.gap)
  if words ~= "" then
    write(page, unescape(words))
    page.gap = after
  end
end

---@param page web.Page
---@param href? string that of the link which begins here
local function switch_link(page, href)
  if page.link_start then
    table.insert(page.parts, "](" .. page.link .. ")")
    page.link_bytes = page.link_bytes + #page.link
  end
  local is_useful = href
    and page.base
    and href:find("^[^#]")
    and not page.in_pre
    and page.link_bytes < MAX_LINK_BYTES
  local target = is_useful and url.follow(page.base, unescape(href --[[@as string]]))
  page.link, page.link_start = target and #target.text <= MAX_LINK and target.text or nil, nil
end

---@param page web.Page
---@param name string
---@param attributes? table<string, string> nil for an end tag
local function add_tag(page, name, attributes)
  if name == "pre" and (attributes ~= nil) ~= (page.in_pre == true) then
    page.in_pre = attributes ~= nil
    separate(page, attributes and "\n\n" or page.parts[#page.parts]:find("\n$") and "" or "\n")
    write(page, "```")
    separate(page, attributes and "\n" or "\n\n")
  elseif page.in_pre then
    separate(page, name == "br" and "\n" or page.gap)
  elseif PARAGRAPHS[name] or LINES[name] then
    separate(page, PARAGRAPHS[name] and page.prefix == "" and "\n\n" or "\n")
  end
  local depth = #page.lists
  if name == "a" then
    switch_link(page, attributes and attributes.href)
  elseif name == "code" and not page.in_pre then
    write(page, "`")
  elseif name == "ul" or name == "ol" then
    page.lists[attributes and depth + 1 or depth] = attributes and name == "ol" and 0
  elseif name:find("^h[1-6]$") then
    page.prefix = attributes and ("#"):rep(name:byte(2) - 48) .. " " or ""
  elseif name == "li" and attributes then
    local number = page.lists[depth] and page.lists[depth] + 1
    page.lists[depth] = number
    page.prefix = ("  "):rep(math.min(depth - 1, 8)) .. (number and number .. ". " or "- ")
  elseif name == "li" then
    page.prefix = ""
  elseif attributes and (name == "td" or name == "th") and not page.gap:find("\n") then
    page.gap = " "
    write(page, "|")
    page.gap = " "
  elseif attributes and name == "img" and (attributes.alt or ""):find("%S") then
    add_text(page, " (image: " .. attributes.alt .. ") ")
  end
end

---@param source string
---@param base? web.Url without one, links are only their text
---@return string text
---@return string? title
return function(source, base)
  local page = { base = base, parts = {}, gap = "", prefix = "", lists = {}, link_bytes = 0 }
  local lower, at, title, unread, unread_depth = source:lower(), 1, nil, nil, 0
  for count = 1, #source do
    local open = source:find("<[%a/!?]", at) or #source + 1
    if open > at and not unread then
      add_text(page, source:sub(at, open - 1))
    end
    local slash, name, after = lower:match("^<(/?)(%a[^%s/>]*)()", open)
    if open > #source then
      break
    elseif not name then
      at = (select(2, source:find(source:find("^<!%-%-", open) and "-->" or ">", open, true)) or #source) + 1
    else
      local attributes
      attributes, at = read_attributes(source, after)
      local is_empty = source:sub(at - 2, at - 1) == "/>"
      if RAW[name] and slash == "" and not is_empty then
        local close = lower:find("</" .. name, at, true) or #source + 1
        title = title or name == "title" and not unread and source:sub(at, close - 1) or nil
        at = close
      elseif UNREAD[name] and (unread or name) == name and not is_empty then
        unread_depth = math.max(unread_depth + (slash == "" and 1 or -1), 0)
        unread = unread_depth > 0 and name or nil
      elseif not unread then
        add_tag(page, name, slash == "" and attributes or nil)
      end
    end
    if count % TAGS_BETWEEN_PAUSES == 0 then
      moonlet.sleep(0)
    end
  end
  switch_link(page)
  return table.concat(page.parts), title and unescape(title:gsub("%s+", " "):match("^ ?(.-) ?$"))
end
