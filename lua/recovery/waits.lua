-- How many seconds to wait before a failed request is sent again.

local MAX_BACKOFF = 30.0
local LARGEST_FLOAT = 0x1.fffffffffffffp1023
local LEADS = { "retry in ", "try again in ", "retry after " }
-- stylua: ignore
local UNITS = {
  ms = 0.001, milliseconds = 0.001,
  s = 1, sec = 1, second = 1, seconds = 1,
  m = 60, minute = 60, minutes = 60,
  h = 3600, hour = 3600, hours = 3600,
}
---Counting from March puts the leap day at the end of the year.
-- stylua: ignore
local MONTHS = {
  Mar = 0, Apr = 1, May = 2, Jun = 3, Jul = 4, Aug = 5, Sep = 6, Oct = 7, Nov = 8, Dec = 9, Jan = 10, Feb = 11,
}
---The number of 1 January 1970, if 1 March of the year 0 is day 1.
local DAYS_TO_1970 = 719469

local waits = {}

---@param text? string
---@return number? number if it is decimal, finite and not negative
local function amount(text)
  local number = text and not text:find("[xX]") and tonumber(text)
  return number and number >= 0 and number < math.huge and number + 0.0 or nil
end

---@param date string such as "Sun, 06 Nov 1994 08:49:37 GMT"
---@return number? seconds since 1970
function waits.unix_time(date)
  local day, name, year, hour, minute, second =
    date:match("^%S* (%d%d?) (%a+) (%d%d%d?%d?) (%d%d?):(%d%d?):(%d%d?) %S*$")
  local month = MONTHS[name]
  if not month then
    return nil
  end
  local years = tonumber(year) - (month >= MONTHS.Jan and 1 or 0)
  local leap_days = years // 4 - years // 100 + years // 400
  local days = years * 365 + leap_days + (153 * month + 2) // 5 + tonumber(day) - DAYS_TO_1970
  return ((days * 24 + tonumber(hour)) * 60 + tonumber(minute)) * 60 + tonumber(second)
end

---What the headers `retry-after-ms` and `retry-after` ask for.
---@param milliseconds? string
---@param seconds_or_date? string
---@return number?
function waits.in_headers(milliseconds, seconds_or_date)
  if amount(milliseconds) then
    return amount(milliseconds) / 1000
  end
  local time = waits.unix_time(seconds_or_date or "")
  return time and math.max(time - moonlet.now(), 0.0) or amount(seconds_or_date)
end

---@param text string
---@param position integer
---@return number? seconds the sum of the amounts with units that begin there
local function duration_at(text, position)
  local total
  while true do
    local digits, unit, after = text:match("^([%d.]*)%s*(%a*)()", position)
    local number, scale = amount(digits), UNITS[unit]
    if not (number and scale) then
      return total
    end
    -- JSON can't hold infinity.
    total, position = math.min((total or 0) + number * scale, LARGEST_FLOAT), after
  end
end

---A wait given in words, such as "retry in 59.9s" or "try again in 1m30s".
---@param text string in lower case
---@return number?
function waits.in_words(text)
  for _, lead in ipairs(LEADS) do
    local _, last = text:find(lead, 1, true)
    if last then
      return duration_at(text, last + 1)
    end
  end
end

---Half a second, doubling up to the limit, less up to a quarter so that agents that failed together do not return
---together.
---@param attempt integer the one that failed, from 1
---@return number
function waits.backoff(attempt)
  local chance = tonumber(moonlet.random(2), 16) / 0xFFFF
  return math.min(0.25 * 2 ^ attempt, MAX_BACKOFF) * (1 - chance / 4)
end

return waits
