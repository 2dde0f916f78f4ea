-- Bringing the index up to date. Each file's record is handed on and let go, since together they don't fit in memory.

local Folder = require("semantic_search.folder")
local Index = require("semantic_search.index")
local sources = require("semantic_search.sources")

local SECONDS_BETWEEN_PAUSES, SECONDS_BETWEEN_REPORTS = 0.05, 1

---@class semantic_search.Work
---@field index semantic_search.Index
---@field server semantic_search.Server
---@field visit fun(path: string, record: string) gets each record that is up to date

local update = {}

local last_pause = 0

---Lets other tasks run now and then, and a cancel take effect.
local function pause()
  if math.abs(moonlet.now() - last_pause) > SECONDS_BETWEEN_PAUSES then
    moonlet.sleep(0)
    last_pause = moonlet.now()
  end
end

---Goes through the files that need no server, and drops the records of those that are gone or hidden.
---@param work semantic_search.Work
---@param paths string[]
---@param is_part boolean they are those of one folder
---@return string[] changed the others
function update.survey(work, paths, is_part)
  local index, holders, wanted, changed, bytes = work.index, {}, {}, {}, 0
  for key, content in pairs(index.contents) do
    holders[content] = key
  end
  for _, path in ipairs(paths) do
    local text = sources.read(path)
    if text and text:find("%S") then
      local key, content = Index.key(path), Index.key(text)
      wanted[key], bytes = true, bytes + index:size_of(sources.most_passages(text))
      if bytes > Folder.MAX_BYTES then
        error({ problem = "the index could grow past its limit of 1 GiB; give a folder as the path" })
      end
      -- A file that was moved or copied takes the record that it had before.
      local holder = index.contents[key] == content and key or holders[content]
      local record = holder and index.contents[holder] == content and index:get(holder)
      if not record then
        table.insert(changed, path)
      else
        work.visit(path, record)
        if holder ~= key then
          index:put(key, content, record)
        end
      end
    end
    pause()
  end
  index:make_room(bytes, wanted, is_part)
  return changed
end

---Embeds the passages that are new. A file is stored as soon as it is whole, so what is done outlives any failure.
---@param work semantic_search.Work
---@param paths string[]
function update.embed(work, paths)
  local index, server, texts, slots = work.index, work.server, {}, {}
  local function finish(file)
    file.missing = file.missing - 1
    if file.missing == 0 then
      local record = table.concat(file.entries)
      index:put(Index.key(file.path), file.content, record)
      work.visit(file.path, record)
    end
  end
  local function send()
    for position, unit in ipairs(texts[1] and server:embed(texts) or {}) do
      local slot = slots[position]
      slot.file.entries[slot.number] = Index.entry(slot.key, unit)
      finish(slot.file)
    end
    texts, slots = {}, {}
  end
  local last_report = 0
  for done, path in ipairs(paths) do
    if math.abs(moonlet.now() - last_report) > SECONDS_BETWEEN_REPORTS then
      server.report(("Indexing file %d of %d"):format(done, #paths))
      last_report = moonlet.now()
    end
    local text = sources.read(path) or ""
    local known = index:entries(index:get(Index.key(path)) or "")
    -- It can't be whole before all of its passages have been seen.
    local file = { path = path, content = Index.key(text), entries = {}, missing = 1 }
    for number, passage in ipairs(sources.passages(path, text)) do
      local key = Index.key(passage.text)
      file.entries[number] = known[key]
      if not known[key] then
        file.missing = file.missing + 1
        table.insert(slots, { file = file, number = number, key = key })
        table.insert(texts, moonlet.text.masked(path) .. "\n" .. passage.text)
      end
      if #texts >= server.batch then
        send()
      end
    end
    finish(file)
    pause()
  end
  send()
end

return update
