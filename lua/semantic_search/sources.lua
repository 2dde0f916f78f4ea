-- Which files may be searched, and their passages.

local encoding = require("std.encoding")
local lists = require("std.lists")
local places = require("project.api").places
local secrets = require("secrets.api")

local fs, paths = moonlet.fs, moonlet.paths

local MAX_FILES = 30000
local MAX_FILE_BYTES = 256 * 1024
---Most such passages fit the 512 tokens that many models take, also in Chinese.
local MIN_PASSAGE_BYTES, MAX_PASSAGE_BYTES = 600, 1200
local GENERATED = "{*.lock,*-lock.json,*-lock.yaml,go.sum,*.min.js,*.min.css,*.js.map,*.css.map,*.svg}"
local HOLDING_SECRETS =
  { glob = "{.env*,*.env,.npmrc,.pypirc,credentials}", ignored = true, depth = 4, limit = 100 }

---What the paths of the workspace's files begin with.
local BASE = paths.workspace:gsub("/?$", "/", 1)

local sources = {}

---@param folder string absolute
---@param hidden? string[]
---@return string[] paths relative to the workspace
function sources.list(folder, hidden)
  if not (places.is_within(folder, paths.workspace) and (fs.stat(folder) or {}).kind == "folder") then
    error({
      problem = ("%s is not a folder of the workspace; name one, or leave out the path"):format(folder),
    })
  end
  local prefix = folder == paths.workspace and "" or folder:sub(#BASE + 1) .. "/"
  -- A walk that began in an ignored folder would list it.
  local files, is_cut = fs.walk(".", {
    glob = prefix ~= "" and "./" .. prefix:gsub("[][\\*{}]", "?") .. "**" or nil,
    -- A yes to this call is no yes to sending what an ask rule covers.
    hidden = lists.extend(lists.extend({}, hidden), require("permissions.api").hidden_globs()),
    limit = MAX_FILES,
  })
  if not files or is_cut then
    error({
      problem = files and ("there are over %d files; give a folder as the path"):format(MAX_FILES) or is_cut,
    })
  end
  local own = lists.extend({ fs.resolve(paths.config), fs.resolve(paths.state) }, places.own_key_files())
  return lists.filter(files, function(path)
    local whole = BASE .. path
    return path:sub(1, #prefix) == prefix
      and not (places.key_name(whole) or places.holder(whole, own))
      and not moonlet.text.glob(GENERATED, path:match("[^/]*$"))
  end)
end

---A secret can be masked only once it is known.
function sources.learn_secrets()
  for _, path in ipairs(fs.walk(".", HOLDING_SECRETS) or {}) do
    secrets.learn_file(path)
  end
end

---@param path string
---@return string? text nil unless it is a text file within the limit
function sources.read(path)
  local whole = BASE .. path
  -- A link may lead to what the rules hide.
  local stat = fs.resolve(whole) == whole and fs.stat(whole)
  if not (stat and stat.kind == "file" and stat.size <= MAX_FILE_BYTES) then
    return nil
  end
  local bytes, why = fs.read(whole, { limit = MAX_FILE_BYTES })
  if why and why:find("not enough memory", 1, true) then
    error(why, 0)
  end
  local text = bytes and moonlet.text.decode(encoding.of_file(bytes))
  -- A few stray bytes don't make a file binary.
  local is_text = text
    and not text:find("\0", 1, true)
    and (text == bytes or select(2, text:gsub("\u{FFFD}", "")) <= #bytes // 10)
  return is_text and text or nil
end

---@param text string
---@return integer most passages that it can have
function sources.most_passages(text)
  return #text // MIN_PASSAGE_BYTES + 1
end

---@class semantic_search.Passage
---@field text string with its secrets masked
---@field line integer its first

---Passages end at an empty line where they can, so those after an edit soon are the same as before.
---@param path string
---@param text string
---@return semantic_search.Passage[]
function sources.passages(path, text)
  secrets.learn_file(path, text)
  text = moonlet.text.masked(text):gsub("\r\n", "\n")
  local passages, start, line = {}, 1, 1
  while start <= #text do
    local piece = moonlet.text.clip(text:sub(start, start + MAX_PASSAGE_BYTES + 3), MAX_PASSAGE_BYTES)
    if start + #piece <= #text then
      local after = piece:match("\n\n+()", MIN_PASSAGE_BYTES) or piece:match("^.*\n()", MIN_PASSAGE_BYTES)
      piece = piece:sub(1, after and after - 1)
    end
    passages[#passages + 1] = piece:find("%S") and { text = piece, line = line } or nil
    start, line = start + #piece, line + select(2, piece:gsub("\n", ""))
  end
  return passages
end

return sources
