-- Learning the secrets in .env and key files, before a tool shows them.

local dotenv = require("secrets.dotenv")
local names = require("secrets.names")

local MAX_FILE_BYTES = 256 * 1024
local MAX_SEARCH_DEPTH = 4
local MAX_FOUND = 100
---A value under a name that says nothing must be this long, and mix letters with digits.
local MIN_UNNAMED_LENGTH = 12
local TEMPLATES = { example = true, sample = true, template = true, dist = true }

local files = {}

---@param text string
local function learn_entries(text)
  for name, value in pairs(dotenv.parse(text)) do
    local looks_random = #value >= MIN_UNNAMED_LENGTH
      and value:find("^[%w_+/=!#%%&*^~-]+$") ~= nil
      and value:find("%d") ~= nil
      and value:find("%a") ~= nil
      and not names.is_public(name)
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
    or name == ".envrc"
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
    learn_entries(text)
    -- An entry that is overridden or commented out is often last month's key.
    for line in text:gmatch("[^\n]+") do
      local equals = line:find("=", 2, true)
      if equals then
        learn_entries(line:sub(line:sub(1, equals):match("^.*#()") or 1))
      end
    end
  end
  -- A key's shape is known by its first line, which `tail` would not show.
  for body in text:gmatch("%-BEGIN [%u%d ]*PRIVATE KEY%-+([%w%s+/=]+)") do
    names.mask_entry("", body, true)
  end
end

---@param access moonlet.Access
function files.learn_named(access)
  -- An edit's diff shows the lines around it, of a file that may never have been read.
  for _, paths in ipairs({ access.reads, access.writes }) do
    for _, path in ipairs(paths) do
      files.learn(path)
    end
  end
  local is_vague = false
  for word in table.concat(access.commands, " "):gmatch("[^%s\"'<>|;&()=`]+") do
    files.learn(word)
    is_vague = is_vague or ("/" .. word):find("[/*]%.env") ~= nil
  end
  -- After a `cd`, or with a wildcard, the word alone does not tell which file is meant.
  local search = { glob = ".env*", ignored = true, depth = MAX_SEARCH_DEPTH, limit = MAX_FOUND }
  for _, path in ipairs(is_vague and moonlet.fs.walk(".", search) or {}) do
    files.learn(path)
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
