-- What `web_search` does: it asks SearXNG or Brave.

local download = require("fetch.download")
local html = require("fetch.html")
local url = require("front.url")

local BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
local DEFAULT_COUNT, MAX_COUNT = 8, 20
local EXCERPT_BYTES = 400

local search = {}

---@return boolean
local function uses_brave()
  local settings = moonlet.settings
  return settings.search_backend == "brave" or not (settings.search_backend or settings.search_url)
end

---@return front.Url?, string?
function search.endpoint()
  local settings = moonlet.settings
  local is_set_up = settings[uses_brave() and "search_key" or "search_url"]
  if not is_set_up then
    return nil, "no search is set up; the user can set search_url for SearXNG, or BRAVE_API_KEY for Brave"
  end
  local address = (settings.search_url or BRAVE_URL):gsub("/$", "")
  if not address:find("/search$") then
    address = address .. (uses_brave() and "/res/v1/web/search" or "/search")
  end
  return url.parse(address)
end

---@param markup any
---@return string
local function plain(markup)
  return moonlet.text.clip(html(type(markup) == "string" and markup or ""), EXCERPT_BYTES)
end

---@param args { query: string, count?: integer }
---@param call moonlet.Call
---@return string?, string?
function search.run(args, call)
  local endpoint, why = search.endpoint()
  if not endpoint then
    return nil, why
  end
  local count = math.max(math.min(args.count or DEFAULT_COUNT, MAX_COUNT), 1)
  local query = "?q=" .. url.escape(args.query) .. (uses_brave() and "&count=" .. count or "&format=json")
  local key = uses_brave() and moonlet.settings.search_key or nil
  local response, problem =
    download(endpoint.text .. query, { accept = "application/json", ["x-subscription-token"] = key }, call)
  if not response then
    return nil, ("%s: %s"):format(endpoint.text, problem)
  end
  local answer = response.status == 200 and moonlet.json.decode(response.body)
  if type(answer) ~= "table" then
    local advice = uses_brave() and "check the key and its quota" or "check that its search.formats has json"
    return nil, ("%s gave no results in JSON (HTTP %d); %s"):format(endpoint.text, response.status, advice)
  end
  -- Brave has its results under `web`.
  local results = (type(answer.web) == "table" and answer.web or answer).results
  local found = {}
  for _, result in ipairs(type(results) == "table" and results or {}) do
    if #found < count and type(result) == "table" and type(result.url) == "string" then
      local summary = plain(result.content or result.description)
      found[#found + 1] = ("%d. %s\n%s\n%s"):format(#found + 1, plain(result.title), result.url, summary)
    end
  end
  return found[1] and table.concat(found, "\n\n") or "No results."
end

return search
