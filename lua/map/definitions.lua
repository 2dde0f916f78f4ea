-- Finding a file's definitions, by how their first lines look.

local MAX_SIGNATURE = 120
local LONGEST_CHARACTER = 4

---For each family of extensions, the ways in which a line may begin. NAME stands for what it defines, and a
---space for any run of blanks. `\w` also takes every byte that is not ASCII, so a name may be in any script.
local LANGUAGES = {
  rs = {
    [[ ?(?:pub(?:\([^)\n]+\))? )?(?:(?:async|const|unsafe|extern|"C") )*(?:fn|struct|enum|union|trait|type|macro_rules!) NAME]],
    [[(?:pub(?:\([^)\n]+\))? )?(?:const|static)(?: mut)? NAME:]],
  },
  ["py pyi"] = {
    [[ ?(?:async )?(?:def|class) NAME]],
    [[([A-Z\x80-\xFF][A-Z0-9_\x80-\xFF]+) ?(?::[^=\n]+)?=]],
  },
  ["js jsx mjs cjs ts tsx mts cts vue svelte"] = {
    [[ ?(?:(?:export|default|declare|abstract|async|const) )*(?:function ?\*|function |class |interface |enum |namespace ) ?NAME]],
    [[(?:export )?(?:declare )?type NAME ?[=<]|export (?:const|let|var) NAME]],
    [[(?:const|let|var) NAME(?::[^=\n]+)? ?= ?(?:async|function|\(|\w+ ?=>)]],
    [[ (?:(?:public|private|protected|static|async|override|get|set) )*NAME(?:<[^>\n]*>)?\([^()\n]*\)(?::[^{\n]+)? ?\{]],
  },
  go = { [[func (?:\([^)\n]*\) ?)?NAME]], [[(?:type|const|var) NAME]] },
  ["java cs dart"] = {
    [[ ?(?:[a-z]+ )*(?:class|interface|enum|record|struct|mixin) NAME ?(?:[{(<:]|extends|implements|\r?$)]],
    [[ ?(?:public|private|protected|internal|static|void) (?:[\w<>,.?\x5B\x5D]+ )*NAME ?\(]],
  },
  ["kt kts scala swift"] = {
    [[ ?(?:[a-z@]+ )*(?:class|interface|object|trait|struct|protocol|enum|typealias|fun|func|def) (?:<[^>\n]*> ?)?(?:\w+\.)?NAME]],
  },
  ["c h cc cpp cxx hh hpp hxx"] = {
    [[(?:typedef )?(?:struct|class|union|enum(?: class)?) NAME ?(?:[{:]|final|\r?$)|#define NAME[(\t\x20] ?\S|\} ?NAME;]],
    [[typedef [^;(\n]*[^\w;(\n]NAME;]],
    [[\w[\w:<>,*&\x20]*[\x20*&](?:\w+::)*NAME ?\(]],
    [[NAME ?\([^;{}]*\)\r?\n\{]],
  },
  rb = { [[ ?(?:def (?:self\.)?|(?:class|module) (?:\w+::)*)NAME]] },
  ["pl pm"] = { [[ ?sub NAME]] },
  php = { [[ ?(?:[a-z]+ )*(?:function|class|interface|trait|enum) &?NAME]] },
  lua = { [[ ?(?:local )?function (?:\w+[.:])*NAME]], [[(?:local )?(?:\w+\.)*NAME ?= ?function]] },
  ["sh bash zsh"] = { [[ ?function NAME]], [[ ?NAME ?\(\)]] },
  ["ex exs"] = { [[ ?def(?:p|module|macro|protocol)? (?:\w+\.)*NAME]] },
  zig = { [[ ?(?:(?:pub|export|inline) )*fn NAME]], [[pub const NAME]] },
}

---What looks like the head of a function, and isn't.
local KEYWORDS =
  { ["if"] = true, ["for"] = true, ["while"] = true, switch = true, catch = true, ["function"] = true }

---@type table<string, string[]>
local forms = {}
for extensions, language in pairs(LANGUAGES) do
  for extension in extensions:gmatch("%S+") do
    forms[extension] = language
  end
end

---@type table<string[], moonlet.Regex>
local compiled = {}

---@param language string[]
---@return moonlet.Regex
local function regex_for(language)
  if not compiled[language] then
    local pattern = table.concat(language, "|"):gsub(" %?", "[[:blank:]]*"):gsub(" ", "[[:blank:]]+")
    pattern = pattern:gsub("NAME", "([\\w$--0-9][\\w$]*)"):gsub("\\w", "[\\w\\x80-\\xFF]")
    compiled[language] = assert(moonlet.regex("(?m-u)^(?:" .. pattern .. ")"))
  end
  return compiled[language]
end

---Each form has a group of its own for the name, and those that took no part in a match are false.
---@param first? integer
---@param last? integer
---@param name? string|false
---@return integer?, integer?, string?
local function with_name(first, last, name, ...)
  if name == false then
    return with_name(first, last, ...)
  end
  return first, last, name
end

local definitions = {}

---@param path string
---@return string[]? forms
local function language_of(path)
  return forms[path:lower():match("%.(%w+)$")]
end

---@param path string
---@return boolean
function definitions.understands(path)
  return language_of(path) ~= nil
end

---@param path string
---@param source string
---@return string lines each `NAME LINE: SIGNATURE`, which takes a fraction of the memory that tables would
function definitions.of(path, source)
  if source:find("^\xEF\xBB\xBF") then
    source = source:sub(4)
  end
  local regex = regex_for(assert(language_of(path)))
  local found = {}
  local line, line_start = 1, 1
  local first, last, name = with_name(regex:find(source))
  while first and last do
    while line_start < first do
      line = line + 1
      line_start = source:find("\n", line_start, true) + 1
    end
    if not KEYWORDS[name] then
      local start = source:sub(first, first + MAX_SIGNATURE + LONGEST_CHARACTER):match("^[^\r\n]*")
      local signature = (#start > MAX_SIGNATURE and moonlet.text.clip(start, MAX_SIGNATURE) or start):match(
        "^.*[^%s{:]"
      )
      found[#found + 1] = ("%s %d: %s\n"):format(name, line, signature)
    end
    first, last, name = with_name(regex:find(source, last + 1))
  end
  local text = table.concat(found)
  -- Nothing is cut: this mends bytes that are not UTF-8, each of which may grow to three.
  return moonlet.text.clip(text, 3 * #text)
end

return definitions
