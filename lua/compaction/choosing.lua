-- /drop, /pin and /unpin: the user chooses what the model goes on seeing.

local items = require("compaction.items")
local lists = require("std.lists")
local measure = require("compaction.measure")
local pins = require("compaction.pins")

local LABEL_BYTES = 60

local choosing = {}

---@param text string
---@return moonlet.Result
local function misuse(text)
  return { text = text, is_error = true, kind = "usage" }
end

---@param text string
---@param agent moonlet.Agent
---@return moonlet.Result|string
function choosing.drop(text, agent)
  local chosen, why = items.choose(agent, text)
  if not chosen then
    return misuse(why or "usage: /drop N, with numbers from /context, as in /drop 4 or /drop 4 7-9")
  end
  local pinned = pins.messages(agent)
  for _, item in ipairs(chosen) do
    if pinned[item.entry.seq] then
      return misuse(
        ("item %d is pinned, so nothing was dropped; /pin lists what to /unpin"):format(item.number)
      )
    end
  end
  local before = measure(agent).tokens
  items.drop(agent, chosen)
  local what = chosen[2] and ("%d items"):format(#chosen)
    or ("item %d (%s)"):format(chosen[1].number, moonlet.text.clip(chosen[1].label, LABEL_BYTES))
  local done = "Dropped %s: the context went from about %d tokens to %d. The log keeps everything."
  return done:format(what, before, measure(agent).tokens)
end

---@param item compaction.Item
---@return compaction.Pin?, string?
local function pin_for_message(item)
  local entry = item.entry
  if entry.masked then
    return nil, ("item %d has been dropped or cleared already"):format(item.number)
  elseif entry.source == "summary" or entry.source == "pin" then
    return nil, ("item %d holds what is carried already; pin a file or another message"):format(item.number)
  elseif entry.images then
    warn(("the pictures of item %d are not kept through a summary"):format(item.number))
  end
  local parts = { entry.text }
  for _, call in ipairs(entry.calls or {}) do
    table.insert(parts, call.name .. " " .. moonlet.json.encode(call.args))
  end
  local label = ("%s: %s"):format(
    item.who == "you" and "user" or item.who,
    moonlet.text.clip(item.label, LABEL_BYTES)
  )
  return { seq = entry.seq, label = label, text = table.concat(parts, "\n") }
end

---@param text string
---@return string
local function path_in(text)
  return (text:gsub("^@", ""):gsub("^([\"'])(.*)%1$", "%2"):gsub("\\ ", " "))
end

---@param agent moonlet.Agent
---@param path string
---@return compaction.Pin?, string?
local function pin_for_file(agent, path)
  local stat = moonlet.fs.stat(path)
  if not stat or stat.kind ~= "file" then
    return nil, ("%s is not a file; give a file's path, or a number from /context"):format(path)
  end
  -- For the rules and the hooks, and to ask where a read would.
  local result = agent:call("read_file", { path = path, limit = 1 })
  if result.is_error or result.images then
    return nil, result.is_error and result.text or "a picture can't be pinned"
  end
  return { path = moonlet.fs.resolve(path), label = path }
end

---@param agent moonlet.Agent
---@return string
local function list(agent)
  local lines = {}
  for number, pin in ipairs(pins.of(agent)) do
    lines[number] = ("%2d  %s"):format(number, pin.label)
  end
  return lines[1] and table.concat(lines, "\n") .. "\n/unpin N takes the Nth pin off."
    or "Nothing is pinned. /pin takes a file's path, or a number from /context."
end

---@param agent moonlet.Agent
---@param pin? compaction.Pin
---@param why? string there is none
---@return string?, string?
local function add(agent, pin, why)
  if not pin then
    return nil, why
  end
  local is_added, problem = pins.add(agent, pin)
  if not is_added then
    return nil, ("%s is not pinned: %s"):format(pin.label, problem)
  end
  return "Pinned " .. pin.label
end

---@param text string
---@param agent moonlet.Agent
---@return string?, string?
function choosing.pin(text, agent)
  if text == "" then
    return list(agent)
  end
  local chosen, why = items.choose(agent, text)
  if why then
    return nil, why
  elseif not chosen then
    return add(agent, pin_for_file(agent, path_in(text)))
  end
  local lines = {}
  for _, item in ipairs(chosen) do
    local done, problem = add(agent, pin_for_message(item))
    table.insert(lines, done or problem)
    if not done then
      return nil, table.concat(lines, "\n")
    end
  end
  return table.concat(lines, "\n")
end

---@param text string
---@param agent moonlet.Agent
---@return moonlet.Result|string
function choosing.unpin(text, agent)
  local all = pins.of(agent)
  local numbered, path = all[tonumber(text)], moonlet.fs.resolve(path_in(text))
  local kept = lists.filter(all, function(pin)
    return text ~= "all" and pin ~= numbered and (numbered ~= nil or pin.path ~= path)
  end)
  if #kept == #all then
    return misuse("usage: /unpin N|PATH|all, with a number from this list\n" .. list(agent))
  end
  pins.save(agent, kept)
  return "Unpinned. What is in the window stays there until it is cleared, summarised or dropped."
end

---@param agent moonlet.Agent
---@return function restore which pins and drops the same again, after a rewind has undone that
function choosing.remember(agent)
  local pinned, was_dropped = pins.of(agent), {}
  for _, item in ipairs(items.list(agent)) do
    was_dropped[item.entry.seq] = item.is_dropped
  end
  return function()
    local is_there, to_drop, is_pinned = {}, {}, pins.messages(agent)
    for _, item in ipairs(items.list(agent)) do
      is_there[item.entry.seq] = true
      to_drop[#to_drop + 1] = was_dropped[item.entry.seq] and not item.is_dropped and item or nil
    end
    if to_drop[1] then
      items.drop(agent, to_drop)
    end
    for _, pin in ipairs(pinned) do
      if not is_pinned[pin.seq or 0] then
        pin.seq = is_there[pin.seq] and pin.seq or nil
        local is_added, why = pins.add(agent, pin)
        if not is_added then
          warn(("%s is no longer pinned: %s"):format(pin.label, why))
        end
      end
    end
  end
end

return choosing
