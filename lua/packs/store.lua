-- Putting packs in place, each whole or not at all.

local Contents = require("packs.contents")
local Marketplace = require("packs.marketplace")
local Report = require("packs.report")
local lists = require("std.lists")
local pins = require("packs.pins")
local source = require("packs.source")

local fs = moonlet.fs

---The work of one /install. Close it to remove what it has downloaded.
---@class packs.Batch
---@field scratch string
---@field lock? moonlet.Lock
---@field fetch fun(from: packs.Source): packs.Tree?, string?
---@field outcomes { text: string, report?: packs.Report }[]
---@field has_failed? boolean
---@field needs_reload? boolean
local Batch = {}
Batch.__index = Batch

function Batch:__close()
  fs.remove(self.scratch, { recursive = true })
  local _ <close> = self.lock
end

---One runs at a time, so any other scratch folder was left by one that was killed.
---@return packs.Batch
function Batch.new()
  local config, lock = moonlet.paths.config, fs.lock(moonlet.paths.state .. "/packs.lock")
  for _, name in ipairs(lock and fs.list(config) or {}) do
    if name:find("^%.pack%-%x+$") then
      fs.remove(config .. "/" .. name, { recursive = true })
    end
  end
  local scratch = ("%s/.pack-%s"):format(config, moonlet.random(4))
  return setmetatable(
    { scratch = scratch, lock = lock, fetch = source.fetcher(scratch), outcomes = {} },
    Batch
  )
end

---@param text string
---@param report? packs.Report
function Batch:say(text, report)
  table.insert(self.outcomes, { text = text, report = report })
end

---@param text string
function Batch:fail(text)
  self.has_failed = true
  self:say(text)
end

---Keeps the new copy only if all its scripts load. Otherwise, and after a cancel, what was there comes back.
---@param folder string
---@param new string
---@return string? problem
function Batch:swap_in(folder, new)
  local aside, has_scripts = new .. ".old", fs.stat(new .. "/lua") or fs.stat(folder .. "/lua")
  local problem = select(2, fs.mkdir(pins.FOLDER)) or fs.stat(folder) and select(2, os.rename(folder, aside))
  if problem then
    return problem
  end
  local is_kept = false
  local _ <close> = moonlet.defer(function()
    if not is_kept then
      os.rename(folder, new)
      os.rename(aside, folder)
    end
  end)
  problem = select(2, os.rename(new, folder)) or has_scripts and select(2, moonlet.reload()) or nil
  is_kept = not problem
  self.needs_reload = self.needs_reload or is_kept and not has_scripts
  -- The loader's advice is for a broken pack that stays.
  return problem and (problem:gsub("\nNo pack is.*", ""))
end

---@param name string
---@param pin packs.Pin gets its `commit` and `parts`
---@param entry? table the marketplace's
---@return string? problem
function Batch:put(name, pin, entry)
  local tree, why = self.fetch(pin)
  local marketplace = tree and entry and Marketplace.read(tree)
  if marketplace and entry then
    tree, why =
      marketplace:tree_of(entry, self.fetch, pin.url:find("^/") ~= nil or pin.url:find("^file:") ~= nil)
  end
  if not tree then
    return why
  end
  -- A skill that has no name of its own is called after its folder.
  local folder, new = pins.FOLDER .. "/" .. name, fs.resolve(("%s/new/%s"):format(self.scratch, name))
  local before, commit, left_out = pin.commit, require("packs.copy")(tree, new)
  if not commit then
    return left_out --[[@as string]]
  end
  -- With nothing new in the source, the files that are there stay as the user may have edited them.
  local root = commit == before and fs.resolve(folder) or new
  local shares_folder = marketplace and marketplace.tree.folder == tree.folder and #marketplace.entries > 1
  local parts, unused = require("packs.manifest").parts_of(root, entry, shares_folder)
  parts.name = parts.name and pins.fit_name(parts.name)
  local is_same = commit == before
    and pin.parts
    and moonlet.json.encode(pin.parts) == moonlet.json.encode(parts)
  pin.commit, pin.parts = commit, parts
  local pack = Contents.of(name, root, pin)
  left_out = lists.extend(lists.extend(unused, left_out --[[@as string[] ]]), { source.uncommitted_in(pin) })
  local report = Report.of(pack, left_out)
  if report:is_empty() then
    return "it has no scripts, skills, commands, agents, hooks or MCP servers that moonlet can use"
      .. report:text()
  end
  why = select(2, pins.write(root, pin)) or root == new and self:swap_in(folder, new) or nil
  if not why then
    fs.mkdir(pack.data, { private = true })
    self.needs_reload = self.needs_reload or root ~= new and not is_same
    local heading = commit == before and "Up to date: " or before and "Updated " or "Installed "
    self:say(heading .. pins.describe(name), not is_same and report or nil)
  end
  return why
end

---No manifest, however odd, costs the other packs their turn.
---@param name string
---@param pin packs.Pin
---@param entry? table
---@return string? problem
function Batch:try_to_put(name, pin, entry)
  local _, problem = pcall(self.put, self, name, pin, entry)
  return problem and tostring(problem)
end

---@param wanted string the name that the source or the marketplace gives it
---@param from packs.Source
---@param entry? table the marketplace's
function Batch:add(wanted, from, entry)
  local name = pins.fit_name(wanted)
  if not name then
    return self:fail(("%s was not installed: its name has no letters or digits"):format(wanted))
  end
  local present = pins.find(name)
  if present then
    local pin = pins.read(present)
    local origin = pin and pin.url ~= from.url and ", from " .. pins.without_password(pin.url) or ""
    return self:fail(
      ("%s is installed already%s; use /install update %s, or remove it"):format(name, origin, name)
    )
  end
  local why = self:try_to_put(
    name,
    { url = from.url, ref = from.ref, path = from.path, plugin = entry and entry.name },
    entry
  )
  if why then
    self:fail(("%s was not installed: %s"):format(name, why))
  end
end

---@param name string
---@param ref? string by default, the one that it has
function Batch:update(name, ref)
  local pin, why = pins.read(name)
  if not pin then
    return self:fail(why --[[@as string]])
  end
  pin.ref = ref or pin.ref
  local tree = pin.plugin and self.fetch(pin)
  local marketplace = tree and Marketplace.read(tree)
  local entry = marketplace
    and lists.find(marketplace.entries, function(each)
      return each.name == pin.plugin
    end)
  why = tree and not entry and "its marketplace no longer lists it" or self:try_to_put(name, pin, entry)
  if why then
    self:fail(("%s was not updated: %s"):format(name, why))
  end
end

---@return moonlet.Result
function Batch:finish()
  local problem = self.needs_reload and select(2, moonlet.reload())
  if problem then
    self:say("That counts from the next start, since the reload failed: " .. problem)
  end
  local texts = {}
  for index, outcome in ipairs(self.outcomes) do
    texts[index] = outcome.text .. (outcome.report and outcome.report:text() or "")
  end
  return { text = table.concat(texts, "\n"), is_error = self.has_failed }
end

return Batch
