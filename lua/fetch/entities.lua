-- Decoding HTML's character references: all by number, and by name those of Latin-1 and the usual punctuation.

local encoding = require("std.encoding")

local NAMED = {
  amp = "&",
  apos = "'",
  bull = "•",
  euro = "€",
  ge = "≥",
  gt = ">",
  hellip = "…",
  larr = "←",
  ldquo = "“",
  le = "≤",
  lsquo = "‘",
  lt = "<",
  mdash = "—",
  minus = "−",
  nbsp = " ",
  ndash = "–",
  ne = "≠",
  quot = '"',
  rarr = "→",
  rdquo = "”",
  rsquo = "’",
  shy = "",
  trade = "™",
}

---In the order of their codes, from 0xA1.
local LATIN_1 = [[
iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg plusmn sup2 sup3 acute
micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde Auml Aring
AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml
times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil
egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash
ugrave uacute ucirc uuml yacute thorn yuml]]

local next_code = 0xA1
for name in LATIN_1:gmatch("%S+") do
  NAMED[name] = NAMED[name] or utf8.char(next_code)
  next_code = next_code + 1
end

---@param name string what is between & and ;
---@return string? character nil leaves the reference as it is
local function character_for(name)
  -- A longer number is no character, and might overflow.
  if #name >= 10 then
    return nil
  end
  local decimal = name:match("^#(%d+)$")
  local hex = name:match("^#[xX](%x+)$")
  if decimal then
    return encoding.character(tonumber(decimal, 10))
  elseif hex then
    return encoding.character(tonumber(hex, 16))
  end
  return NAMED[name]
end

---@param text string
---@return string
return function(text)
  return (text:gsub("&(#?%w+);", character_for))
end
