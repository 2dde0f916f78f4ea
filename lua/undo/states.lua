-- What is at a path, in a form that can be stored and compared.

local fs = moonlet.fs

---@class undo.State
---@field kind "none"|"file"|"link"|"folder"|"opaque"|"unknown" opaque is too large, unreadable or special
---@field hash? string of a file's content
---@field mode? integer
---@field target? string of a link
---@field stamp? string tells whether something opaque has changed

local states = { MAX_FILE_BYTES = 16 * 1024 * 1024, NONE = { kind = "none" } }

---@param path string
---@return string
function states.parent(path)
  return path:match("^(.+)/") or "/"
end

---Whether a folder above the path has become a link, so that the path now leads somewhere else.
---@param path string
---@return boolean
function states.is_diverted(path)
  local parent = states.parent(path)
  return fs.resolve(parent) ~= parent
end

---@param stat moonlet.Stat
---@return undo.State
function states.opaque(stat)
  return { kind = "opaque", stamp = ("%d %.6f"):format(stat.size, stat.modified) }
end

---@param path string
---@return undo.State state
---@return string? content of a file
function states.read(path)
  local stat = not states.is_diverted(path) and fs.stat(path, { follow = false })
  if not stat then
    return states.NONE
  elseif stat.kind == "link" or stat.kind == "folder" then
    return { kind = stat.kind, target = stat.target }
  end
  local content = stat.kind == "file" and stat.size <= states.MAX_FILE_BYTES and fs.read(path)
  if not content then
    return states.opaque(stat)
  end
  return { kind = "file", hash = moonlet.hash(content), mode = stat.mode }, content
end

---@param a undo.State
---@param b undo.State
---@return boolean
function states.same(a, b)
  return a.kind == b.kind
    and a.hash == b.hash
    and a.mode == b.mode
    and a.target == b.target
    and a.stamp == b.stamp
end

---A path as the user would write it.
---@param path string
---@return string
function states.name(path)
  local prefix = moonlet.paths.workspace .. "/"
  return path:sub(1, #prefix) == prefix and path:sub(#prefix + 1) or path
end

return states
