-- Finds code by meaning, through any OpenAI-style /embeddings endpoint. The project's text is sent there.
-- Vectors are kept in memory, so this suits a project of a few thousand passages.

local PASSAGE_LINES = 40
local MAX_PASSAGES = 4000
local BATCH = 64
local RESULTS = 5

local url =
  moonlet.setting { name = "embeddings_url", description = "Such as http://127.0.0.1:11434/v1/embeddings" }
local model =
  moonlet.setting { name = "embeddings_model", default = "nomic-embed-text", description = "Its model" }
local key =
  moonlet.setting { name = "embeddings_key", secret = true, description = "Its key, if it needs one" }

---By text, so a passage is sent again only once it has changed.
---@type table<string, number[]>
local vectors = {}

---@param passages { text: string }[]
local function embed(passages)
  local texts = {}
  for index, passage in ipairs(passages) do
    if not vectors[passage.text] then
      table.insert(texts, passage.text)
    end
    if #texts == BATCH or (texts[1] and index == #passages) then
      local headers = { ["content-type"] = "application/json", authorization = key and "Bearer " .. key }
      local body = moonlet.json.encode { model = model, input = texts }
      local response <close> = assert(moonlet.http { url = url, headers = headers, body = body })
      assert(response.status == 200, "the embeddings endpoint answered " .. response.status)
      for position, item in ipairs(moonlet.json.decode(assert(response:read("all", 120))).data) do
        vectors[texts[(item.index or position - 1) + 1]] = item.embedding
      end
      texts = {}
    end
  end
end

---@param path string
---@return string[] lines none for a binary file, or for a link, which may lead to what the rules hide
local function lines_of(path)
  local is_link = moonlet.fs.resolve(path) ~= moonlet.paths.workspace .. "/" .. path
  local source = not is_link and moonlet.fs.read(path, { limit = 200000 })
  local lines = {}
  if source and utf8.len(source) and not source:find("\0") then
    for line in moonlet.text.masked(source):gmatch("[^\n]*") do
      table.insert(lines, line)
    end
  end
  return lines
end

---The cosine, but for the query's length, which is the same for every passage.
---@param vector number[]
---@param query number[]
---@return number
local function closeness(vector, query)
  local product, squares = 0, 1e-12
  for axis, value in ipairs(vector) do
    product = product + value * query[axis]
    squares = squares + value * value
  end
  return product / math.sqrt(squares)
end

---@param hidden? string[] what the rules keep from the agent
---@return { place: string, text: string, score?: number }[]
local function read_passages(hidden)
  local passages = {}
  for _, path in ipairs(assert(moonlet.fs.walk(".", { hidden = hidden }))) do
    local lines = lines_of(path)
    for first = 1, #lines, PASSAGE_LINES do
      local last = math.min(first + PASSAGE_LINES - 1, #lines)
      local text = moonlet.text.clip(table.concat(lines, "\n", first, last), 4000)
      if text:find("%S") then
        table.insert(passages, { place = path .. ":" .. first, text = text })
      end
    end
    assert(#passages <= MAX_PASSAGES, "the project has too many passages; raise MAX_PASSAGES")
  end
  return passages
end

moonlet.tool {
  name = "semantic_search",
  description = "Find the passages of the project that are closest in meaning to a query.",
  params = { query = "string" },
  readonly = true,
  access = function()
    return { reads = "." }
  end,
  run = function(args, call)
    if not url then
      return nil, "the setting embeddings_url is not set"
    end
    local passages = read_passages(call.hidden)
    embed(passages)
    embed { { text = args.query } }
    for _, passage in ipairs(passages) do
      passage.score = closeness(vectors[passage.text], vectors[args.query])
    end
    table.sort(passages, function(a, b)
      return a.score > b.score
    end)
    local found = {}
    for rank = 1, math.min(RESULTS, #passages) do
      found[rank] = passages[rank].place .. "\n" .. passages[rank].text
    end
    return table.concat(found, "\n\n")
  end,
}
