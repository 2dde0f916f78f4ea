-- What `web_fetch` does.

local decode = require("fetch.charset")
local download = require("fetch.download")
local html = require("fetch.html")
local url = require("front.url")

local MAX_REDIRECTS = 5
local PAGE_BYTES = 20000
local ERROR_BYTES = 1000
local NOTE_BYTES = 300
---A larger page is forgotten before the next download, for which there might otherwise be no room.
local LARGE_PAGE_BYTES = 1024 * 1024
local ACCEPT = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5"

---@class fetch.Text
---@field url string
---@field text string
---@field title? string

---How many redirects led to each fetch that is under way.
---@type table<string, integer>
local redirects = {}
---The last long page, so that reading on sees the same text.
---@type fetch.Text?
local remembered

---A redirect is a call of its own, so the rules judge where it leads.
---@param from front.Url
---@param location string
---@param call moonlet.Call
---@return moonlet.Result?, string?
local function redirect(from, location, call)
  local count = (redirects[call.agent.id .. from.text] or 0) + 1
  local target, why = url.follow(from, location)
  if not target or count > MAX_REDIRECTS then
    why = why or ("over the limit of %d redirects"):format(MAX_REDIRECTS)
    return nil, ("%s redirects, but: %s"):format(from.text, why)
  end
  local key = call.agent.id .. target.text
  redirects[key] = count
  local _ <close> = moonlet.defer(function()
    redirects[key] = nil
  end)
  local result = call.agent:call("web_fetch", { url = target.text, offset = call.args.offset })
  if count == 1 then
    result.text = ("[Redirected to %s]\n%s"):format((result.details or {}).url or target.text, result.text)
  end
  return result
end

---@param response fetch.Download
---@param address front.Url
---@return string? text
---@return string? title_or_why
local function readable(response, address)
  local kind = response.type
  local text, why = decode(response.body, kind)
  local size = #response.body
  -- Megabytes may be at stake, so each form of the page is let go once the next is made.
  response.body = ""
  if not text then
    return nil, why
  elseif text:find("^%%PDF%-") or text:sub(1, 8192):find("\0", 1, true) then
    return nil, ("it is not text (%s, %d bytes)"):format(kind ~= "" and kind or "no type", size)
  elseif kind:find("html") or (kind == "" and text:find("^%s*<")) then
    return html(text, address)
  end
  return text
end

---@param page fetch.Text
---@param offset integer
---@param limit integer
---@return moonlet.Result?, string?
local function excerpt(page, offset, limit)
  if offset < 0 or (offset > 0 and offset >= #page.text) then
    return nil, ("offset %d is outside the page, which has %d bytes"):format(offset, #page.text)
  end
  local room = math.max(math.min(PAGE_BYTES, limit - NOTE_BYTES), NOTE_BYTES)
  local first = page.text:find("[^\x80-\xBF]", offset + 1) or 1
  local text = moonlet.text.clip(page.text:sub(first, first + room + 3), room)
  if first + #text <= #page.text then
    text = text:sub(1, text:match("^.*()\n", #text // 2) or #text)
    local last = first - 1 + #text
    text = ("%s\n[Bytes %d to %d of %d. Go on with offset=%d.]"):format(text, offset, last, #page.text, last)
    remembered = page
  end
  return {
    text = text ~= "" and text or "[The page has no text.]",
    details = { url = page.url, title = page.title },
  }
end

---@param address front.Url
---@param text string
---@param title? string
---@param cut? string why the download is not whole
---@return fetch.Text
local function page_of(address, text, title, cut)
  local heading = title and title ~= "" and "Title: " .. title .. "\n\n" or ""
  local ending = cut and ("\n[The download ends early: %s.]"):format(cut) or ""
  text = heading .. text .. ending
  -- Masking comes first, as a secret may lie across two pages.
  return {
    url = address.text,
    text = moonlet.text.masked(text),
    title = title and moonlet.text.clip(title, 200),
  }
end

---@param args { url: string, offset?: integer }
---@param call moonlet.Call
---@return moonlet.Result?, string?
return function(args, call)
  local address, why = url.parse(args.url)
  if not address then
    return nil, why
  end
  local offset = args.offset or 0
  if offset > 0 and remembered and remembered.url == address.text then
    return excerpt(remembered, offset, call.output_limit)
  end
  if remembered and #remembered.text > LARGE_PAGE_BYTES then
    remembered = nil
  end
  local response, problem = download(address.text, { accept = ACCEPT }, call)
  if not response then
    return nil, ("%s: %s"):format(address.text, problem)
  elseif response.status // 100 == 3 and response.headers.location then
    return redirect(address, response.headers.location, call)
  end
  local is_ok = response.status // 100 == 2
  local image, flaw = moonlet.text.image(response.body)
  if is_ok and image then
    local text = ("[An image: %s]"):format(image.media_type)
    return { text = text, images = { image }, details = { url = address.text } }
  elseif is_ok and response.type:find("^image/") and not response.type:find("svg") then
    return nil, ("%s: %s"):format(address.text, flaw)
  end
  local text, title = readable(response, address)
  if not is_ok then
    local said = moonlet.text.clip(moonlet.text.masked(text or ""), ERROR_BYTES)
    return nil, ("%s: HTTP %d\n%s"):format(address.text, response.status, said)
  elseif not text then
    return nil, ("%s: %s"):format(address.text, title)
  end
  return excerpt(page_of(address, text, title, response.cut), offset, call.output_limit)
end
