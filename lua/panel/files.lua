-- The file view: files of the workspace that `read_file` could read without asking.

local http = require("front.http")

local fs = moonlet.fs

local MAX_TEXT_BYTES = 1024 * 1024
local MAX_IMAGE_BYTES = 4 * 1024 * 1024
local MAX_ENTRIES = 1000

local files = { MAX_TEXT_BYTES = MAX_TEXT_BYTES }

---@param path string absolute
---@return string? name from the workspace, unless it is outside
function files.inside(path)
  local workspace = moonlet.paths.workspace
  local root = workspace:gsub("/$", "") .. "/"
  return path == workspace and "." or path:sub(1, #root) == root and path:sub(#root + 1) or nil
end

---@param agent moonlet.Agent
---@return fun(path: string): string? objection to showing the file at this real path
function files.judge(agent)
  -- A stand-in with no log, so that looking around leaves no trace in the session's audit.
  local viewer = assert(moonlet.agent({ store = false, mode = require("std.mode").of(agent) }))
  return function(path)
    if not files.inside(path) then
      return "it is outside the workspace"
    end
    local access = { readonly = true, reads = { path }, writes = {}, commands = {}, hosts = {} }
    local call = { id = "panel", name = "read_file", args = { path = path }, agent = viewer, access = access }
    local verdict = moonlet.call("permit", call)
    return verdict.decision ~= "allow" and (verdict.reason or "a rule forbids reading it") or nil
  end
end

---@param path string
---@param objection_to fun(path: string): string?
---@return table?, front.Refusal?
local function list(path, objection_to)
  local names, why = fs.list(path)
  if not names then
    return http.refuse(404, why --[[@as string]])
  end
  local entries = moonlet.json.array()
  for index = 1, math.min(#names, MAX_ENTRIES) do
    local name = names[index]
    local real = utf8.len(name) and name ~= ".git" and fs.resolve(path .. "/" .. name)
    if real and not objection_to(real) then
      entries[#entries + 1] = name .. ((fs.stat(real) or {}).kind == "folder" and "/" or "")
    end
  end
  return { kind = "folder", entries = entries, truncated = #names > MAX_ENTRIES }
end

---@param path string
---@param size integer
---@return table?, front.Refusal?
local function read(path, size)
  local bytes, why = fs.read(path, { limit = MAX_IMAGE_BYTES })
  if not bytes then
    return http.refuse(404, why --[[@as string]])
  end
  local image = moonlet.text.image(bytes)
  if image then
    return { kind = "image", size = size, media_type = image.media_type, data = image.data }
  end
  local text, is_cut = require("std.text_file").read(path, MAX_TEXT_BYTES)
  if not text then
    return { kind = "binary", size = size }
  end
  require("secrets.api").learn_file(path)
  -- The last line of a cut text could hold half a secret, which would not be masked.
  text = is_cut and (text:match("^.*\n") or text:match("^.*[%s,;]") or "") or text
  return { kind = "text", size = size, text = text, truncated = is_cut }
end

---@param agent moonlet.Agent
---@param written string
---@return table?, front.Refusal?
function files.view(agent, written)
  if written:find("\0", 1, true) or not utf8.len(written) then
    return http.refuse(400, "a path must be UTF-8 text")
  end
  local path, objection_to = fs.resolve(written), files.judge(agent)
  local objection = objection_to(path)
  if objection then
    return http.refuse(403, ("%s is not shown: %s"):format(written, objection))
  end
  local stat, why = fs.stat(path)
  local view, refusal
  if not stat then
    view, refusal = http.refuse(404, why --[[@as string]])
  elseif stat.kind == "folder" then
    view, refusal = list(path, objection_to)
  elseif stat.kind == "file" then
    view, refusal = read(path, stat.size)
  else
    view, refusal = http.refuse(403, written .. " is not shown: it is neither a file nor a folder")
  end
  if view then
    view.path = files.inside(path)
  end
  return view, refusal
end

return files
