-- Learning the secrets in .env and key files, before a tool shows them.

local dotenv = require("secrets.dotenv")
local names = require("secrets.names")

local MAX_FILE_BYTES = 256 * 1024
local MAX_SEARCH_DEPTH = 4
local MAX_FOUND = 100
---A value under a name that says nothing must be this long, and mix letters with digits.
local MIN_UNNAMED_LENGTH = 12
local MAX_CODE_LENGTH = 7
local HAS_ENTRIES = { [".envrc"] = true, [".npmrc"] = true, [".pypirc"] = true, credentials = true }
local SEARCHED = "{.env*,*.env,.npmrc,.pypirc,credentials}"
local TEMPLATES = { example = true, sample = true, template = true, dist = true }

local files = {}

---Such as a region or a model's name: words, numbers and short codes, with signs between them.
---@param value string
---@return boolean
local function reads_as_name(value)
  for piece in value:gmatch("%w+") do
    if #piece > MAX_CODE_LENGTH and not (piece:find("^%a+%d?%d?$") or piece:find("^%d+$")) then
      return false
    end
  end
  return value:find("^[%w_/-]+$") ~= nil
    and value:find("[_/-]") ~= nil
    and value:find("%f[%w]%a%l%l+%d?%f[%W]") ~= nil
end

---@param text string
local function learn_entries(text)
  for name, value in pairs(dotenv.parse(text)) do
    local looks_random = #value >= MIN_UNNAMED_LENGTH
      and value:find("^[%w_+/=!#%%&*^~-]+$") ~= nil
      and value:find("%d") ~= nil
      and value:find("%a") ~= nil
      and not (names.is_public(name) or reads_as_name(value))
    if not value:find("^%${?[%u_]+}?$") then
      names.mask_entry(name, value, looks_random)
      -- As it is spelled between double quotes.
      names.mask_entry(name, moonlet.json.encode(value):sub(2, -2), looks_random)
    end
  end
end

---@param path string
---@return "env"|"key"|nil
local function kind_of(path)
  local name = path:match("^.*/(.*)") or path
  local extension = name:match("%.(%w+)$")
  if extension == "pem" or extension == "key" then
    return "key"
  elseif
    extension == "env"
    or HAS_ENTRIES[name]
    or (name:find("^%.env[._-]") and not TEMPLATES[extension])
  then
    return "env"
  end
end

---Does nothing unless the path is that of a .env or key file.
---@param path string
---@param content? string what it holds or held; by default it is read
function files.learn(path, content)
  local kind = kind_of(path)
  local text = kind and (content or moonlet.fs.read(path, { limit = MAX_FILE_BYTES })) or ""
  if kind == "env" then
    -- The file tools show it in the named encoding, and a command shows its bytes.
    local decoded = moonlet.settings.encoding and require("std.encoding").of_file(text)
    if decoded and decoded ~= text then
      files.learn(path, decoded)
    end
    learn_entries(text)
    -- An entry that is overridden or commented out is often last month's key.
    for line in text:gmatch("[^\n]+") do
      local equals = line:find("=", 2, true)
      if equals then
        learn_entries(line:sub(line:sub(1, equals):match("^.*[#:]()") or 1))
      end
    end
  end
  -- A key's shape is known by its first line, which `tail` would not show.
  for body in text:gmatch("%-BEGIN [%u%d ]*PRIVATE KEY%-+([%w%s+/=]+)") do
    names.mask_entry("", body, true)
  end
end

---@param access moonlet.Access
---@param is_vague boolean a command may read files that it does not name
function files.learn_named(access, is_vague)
  -- An edit's diff shows the lines around it, of a file that may never have been read.
  for _, paths in ipairs({ access.reads, access.writes }) do
    for _, path in ipairs(paths) do
      files.learn(path)
    end
  end
  for word in table.concat(access.commands, " "):gmatch("[^%s\"'<>|;&()=`]+") do
    files.learn(word)
    is_vague = is_vague or ("/" .. word):find("[/*]%.env") ~= nil
  end
  -- After a `cd`, or with a wildcard, the word alone does not tell which file is meant.
  local search = { glob = SEARCHED, ignored = true, depth = MAX_SEARCH_DEPTH, limit = MAX_FOUND }
  for _, path in ipairs(is_vague and moonlet.fs.walk(".", search) or {}) do
    files.learn(path)
  end
end

---@param value any
---@param name string the key that it stands under
local function learn_values(value, name)
  if type(value) == "string" and not value:find("${", 1, true) then
    names.mask_entry(name, (value:gsub("^Bearer ", "")))
  end
  for key, inner in pairs(type(value) == "table" and value or {}) do
    local is_stored_secret = key == "value" and "SECRET"
    learn_values(inner, type(key) == "string" and (is_stored_secret or key) or "")
  end
end

---The keys in moonlet's own files, whether or not this run uses them.
---@param path string
function files.learn_stored(path)
  local text = moonlet.text.decode(moonlet.fs.read(path) or "")
  learn_values(moonlet.json.decode(text or "", { lenient = true }), "")
end

---What git prints of a file may be a version that is no longer on disk.
---@param commands string
---@param output string
function files.learn_from_git(commands, output)
  for path in commands:gmatch("%S:([^%s\"';|&]+)") do
    files.learn(path, output)
  end
  for path, start in output:gmatch("diff %-%-git a/[^\n]- b/([^\n]+)()") do
    if kind_of(path) then
      files.learn(path, (output:sub(start, output:find("\ndiff --git ", start, true)):gsub("\n[-+ ]", "\n")))
    end
  end
end

---@param listing string grep's result
function files.learn_listed(listing)
  local last
  for line in listing:gmatch("[^\n]+") do
    -- With context, a path has a line of its own.
    local path = line:match("^(.-):%d+:") or not line:find("^%d+[:-]") and line
    if path and path ~= last then
      files.learn(path)
      last = path
    end
  end
end

return files
