-- One search: the files whose best passage is closest to the query.

local Index = require("semantic_search.index")
local Server = require("semantic_search.server")
local sources = require("semantic_search.sources")
local update = require("semantic_search.update")
local vectors = require("semantic_search.vectors")

---Part of an index's name. Raise it when passages are cut or stored in another way.
local VERSION = 1
local RESULTS = 8
local MAX_QUERY_BYTES = 2000
---With this many files to embed, the user is told why the search takes long.
local MANY_FILES = 100

---@alias semantic_search.Hit { path: string, score: number, number: integer }

---@param hits semantic_search.Hit[] the best first
---@param hit semantic_search.Hit
local function rank(hits, hit)
  local place = #hits + 1
  while place > 1 and hits[place - 1].score < hit.score do
    place = place - 1
  end
  table.insert(hits, place, hit)
  hits[RESULTS + 1] = nil
end

---The index holds no text, so what is shown comes from the file as it is now.
---@param hit semantic_search.Hit
---@return string?
local function shown(hit)
  local passage = sources.passages(hit.path, sources.read(hit.path) or "")[hit.number]
  if passage then
    local text = passage.text:match("^.*%S")
    return ("%s:%d-%d\n%s"):format(
      hit.path,
      passage.line,
      passage.line + select(2, text:gsub("\n", "")),
      text
    )
  end
end

---Raises `{ problem }` if it can't search.
---@param args { query: string, path?: string }
---@param call moonlet.Call
---@return string
return function(args, call)
  if not args.query:find("%S") or #args.query > MAX_QUERY_BYTES then
    error({ problem = ("the query must say in at most %d bytes what to look for"):format(MAX_QUERY_BYTES) })
  end
  local function report(text)
    moonlet.call("show", { type = "progress", agent = call.agent, call = call, text = text .. "\n" })
  end
  local workspace, root = moonlet.paths.workspace, moonlet.fs.resolve(args.path or ".")
  local server = Server.new(call.agent, report)
  local paths = sources.list(root, call.hidden)
  sources.learn_secrets()
  -- No file is sent before the server has shown that it has the model.
  local probe, query = table.unpack((server:embed({ Server.PROBE, moonlet.text.masked(args.query) })))
  if server.refusal then
    server:fail(server.refusal .. "; word the query in another way")
  end

  local kind = moonlet.settings.no_session and require("semantic_search.scratch")
    or require("semantic_search.folder")
  local folder = kind.new(moonlet.hash(table.concat({ VERSION, workspace, server.name }, "\0")):sub(1, 16))
  local _ <close> = folder:take_turn(report)
  local index, cosine, hits, searched = Index.open(folder, probe), vectors.comparer(query), {}, 0
  local work = { index = index, server = server }
  function work.visit(path, record)
    local score, number = index:closest(record, cosine)
    searched = searched + 1
    if number then
      rank(hits, { path = path, score = score, number = number })
    end
  end
  local changed = update.survey(work, paths, root ~= workspace)
  local total = searched + #changed
  if #changed >= MANY_FILES then
    require("std.notice")(call.agent, "Indexing %d files with %s", #changed, server.name)
  end
  local is_whole, failure = pcall(update.embed, work, changed)
  local why = type(failure) == "table" and failure.problem
  if not (is_whole or why and hits[1]) then
    error(failure, 0)
  end
  local parts = {}
  if not is_whole then
    parts[1] = ("Only %d of %d files were searched, and the next search goes on with the rest: %s"):format(
      searched,
      total,
      why
    )
  end
  for _, hit in ipairs(hits) do
    parts[#parts + 1] = shown(hit)
  end
  return parts[1] and table.concat(parts, "\n\n") or "There is no text to search here."
end
