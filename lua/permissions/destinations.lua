-- Where a tool's HTTP request may go, and what its URL may carry.

local rulebook = require("permissions.rulebook")

local text = moonlet.text

local MAX_LAYERS = 3
local MAX_URL_BYTES = 16 * 1024

---@param hex string
---@return string
local function byte(hex)
  return string.char(tonumber(hex, 16))
end

---The text with one layer of encoding taken off, in each way that could apply.
---@param encoded string
---@return string[]
local function decodings(encoded)
  local unescaped = text.from_percent(encoded)
  local as_hex, as_base64 = {}, {}
  for run in unescaped:gmatch("[%w+/_-]+") do
    -- It is not known where in the run the encoded part starts.
    for start = 1, #run >= 8 and 4 or 0 do
      local digits = run:sub(start):gsub("%-", "+"):gsub("_", "/")
      as_base64[#as_base64 + 1] = text.from_base64(digits .. ("A"):rep(-#digits % 4))
    end
  end
  for run in unescaped:gmatch("%x%x%x%x%x%x%x%x+") do
    as_hex[#as_hex + 1] = run:gsub("%x%x", byte) .. " " .. run:sub(2):gsub("%x%x", byte)
  end
  return { unescaped, (unescaped:gsub("%+", " ")), table.concat(as_hex, " "), table.concat(as_base64, " ") }
end

---@param carrier string
---@param layers integer
---@return boolean
local function holds_secret(carrier, layers)
  -- Masking mends bytes that are not UTF-8, which must not count as a difference.
  local comparable = utf8.len(carrier) and carrier or carrier:gsub("[\x80-\xFF]", " ")
  if text.masked(comparable) ~= comparable then
    return true
  end
  for _, decoded in ipairs(layers > 0 and decodings(carrier) or {}) do
    if decoded ~= carrier and holds_secret(decoded, layers - 1) then
      return true
    end
  end
  return false
end

---A host that the call did not declare, as after a redirect, is judged as a call of its own.
---@param call moonlet.Call
---@param host string
---@param url string
---@return string? refusal
local function judge_host(call, host, url)
  for _, declared in ipairs(call.access.hosts) do
    if declared:gsub("%.$", "") == host then
      return nil
    end
  end
  local access = { readonly = true, reads = {}, writes = {}, commands = {}, hosts = { host } }
  local visit = { id = call.id, name = call.name, args = { url = url }, agent = call.agent, access = access }
  local verdict = moonlet.call("permit", visit)
  local answer = verdict.decision == "ask"
    and moonlet.call("ask", { kind = "approval", agent = call.agent, call = visit, verdict = verdict })
  local is_agreed = answer and not answer.is_error and (answer.text == "yes" or answer.text == "always")
  if not (verdict.decision == "allow" or is_agreed) then
    return ("%s was not approved: %s. %s"):format(
      host,
      verdict.reason or "a script refused",
      verdict.hint or ""
    )
  end
end

---@param candidate permissions.Rule
---@param host string
---@return boolean
local function names(candidate, host)
  return candidate.pattern == host
end

---@param event moonlet.HttpOptions
---@param proceed function
---@return moonlet.Response?, string?, string?
return function(event, proceed)
  local call = assert(event.call)
  local authority = (event.url:match("^%a+://([^/?#]*)") or ""):lower():gsub(":%d*$", "")
  local host = authority:match("^([%w._-]-)%.?$") or authority:match("^%[([%x:.]+)%]$") or ""
  local refusal = host == "" and "the URL must have a plain host, with no user or password"
    or #event.url > MAX_URL_BYTES and ("the URL is longer than %d bytes"):format(MAX_URL_BYTES)
    or holds_secret(event.url, MAX_LAYERS) and "the URL holds a secret, so it was not sent"
  if refusal then
    require("permissions.audit_log").record(
      call,
      { decision = "deny", by = "egress", reason = refusal },
      host
    )
    return nil, refusal
  end
  local objection = judge_host(call, host, event.url)
  if objection then
    return nil, objection
  end
  local rules = rulebook.current()
  -- The search server is named by the user's settings, and the model has no say in it.
  local is_named = call.name == "web_search"
    or rulebook.first(rules.allow, "host", names, host)
    or rulebook.first(rules.ask, "host", names, host)
  event.public_only = event.public_only or not is_named
  local response, why, kind = proceed(event)
  if why and not is_named and why:find("not a public address", 1, true) then
    require("permissions.audit_log").record(call, { decision = "deny", by = "egress", reason = why }, host)
    why = ("%s. To allow it, pass --allow 'WebFetch(domain:%s)'."):format(why, host)
  end
  return response, why, kind
end
