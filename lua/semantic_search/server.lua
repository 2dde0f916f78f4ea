-- Asking a /v1/embeddings server for vectors. Servers don't tell their limits, so what one refuses is sent in halves.

local lists = require("std.lists")
local models = require("models.api")
local vectors = require("semantic_search.vectors")

local MAX_BATCH = 32
---Decoding an answer takes some 100 bytes for each number.
local MAX_BATCH_NUMBERS = 32768
local MAX_DIMENSIONS = 4096
local MAX_ANSWER_BYTES = 4 * 1024 * 1024
local MIN_SPLIT_BYTES = 64
local TIMEOUT, MAX_WAIT = 300, 120
local REFUSALS = { [400] = true, [413] = true, [422] = true }
---llama.cpp and Ollama refuse an input with a 500.
local REFUSING_WORDS = assert(moonlet.regex([[(?i)too large|too long|context (length|size)|\bNaN\b]]))
local ADVICE = "check embedding_model, embedding_url and the key"

---@class semantic_search.Server
---@field name string of the model
---@field place models.Server
---@field url string
---@field batch integer how many texts go in a request
---@field dimensions? integer
---@field refusal? string why a part of a text was left out
---@field report fun(text: string)
local Server = { PROBE = "Every model takes this sentence." }
Server.__index = Server

---@param agent moonlet.Agent
---@param report fun(text: string) is told of each wait
---@return semantic_search.Server
function Server.new(agent, report)
  local settings = moonlet.settings
  ---@type models.Server?, string
  local place, name =
    { base_url = settings.embedding_url, api_key = settings.embedding_key }, settings.embedding_model
  if settings.embedding_key and not settings.embedding_url then
    error({ problem = "embedding_key is only for the server at embedding_url; set both, or neither" })
  elseif not settings.embedding_url then
    place, name = models.server_of(name, agent)
  end
  if not place then
    error({ problem = "embedding_model has no server. Set embedding_url, or mend this: " .. name })
  end
  local base, parameters = place.base_url:match("^(https?://[^/?][^?]-)/*%f[?\0](.*)$")
  if not base then
    error({
      problem = "the embedding server's URL must begin with http:// or https://, as in http://localhost:8080/v1",
    })
  end
  local url = base:gsub("/embeddings$", "") .. "/embeddings" .. parameters
  return setmetatable({ name = name, place = place, url = url, batch = MAX_BATCH, report = report }, Server)
end

---@param problem string
function Server:fail(problem)
  local address = self.url:match("^[^?]*"):gsub("//[^/]*@", "//")
  error({ problem = ("the embedding server at %s %s"):format(address, problem) })
end

---@param body string
---@param count integer of the texts
---@return number[][] units in the order of the texts
function Server:read_vectors(body, count)
  local answer, units = moonlet.json.decode(body), {}
  local data = type(answer) == "table" and type(answer.data) == "table" and answer.data or {}
  for position, item in ipairs(data) do
    local numbers = type(item) == "table" and type(item.embedding) == "table" and item.embedding or {}
    local is_sound = numbers[1] ~= nil
    for _, value in ipairs(numbers) do
      is_sound = is_sound and type(value) == "number"
    end
    if not is_sound then
      break
    elseif #numbers > MAX_DIMENSIONS then
      self:fail(("sent vectors of over %d dimensions; choose another model"):format(MAX_DIMENSIONS))
    elseif #numbers ~= (self.dimensions or #numbers) then
      self:fail("changed the length of its vectors; search again")
    end
    self.dimensions, self.batch = #numbers, math.min(self.batch, MAX_BATCH_NUMBERS // #numbers)
    -- Gemini leaves out an index of 0.
    units[math.type(item.index) and item.index + 1 or position] = vectors.normalize(numbers)
  end
  for index = 1, count do
    if not units[index] or #data ~= count then
      self:fail(
        ("did not send one vector for each text, but: %s; %s"):format(moonlet.text.clip(body, 200), ADVICE)
      )
    end
  end
  return units
end

---@param texts string[]
---@return number[][]? units nil if the server does not take these texts
---@return string? refusal
function Server:request(texts)
  local question = moonlet.json.encode({ model = self.name, input = texts })
  for attempt = 1, math.huge do
    local response <close>, why, kind = models.post(self.place, self.url, question, TIMEOUT)
    local body, asked_wait
    if response then
      body, why = response:read(MAX_ANSWER_BYTES, TIMEOUT)
      kind, asked_wait = "transient", tonumber(response.headers["retry-after"] or "")
    end
    local problem = "can't be reached: " .. tostring(why)
    if response and not why then
      local status = response.status
      body = moonlet.text.decode(body or "") or ""
      if status == 200 then
        return self:read_vectors(body, #texts)
      end
      body = moonlet.text.clip(moonlet.text.masked(body), 400):gsub("%s+", " ")
      problem = ("answered %d: %s"):format(status, body)
      if REFUSALS[status] or status == 500 and REFUSING_WORDS:find(body) then
        return nil, problem
      end
      kind = (status == 408 or status == 429 or status >= 500 and status ~= 501) and "transient" or nil
    end
    local seconds = math.max(asked_wait or math.min(0.25 * 2 ^ attempt, 30), 0)
    -- A server that has never answered is most likely not running.
    local may_pass = kind == "transient" and (response or self.dimensions)
    if not may_pass or attempt > moonlet.settings.retries or seconds > MAX_WAIT then
      self:fail(("%s; %s"):format(problem, response and kind and "try again later" or ADVICE))
    end
    self.report(("The embedding server %s; trying again in %g s"):format(problem, seconds))
    moonlet.sleep(seconds)
  end
end

---A text that is too long gets the mean of its halves. A part that is refused for what it says is left out.
---@param text string which the server has refused
---@param refusal? string
---@return number[] unit
function Server:embed_in_halves(text, refusal)
  if text == Server.PROBE then
    self:fail(("%s; %s"):format(refusal, ADVICE))
  elseif #text < MIN_SPLIT_BYTES then
    -- This fails if the server has come to refuse everything.
    local zeros = self:embed({ Server.PROBE })[1]
    for axis in ipairs(zeros) do
      zeros[axis] = 0.0
    end
    self.refusal = refusal
    return zeros
  end
  local start = moonlet.text.clip(text, #text // 2)
  local first, second = table.unpack((self:embed({ start, text:sub(#start + 1) })))
  for axis, value in ipairs(second) do
    first[axis] = first[axis] + value
  end
  return vectors.normalize(first)
end

---@param texts string[]
---@return number[][] units
---@return boolean? was_taken at the first try
function Server:embed(texts)
  local units, refusal
  if #texts <= self.batch then
    units, refusal = self:request(texts)
  end
  if units then
    return units, true
  elseif #texts == 1 then
    return { self:embed_in_halves(texts[1], refusal) }
  end
  local half = (#texts + 1) // 2
  local first, took_first = self:embed(lists.slice(texts, 1, half))
  local second, took_second = self:embed(lists.slice(texts, half + 1, #texts))
  if took_first and took_second then
    -- No text was at fault, so their number was.
    self.batch = math.min(self.batch, half)
  end
  return lists.extend(first, second)
end

return Server
