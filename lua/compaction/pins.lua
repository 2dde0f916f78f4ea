-- Pins: files and messages that no mask touches, and that every summary carries whole.

local lists = require("std.lists")
local measure = require("compaction.measure")
local tokens = require("compaction.tokens")

local KEY = "pins"
---With more of the usable window pinned, a summary could not make room.
local SHARE = 1 / 3

---@class compaction.Pin
---@field label string
---@field seq? integer the message that holds it, for as long as that is in the window
---@field text? string a message's
---@field path? string or else a file's real path
---@field hash? string of the file's text in that message

local pins = {}

---@param agent moonlet.Agent
---@return compaction.Pin[]
function pins.of(agent)
  local list = agent:state(KEY) or {}
  for _, pin in ipairs(list) do
    pin.path = pin.path and require("project.api").from_log(pin.path)
  end
  return list
end

---@param agent moonlet.Agent
---@param list compaction.Pin[]
function pins.save(agent, list)
  agent:append({ type = "state", key = KEY, value = list[1] and list })
end

---@param agent moonlet.Agent
---@return table<integer, true> seqs
function pins.messages(agent)
  local seqs = {}
  for _, pin in ipairs(pins.of(agent)) do
    seqs[pin.seq or 0] = true
  end
  return seqs
end

---@param agent moonlet.Agent
---@return integer bytes for all pins together
local function room_of(agent)
  return math.floor(measure(agent).usable * SHARE) * tokens.BYTES
end

---@param pin compaction.Pin
---@param room integer
---@return string? text as the model gets it, with a file as it is now
---@return string? why
local function content_of(pin, room)
  local text, is_cut = pin.text, false
  if pin.path then
    local access = { readonly = true, reads = { pin.path }, writes = {}, commands = {}, hosts = {} }
    local call = { name = "read_file", args = { path = pin.path }, access = access }
    local rule = require("permissions.api").denying_rule(call)
    -- The user agreed to this file, and not to where a link in its place may lead.
    if rule or moonlet.fs.resolve(pin.path) ~= pin.path then
      return nil, rule and ("the deny rule %s covers it"):format(rule) or "a link has taken its place"
    end
    local read, why_or_was_cut = require("std.text_file").read(pin.path, math.max(room, 0))
    if not read then
      return nil, tostring(why_or_was_cut)
    end
    require("secrets.api").learn_file(pin.path)
    text, is_cut = ('<file path="%s">\n%s\n</file>'):format(pin.label, read), why_or_was_cut == true
  end
  if is_cut or #text > room then
    local why = "pins may take a third of the usable window, of which %d tokens are left"
    return nil, why:format(math.max(room, 0) // tokens.BYTES)
  end
  return text
end

---@param pin compaction.Pin
---@param text string
---@return string
local function section_for(pin, text)
  local what = pin.path and "this file, which is now"
    or ("this message (%s)"):format(pin.label:match("^[^:]*"))
  return ("The user pinned %s:\n%s"):format(what, text)
end

---One that no message holds is added to the conversation.
---@param agent moonlet.Agent
---@param pin compaction.Pin
---@return true?, string?
function pins.add(agent, pin)
  local room = room_of(agent)
  local others = lists.filter(pins.of(agent), function(other)
    return not (pin.path and other.path == pin.path or pin.seq and other.seq == pin.seq)
  end)
  for _, other in ipairs(others) do
    room = room - #(content_of(other, room) or "")
  end
  local text, why = content_of(pin, room)
  if not text then
    return nil, why
  elseif not pin.seq then
    pin.seq = agent:append({ type = "user", source = "pin", text = section_for(pin, text) })
    pin.hash = pin.path and moonlet.hash(text)
  end
  pins.save(agent, lists.extend(others, { pin }))
  return true
end

---The summary carries such a file as it is now, and the older text must not come after that.
---@param agent moonlet.Agent
function pins.clear_changed_files(agent)
  local is_there, messages = {}, {}
  for _, message in ipairs(pins.of(agent)[1] and agent:entries({ brief = true }) or {}) do
    is_there[message.seq] = not message.masked
  end
  for _, pin in ipairs(pins.of(agent)) do
    local text = pin.path and is_there[pin.seq] and content_of(pin, room_of(agent))
    if text and pin.hash ~= moonlet.hash(text) then
      table.insert(messages, { seq = pin.seq, text = ("[The user pinned %s.]"):format(pin.label) })
    end
  end
  if messages[1] then
    agent:append({ type = "mask", messages = messages })
  end
end

---What goes beside a summary. A pin that can't is named, to the model and in `problems`.
---@param agent moonlet.Agent
---@param keep_from? integer the first message that stays as it is
---@return string[] sections
---@return string[] problems
function pins.sections(agent, keep_from)
  local list, sections, problems, is_kept, in_tail = pins.of(agent), {}, {}, {}, false
  for _, message in ipairs(list[1] and agent:entries({ brief = true }) or {}) do
    in_tail = in_tail or message.seq == keep_from
    is_kept[message.seq] = in_tail and not message.masked
  end
  local room = list[1] and room_of(agent) or 0
  for _, pin in ipairs(list) do
    local text, why = content_of(pin, room)
    room = room - #(text or "")
    if not text then
      problems[#problems + 1] = ("%s is pinned, but is left out: %s"):format(pin.label, why)
      sections[#sections + 1] = problems[#problems]
    elseif not is_kept[pin.seq] or pin.path and pin.hash ~= moonlet.hash(text) then
      sections[#sections + 1] = section_for(pin, text)
    end
  end
  return sections, problems
end

return pins
