-- What is at a path, in a form that can be stored and compared.

local fs = moonlet.fs

local MAX_NAMES = 20

---@class undo.State
---@field kind "none"|"file"|"link"|"folder"|"opaque"|"unknown" opaque is too large, unreadable or special
---@field hash? string of a file's content
---@field backup? string the name of that content in the checkpoint's folder, if it is not the hash
---@field mode? integer
---@field inode? integer
---@field target? string of a link
---@field stamp? string tells whether something opaque has changed
---@field is_in_git? boolean it is opaque because git did not give its content back

---The limit is that of the edit tools, so that whatever they change can be taken back.
local states = { MAX_FILE_BYTES = 64 * 1024 * 1024, NONE = { kind = "none" } }

---@param path string
---@return string
function states.parent(path)
  return path:match("^(.+)/") or "/"
end

---@param path string
---@param folder string
---@return boolean
function states.is_within(path, folder)
  return (path .. "/"):sub(1, #folder + 1) == folder .. "/" or folder == "/"
end

---Whether a folder above the path has become a link, so that the path now leads somewhere else.
---@param path string
---@return boolean
function states.is_diverted(path)
  local parent = states.parent(path)
  return fs.resolve(parent) ~= parent
end

---@param path string
---@return moonlet.Stat?
function states.stat(path)
  return not states.is_diverted(path) and fs.stat(path, { follow = false }) or nil
end

---@param stat moonlet.Stat
---@return undo.State
function states.opaque(stat)
  return { kind = "opaque", stamp = ("%d %.6f"):format(stat.size, stat.modified) }
end

---@param path string
---@param limit? integer a larger file is opaque
---@return undo.State
---@return moonlet.Stat?
function states.read(path, limit)
  local stat = states.stat(path)
  if not stat then
    return states.NONE
  elseif stat.kind == "link" or stat.kind == "folder" then
    return { kind = stat.kind, target = stat.target }, stat
  end
  local hash = stat.kind == "file" and stat.size <= (limit or states.MAX_FILE_BYTES) and fs.hash(path)
  return hash and { kind = "file", hash = hash, mode = stat.mode, inode = stat.inode } or states.opaque(stat),
    stat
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

---Whether it only makes or removes a folder, which the user is not told of.
---@param change undo.Change
---@return boolean
function states.is_of_folder(change)
  local kinds = change.before.kind .. " " .. change.after.kind
  return kinds == "none folder" or kinds == "folder none"
end

---A path as the user would write it.
---@param path string
---@return string
function states.name(path)
  local prefix = moonlet.paths.workspace .. "/"
  return path:sub(1, #prefix) == prefix and path:sub(#prefix + 1) or path
end

---The first few of any number of texts, for a message.
---@class undo.Few
---@field count integer
---@field [integer] string

---@param few undo.Few
---@param text string
function states.add(few, text)
  few.count = few.count + 1
  few[#few + 1] = few.count <= MAX_NAMES and text or nil
end

---@param few undo.Few
---@param separator? string
---@return string
function states.join(few, separator)
  local more = few.count > #few and ("%sand %d more"):format(separator or " ", few.count - #few) or ""
  return table.concat(few, separator or ", ") .. more
end

return states
