-- `@path` in a message, or the path of a picture that was dropped on the terminal: the file goes along with it.

local lists = require("std.lists")

local MAX_MENTIONS, MAX_SIGNS, MAX_PATH_BYTES = 20, 500, 1024
local LOOKAHEAD_BYTES = 80
local PICTURES = lists.set("gif jpeg jpg png webp")
---What a sentence may put right after a path: punctuation, or a language that is written without spaces.
local SENTENCE_GOES_ON = { "^[,;:!?)%]}'\"`*>#]", "^%.+%f[^.%w]", "^[\194\224-\244]" }
---What says "in this folder" after its slash.
local AFTER_FOLDER = {
  "里",
  "裡",
  "下",
  "中",
  "内",
  "的",
  "目录",
  "目錄",
  "文件夹",
  "の",
  "に",
  "を",
  "は",
  "以下",
  "配下",
}
---Full-width and typographic punctuation, and the ideographic space.
local WIDE_PUNCTUATION = { "\239\188[\128-\143\154-\160]", "\227\128[\128-\130\136-\159]", "\226\128" }
---An input method types these for quotes.
local CLOSING_QUOTES = { ["“"] = "”", ["‘"] = "’", ["「"] = "」", ["『"] = "』" }
---What follows a decorator such as @pytest.fixture.
local DECORATED = "^ *\r?\n%s*%l+ [%w_ ]+[(:]"

---@class front.Mention
---@field path string
---@field stat? moonlet.Stat without one, it only looks like a path
---@field first? integer line
---@field last? integer
---@field is_dropped? boolean

local mentions = {}

---What each message has been given, since more than one layer may look for mentions in it.
---@type table<moonlet.Message, table<string, true>>
local attached = setmetatable({}, { __mode = "k" })

---The word at `start`, as a shell would read it: in quotes, or with a backslash before each space.
---@param text string
---@param start integer
---@return string word
---@return string? after what follows the closing quote, if there is one
local function word_at(text, start)
  local rest = text:sub(start, start + MAX_PATH_BYTES)
  local _, quoted, after = rest:match("^([\"'])([^\n]-)%1(%S*)")
  local closing = CLOSING_QUOTES[rest:sub(1, #"“")]
  if closing then
    quoted, after = rest:match("^...([^\n]-)" .. closing .. "(%S*)")
  end
  if quoted then
    return quoted, after
  end
  return (rest:gsub("\\ ", "\0"):match("^%S*"):gsub("%z", " "):gsub("\\([()&'])", "%1"))
end

---@param written string
---@return string
local function path_of(written)
  local in_url = written:match("^file://[^/]*(/.*)")
  return in_url and moonlet.text.from_percent(in_url) or written
end

---@param mention front.Mention
---@param suffix string such as ":2-3" or "#L2"
---@return front.Mention
local function with_lines(mention, suffix)
  local first, rest = suffix:match("^[:#]L?(%d%d?%d?%d?%d?%d?%d?%d?)(.*)")
  local from, to =
    tonumber(first or ""), tonumber((rest or ""):match("^%-L?(%d%d?%d?%d?%d?%d?%d?%d?)") or first or "")
  if from and to and mention.stat and mention.stat.kind == "file" then
    mention.first, mention.last = math.max(math.min(from, to), 1), math.max(from, to, 1)
  end
  return mention
end

---@param text string
---@return string start up to any wide punctuation, or to the next mention
local function first_clause(text)
  for _, pattern in ipairs(WIDE_PUNCTUATION) do
    text = text:sub(1, (text:find(pattern) or 0) - 1)
  end
  return text:match("^(.-[\128-\255])@") or text
end

---The second half of a name that is not ASCII is no sentence.
---@param path string
---@param rest string
---@return boolean
local function name_goes_on(path, rest)
  local clause = first_clause(rest)
  if not clause:find("^[\128-\255]") or path:find("[^/]%.%w+$") then
    return false
  elseif clause:find("^[\128-\255]+%.%w") or clause:find("^[\128-\255]+/") then
    return true
  end
  for _, word in ipairs(AFTER_FOLDER) do
    if clause:sub(1, #word) == word then
      return false
    end
  end
  return path:find("/$") ~= nil
end

---@param path string
---@param rest string what follows it within the word
---@return boolean
local function may_end_there(path, rest)
  if path == "." then
    -- Not the start of a hidden file's name, or of a JSONPath.
    return first_clause(rest):find("^[,;:!?]?$") ~= nil
  elseif name_goes_on(path, rest) then
    return false
  end
  for _, pattern in ipairs(SENTENCE_GOES_ON) do
    if (rest .. " "):find(pattern) then
      return true
    end
  end
  return rest == ""
end

---The longest start of the word that names a file.
---@param word string
---@return front.Mention?
local function locate(word)
  for length = #word, 1, -1 do
    local path, rest = path_of(word:sub(1, length)), word:sub(length + 1, length + LOOKAHEAD_BYTES)
    local stat = may_end_there(path, rest) and moonlet.fs.stat(path)
    if stat then
      return with_lines({ path = path, stat = stat }, rest)
    end
  end
end

---A name such as @alice, or a decorator such as @app.route("/"), is only a word.
---@param word string which names no file
---@param after string the text that follows it
---@return front.Mention?
local function missing_file(word, after)
  word = first_clause(word)
  local name, rest = word:match("^([^,;:!?()#]*%.%a%w*)(.*)")
  -- With a letter such as é after it, this is only the start of a name, and may well exist.
  if name and not rest:find("^[(_/\195-\223]") then
    return not after:find(DECORATED) and { path = name } or nil
  end
  name = word:match("^[%w_.~\128-\255-]*/[%w_./\128-\255-]*[^%p]")
  return name and { path = name }
end

---@param text string
---@return front.Mention[]
local function mentioned(text)
  local found, signs = {}, 0
  -- The full-width sign keeps its length, so that positions hold for the text itself.
  for start in (" " .. text:gsub("＠", "@\0\0")):gmatch("[^%w_.+/\\@=-]@%z?%z?()") do
    signs = signs + 1
    local word, after = word_at(text, start - 1)
    if signs > MAX_SIGNS then
      break
    elseif after and word ~= "" then
      table.insert(found, with_lines({ path = path_of(word), stat = moonlet.fs.stat(path_of(word)) }, after))
    else
      local following = start - 1 + #word
      found[#found + 1] = locate(word) or missing_file(word, text:sub(following, following + MAX_PATH_BYTES))
    end
  end
  return found
end

---@param word string
---@return string? path its start, up to the ending of a picture
local function picture_in(word)
  for extension, after in word:gmatch("%.(%a+)()") do
    if PICTURES[extension:lower()] and not word:find("^%.?[%w_/-]", after) then
      return path_of(word:sub(1, after - 1))
    end
  end
end

---A terminal types the whole path of a file that is dropped on it, quoted or escaped as for a shell.
---@param text string
---@return front.Mention[]
local function dropped(text)
  local found, signs = {}, 0
  local alone = #text <= MAX_PATH_BYTES and select(2, text:match("^%s*([\"'])([^/~].*)%1%s*$"))
  for start, opening in (" " .. text):gmatch("[%s(`\128-\255]()([\"']?[/~f]%a?%a?%a?:?)") do
    if opening:find("^.?file:") or opening:find("[/~]") then
      local word, after = word_at(text, start - 1)
      local path = picture_in(word)
      local stat = path and moonlet.fs.stat(path)
      found[#found + 1] = (stat or path and after) and { path = path, stat = stat, is_dropped = true } or nil
      signs = signs + 1
    end
    if signs > MAX_SIGNS then
      break
    end
  end
  if alone and picture_in(alone) == alone and moonlet.fs.stat(alone) then
    table.insert(found, { path = alone, stat = moonlet.fs.stat(alone), is_dropped = true })
  end
  return found
end

---@param agent moonlet.Agent
---@param mention front.Mention
---@param message moonlet.Message
---@return string? why it is not attached
local function add(agent, mention, message)
  local path, first, last = mention.path, mention.first, mention.last
  -- A script's prompt may only speak of the picture, and must not fail for want of an approval.
  local is_unasked = mention.is_dropped and not moonlet.store.is_conversing
  if is_unasked and not require("permissions.api").may_read(agent, path) then
    return "reading it needs approval; write @ before it to ask for that"
  end
  local tool = mention.stat.kind == "folder" and "list_dir" or "read_file"
  local result = agent:call(tool, { path = path, offset = first, limit = first and last - first + 1 })
  if result.is_error then
    return result.text
  end
  local lines = first and (' lines="%d-%d"'):format(first, last) or ""
  table.insert(message.attachments, ('<file path="%s"%s>\n%s\n</file>'):format(path, lines, result.text))
  lists.extend(message.images, result.images or {})
end

---Adds what `text` mentions to `message`, read through the gate. What can't be added is named.
---@param agent moonlet.Agent
---@param text string
---@param message moonlet.Message
function mentions.attach(agent, text, message)
  message.attachments = message.attachments or {}
  message.images = message.images or {}
  attached[message] = attached[message] or {}
  local seen, count, missing = attached[message], 0, {}
  for _, mention in ipairs(lists.extend(mentioned(text), dropped(text))) do
    local name = (mention.is_dropped and "" or "@") .. mention.path
    local key = ("%s:%s-%s"):format(mention.path, mention.first, mention.last)
    if not (seen[key] or mention.stat) then
      table.insert(missing, name)
    elseif not seen[key] then
      count = count + 1
      if count > MAX_MENTIONS then
        return warn(("only the first %d mentions are attached; %s is not"):format(MAX_MENTIONS, name))
      end
      local why = add(agent, mention, message)
      if why then
        warn(("%s is not attached: %s"):format(name, why))
      end
    end
    seen[key] = true
  end
  if missing[1] then
    local names = table.concat(missing, ", ", 1, math.min(#missing, MAX_MENTIONS))
    warn(("%s %s not attached: there is no such file"):format(names, missing[2] and "are" or "is"))
  end
end

return mentions
