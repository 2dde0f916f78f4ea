-- What a job has printed, cleaned and masked, and how much of that the model has had.

local shorten = require("std.shorten")

local MAX_FILE_BYTES = 16 * 1024 * 1024
local TAIL_BYTES = 28000

---A place in the output.
---@class jobs.Mark
---@field size integer the bytes of the finished lines before it
---@field unfinished string what followed those, which may yet be drawn anew

---@class jobs.Output
---@field screen? jobs.Screen
---@field filter fun(chunk?: string, wants_rest?: boolean): string, string?
---@field path string where it is kept
---@field tail string the end of the finished lines
---@field size integer of all finished lines
---@field saved integer how much of them is in the file
---@field seen jobs.Mark by the model
local Output = { START = { size = 0, unfinished = "" } }
Output.__index = Output

---@param has_terminal boolean
---@return jobs.Output
function Output.new(has_terminal)
  return setmetatable({
    screen = has_terminal and require("jobs.screen").new() or nil,
    filter = moonlet.text.filter(),
    path = ("%s/job-%s.txt"):format(moonlet.paths.outputs, moonlet.random(6)),
    tail = "",
    size = 0,
    saved = 0,
    seen = Output.START,
  }, Output)
end

---@param text string
function Output:keep(text)
  local fits = text ~= "" and self.saved == self.size and self.size + #text <= MAX_FILE_BYTES
  if fits and moonlet.fs.write(self.path, text, { append = true, private = true }) then
    self.saved = self.saved + #text
  end
  self.size = self.size + #text
  self.tail = shorten.to_end(self.tail .. text, TAIL_BYTES)
end

---@param chunk? string nil at the end
function Output:add(chunk)
  if self.screen then
    self:keep(self.filter(chunk and self.screen:feed(chunk) or self.screen:release()))
  end
  if not (self.screen and chunk) then
    self:keep(self.filter(chunk))
  end
end

---The end of the output. The rows before it can no longer be drawn anew.
---@return jobs.Mark
function Output:mark()
  if self.screen then
    self:keep(self.filter(self.screen:release()))
  end
  return { size = self.size, unfinished = select(2, self.filter("", true)) or "" }
end

---@param from jobs.Mark
---@param unfinished string
---@return string text
---@return integer skipped how many bytes before it are no longer in memory
function Output:after(from, unfinished)
  local finished = shorten.to_end(self.tail, self.size - from.size)
  local text, skipped = finished .. unfinished, self.size - from.size - #finished
  local goes_on = skipped == 0 and text:sub(1, #from.unfinished) == from.unfinished
  return goes_on and text:sub(#from.unfinished + 1) or text, skipped
end

---What has come since, to search in. It leaves the screen's rows open to change, so it is not for showing.
---@param from jobs.Mark
---@return string text
---@return jobs.Mark next_from from where to search next time, so that the file is read only once
function Output:glance(from)
  local unfinished = self.screen and moonlet.text.masked(self.screen:text()) or self:mark().unfinished
  local text, skipped = self:after(from, unfinished)
  if skipped == 0 then
    return text, from
  end
  local earlier = moonlet.fs.read(self.path, { offset = from.size, limit = skipped }) or ""
  return earlier .. text, { size = from.size + skipped, unfinished = "" }
end

---@param from jobs.Mark
---@param room? integer
---@return string text the end of what has come since, with a note if there was more
---@return jobs.Mark to
function Output:read(from, room)
  local to = self:mark()
  local whole, skipped = self:after(from, to.unfinished)
  local text = shorten.to_end(whole, math.min(room or TAIL_BYTES, TAIL_BYTES))
  skipped = skipped + #whole - #text
  if skipped > 0 then
    local part = self.saved == self.size and "All" or ("The first %d bytes"):format(self.saved)
    local where = self.saved > 0 and (" %s of the output: %s"):format(part, self.path) or ""
    text = ("[%d earlier bytes are left out.%s]\n%s"):format(skipped, where, text)
  end
  return text:find("[^\n]$") and text .. "\n" or text, to
end

return Output
