-- What the last start found. Looking at hundreds of files' times takes far less than reading them.

local fs = moonlet.fs

local VERSION = 2
---Fewer files than this are read as quickly as their cache.
local MIN_FILES = 20
local MAX_CACHES = 30
---A file may change again within one tick of its clock. Some file systems have only whole seconds.
local TICK, COARSE_TICK = 0.02, 2
local FOLDER = moonlet.paths.state .. "/skills"

local ABSENT = { changed = 0, inode = 0 }
---Formats for `string.pack`, which reads four times as fast as JSON does.
local COUNT, STAMP, PROBLEM, DEFINITION = "I4", "s2nj", "I2s2", "I2s2s2s4s4s4s4BBB"

---@param scan skills.Scan
---@param folders skills.Folder[]
---@return string
local function encode(scan, folders)
  local parts, numbers = {}, {}
  for number, folder in ipairs(folders) do
    numbers[folder] = number
  end
  local function put(format, ...)
    parts[#parts + 1] = string.pack(format, ...)
  end
  put(COUNT, #scan.stamps)
  for _, stamp in ipairs(scan.stamps) do
    put(STAMP, stamp.path, stamp.changed, stamp.inode)
  end
  put(COUNT, #scan.problems)
  for _, problem in ipairs(scan.problems) do
    put(PROBLEM, numbers[problem.folder], problem.text)
  end
  put(COUNT, #scan.definitions)
  for _, each in ipairs(scan.definitions) do
    put(
      DEFINITION,
      numbers[each.folder],
      each.path,
      each.name,
      each.ascii_name or "",
      each.description,
      each.usage or "",
      each.fields and moonlet.json.encode(each.fields) or "",
      each.is_unlisted and 1 or 0,
      each.has_no_command and 1 or 0,
      each.is_linked and 1 or 0
    )
  end
  return table.concat(parts)
end

---Raises if the bytes are damaged.
---@param bytes string
---@param kind skills.Kind
---@param folders skills.Folder[]
---@return skills.Scan? scan nil if anything has changed
local function decode(bytes, kind, folders)
  local scan, unpack = { definitions = {}, problems = {} }, string.unpack
  local count, at = unpack(COUNT, bytes)
  for _ = 1, count do
    local path, changed, inode, after = unpack(STAMP, bytes, at)
    local stat = fs.stat(path) or ABSENT
    if stat.changed ~= changed or stat.inode ~= inode then
      return nil
    end
    at = after
  end
  count, at = unpack(COUNT, bytes, at)
  for index = 1, count do
    local number, text, after = unpack(PROBLEM, bytes, at)
    scan.problems[index], at = { folder = assert(folders[number]), text = text }, after
  end
  count, at = unpack(COUNT, bytes, at)
  for index = 1, count do
    local number, path, name, ascii_name, description, usage, fields, is_unlisted, has_no_command, is_linked, after =
      unpack(DEFINITION, bytes, at)
    local folder = folders[number]
    scan.definitions[index] = {
      kind = kind,
      folder = folder,
      origin = folder.origin,
      pack = folder.pack,
      path = path,
      name = name,
      ascii_name = ascii_name ~= "" and ascii_name or nil,
      description = description,
      usage = usage ~= "" and usage or nil,
      fields = fields ~= "" and assert(moonlet.json.decode(fields)) or nil,
      is_unlisted = is_unlisted == 1,
      has_no_command = has_no_command == 1,
      is_linked = is_linked == 1,
    }
    at = after
  end
  return scan
end

---@param scan skills.Scan
---@param began number
---@return boolean
local function is_worth_keeping(scan, began)
  for _, stamp in ipairs(scan.stamps) do
    if began - stamp.changed < (stamp.changed % 1 == 0 and COARSE_TICK or TICK) then
      return false
    end
  end
  return #scan.definitions >= MIN_FILES and not (scan.lacks_trust or moonlet.settings.no_session)
end

---Trust in a project's links may have been for one run only.
---@param scan skills.Scan
---@return boolean
local function is_still_trusted(scan)
  for _, definition in ipairs(scan.definitions) do
    if definition.is_linked and not require("skills.definitions").may_read(definition) then
      return false
    end
  end
  return true
end

---@param kind skills.Kind
---@param folders skills.Folder[]
---@return skills.Scan
return function(kind, folders)
  local key = { VERSION, moonlet.version, kind, tostring(moonlet.settings.encoding) }
  for _, folder in ipairs(folders) do
    key[#key + 1] = folder.origin .. folder.path
  end
  local path = FOLDER .. "/" .. moonlet.hash(table.concat(key, "\n")):sub(1, 16)
  local is_whole, scan = pcall(decode, fs.read(path) or "", kind, folders)
  if is_whole and scan and is_still_trusted(scan) then
    return scan
  end
  local began = moonlet.now()
  scan = require("skills.scan")(kind, folders)
  if is_worth_keeping(scan, began) then
    if #(fs.list(FOLDER) or {}) >= MAX_CACHES then
      fs.remove(FOLDER, { recursive = true })
    end
    fs.write(path, encode(scan, folders), { private = true })
  end
  return scan
end
