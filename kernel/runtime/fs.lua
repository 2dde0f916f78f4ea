-- `moonlet.fs`. Paths are relative to the workspace; those that begin `bundled:` are inside the binary.

local Stream = require("runtime.stream")
local errors = require("runtime.errors")
local native = require("native")
local paths = require("runtime.paths")
local tasks = require("runtime.tasks")

local fs = {}

local SECONDS_BETWEEN_TRIES = 0.01

---@param path string
---@return string
function fs.resolve(path)
  errors.expect(path, "string", "a path")
  return paths.resolve(path)
end

---@param path string
---@return string? name within the bundle
local function bundled(path)
  errors.expect(path, "string", "a path")
  return path:match("^bundled:(.-)/?$")
end

---The system follows links by itself, and resolving them first would take most of the time that a look takes.
---@param path any
---@return any
local function needs_no_resolving(path)
  return type(path) == "string"
    and path:find("^/")
    and path:find("[^/.]", -1)
    and not path:find("..", 1, true)
end

---@param name string
---@return string?
local function bundled_text(name)
  return native.bundled_text(name) or native.bundled_text(require("lua.old_names").new_file(name) or "")
end

---@param folder string
---@return string[]
local function bundled_names(folder)
  local names = native.bundled_names(folder)
  return names[1] and names or require("lua.old_names").files_in(folder, native.bundled_names("lua"))
end

---@param path string
---@param options? { offset?: integer, limit?: integer }
---@return string?, string?
function fs.read(path, options)
  local name = bundled(path)
  local offset = options and options.offset
  local limit = options and options.limit
  if not name then
    return native.read(needs_no_resolving(path) and path or fs.resolve(path), offset, limit)
  end
  local text = bundled_text(name)
  if not text then
    return nil, path .. ": No such file or directory"
  end
  offset = offset or 0
  return text:sub(offset + 1, limit and offset + limit)
end

---@param path string
---@return runtime.Stream?, string?
function fs.open(path)
  -- Standard input can't always be opened by its name: it may be a socket, or another user's.
  if path == "/dev/stdin" then
    return Stream.new(native.stdin(), nil), nil
  end
  local source, why = tasks.await(native.open(needs_no_resolving(path) and path or fs.resolve(path)))
  return source and Stream.new(source, nil), why
end

---@param path string
---@param text string
---@param options? { append?: boolean, sync?: boolean, private?: boolean, mode?: integer }
---@return true?, string?
function fs.write(path, text, options)
  errors.expect(text, "string", "what is written")
  if bundled(path) then
    return nil, path .. ": bundled files can't be changed"
  end
  return native.write(fs.resolve(path), text, options or {})
end

---@param path string
---@param change fun(old: string?): string?, string? gives the new text; or nothing; or nil and why not
---@param options? { private?: boolean, mode?: integer }
---@return true?, string?
function fs.update(path, change, options)
  errors.expect(change, "function", "the change")
  if bundled(path) then
    return nil, path .. ": bundled files can't be changed"
  end
  local refusal
  local is_done, why = native.update(fs.resolve(path), function(old)
    local new, objection = change(old)
    errors.expect(new or nil, "string|nil", "the new text")
    refusal = not new and objection or nil
    return new or nil
  end, options or {})
  if refusal then
    return nil, refusal
  end
  return is_done, why
end

---@param from string
---@param to string
---@param options? { private?: boolean, mode?: integer }
---@return true?, string?
function fs.copy(from, to, options)
  if bundled(from) or bundled(to) then
    local text, why = fs.read(from)
    if not text then
      return nil, why
    end
    return fs.write(to, text, options)
  end
  return native.copy(fs.resolve(from), fs.resolve(to), options or {})
end

---@param path string
---@return string?, string?
function fs.hash(path)
  if bundled(path) then
    local text, why = fs.read(path)
    return text and native.hash(text), why
  end
  return native.hash_file(fs.resolve(path))
end

---@param path string
---@param options? { timeout?: number }
---@return moonlet.Lock?, string?
function fs.lock(path, options)
  local timeout = options and options.timeout
  errors.expect(timeout, "number|nil", "a timeout")
  if bundled(path) then
    return nil, path .. ": bundled files can't be locked"
  end
  local deadline = native.clock() + (timeout or math.huge)
  -- A thread that blocked on the lock could not be cancelled.
  while true do
    local lock, why = native.try_lock(fs.resolve(path))
    if lock then
      local function close()
        lock:close()
      end
      return (setmetatable({ close = close }, { __close = close }))
    elseif why or native.clock() >= deadline then
      return nil, why or "timeout"
    end
    tasks.sleep(SECONDS_BETWEEN_TRIES)
  end
end

---Resolves all but the last part, so that a link there stays a link.
---@param path string
---@return string? unless the path ends in no name
local function resolve_folder(path)
  errors.expect(path, "string", "a path")
  local folder, name = path:match("^(.-)([^/]*)/*$")
  if name ~= "" and name ~= "." and name ~= ".." then
    return fs.resolve(folder .. ".") .. "/" .. name
  end
end

---@param path string
---@param options? { follow?: boolean }
---@return moonlet.Stat?, string?
function fs.stat(path, options)
  if not options and needs_no_resolving(path) then
    return native.stat(path)
  end
  local name = bundled(path)
  if not name and options and options.follow == false then
    return native.stat_link(resolve_folder(path) or fs.resolve(path))
  elseif not name then
    return native.stat(fs.resolve(path))
  end
  local text = bundled_text(name)
  if not (text or bundled_names(name)[1]) then
    return nil, path .. ": No such file or directory"
  end
  return {
    kind = text and "file" or "folder",
    size = #(text or ""),
    mode = tonumber("444", 8),
    modified = 0,
    changed = 0,
  }
end

---@param path string
---@param options? { mark_folders?: boolean } ends their names with a slash
---@return string[]?, string?
function fs.list(path, options)
  local name = bundled(path)
  if not name then
    return native.list(fs.resolve(path), options and options.mark_folders)
  end
  local names = {}
  for _, file in ipairs(bundled_names(name)) do
    local first = file:match(options and options.mark_folders and "^[^/]+/?" or "^[^/]+")
    if first ~= names[#names] then
      names[#names + 1] = first
    end
  end
  return names
end

---@param path string
---@param options? moonlet.WalkOptions
---@return string[]? files
---@return boolean|string truncated_or_why
function fs.walk(path, options)
  local name = bundled(path)
  if name then
    return bundled_names(name), false
  end
  return tasks.await(native.walk(fs.resolve(path), options or {}))
end

---@param path string
---@param options? { private?: boolean }
---@return true?, string?
function fs.mkdir(path, options)
  return native.mkdir(fs.resolve(path), options and options.private)
end

---@param path string
---@param options? { recursive?: boolean }
---@return true?, string?
function fs.remove(path, options)
  local itself = resolve_folder(path)
  if not itself then
    return nil, ('can\'t remove "%s": name the file or folder itself'):format(path)
  end
  return native.remove(itself, options and options.recursive)
end

---@param path string
---@param target string
---@param options? { hard?: boolean }
---@return true?, string?
function fs.link(path, target, options)
  errors.expect(target, "string", "a link's target")
  local is_hard = options and options.hard
  return native.link(
    resolve_folder(path) or fs.resolve(path),
    is_hard and fs.resolve(target) or target,
    is_hard
  )
end

---@param root string
---@param options moonlet.SnapshotOptions
---@return moonlet.Snapshot?, string?
function fs.snapshot(root, options)
  return require("runtime.snapshot")(root, options)
end

return fs
