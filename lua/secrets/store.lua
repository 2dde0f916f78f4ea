-- Named secrets: in the system keyring if its tool works, else in a file that only the user can read.
--
-- The file lists every name either way, so that asking for an unknown one starts no process.

local VERSION = 1
---Long enough to type the keyring's password.
local KEYRING_TIMEOUT = 60
---A keyring's tool may cut a longer value short, and still report success.
local SAFE_BYTES = 1024

local store = {}

local path = moonlet.paths.state .. "/secrets.json"

---A value always travels on standard input, where other users can't see it.
---@alias secret_store.Command fun(action: "set"|"get"|"delete", name: string, value?: string): string[], string?

---@type secret_store.Command
local function secret_tool_command(action, name, value)
  if action == "set" then
    return { "secret-tool", "store", "--label=moonlet " .. name, "service", "moonlet", "account", name },
      value
  end
  return { "secret-tool", action == "get" and "lookup" or "clear", "service", "moonlet", "account", name }
end

---@type secret_store.Command
local function macos_command(action, name, value)
  if action == "get" then
    return { "security", "find-generic-password", "-s", "moonlet", "-a", name, "-w" }
  elseif action == "delete" then
    return { "security", "delete-generic-password", "-s", "moonlet", "-a", name }
  end
  local hex = assert(value):gsub(".", function(byte)
    return ("%02x"):format(byte:byte())
  end)
  return { "security", "-i" }, ("add-generic-password -U -s moonlet -a %s -X %s\n"):format(name, hex)
end

local keyring_command = moonlet.os == "macos" and macos_command or secret_tool_command

---@param action "set"|"get"|"delete"
---@param name string
---@param value? string
---@return string? output
---@return string? why
local function keyring(action, name, value)
  local argv, input = keyring_command(action, name, value)
  local run, why =
    require("std.child").run({ argv = argv, input = input, stderr = "pipe", timeout = KEYRING_TIMEOUT })
  if not run then
    return nil, why
  elseif run.code ~= 0 then
    return nil, ("%s failed: %s"):format(argv[1], run.errors:match("[^\n]+") or "no reason given")
  end
  return (run.output:gsub("\n$", ""))
end

---@alias secret_store.Entries table<string, { value?: string, keyring?: true }>

---@param text? string nil if there is no file
---@return secret_store.Entries?, string?
local function parse(text)
  if not text then
    return {}
  end
  local file = moonlet.json.decode(text)
  if type(file) ~= "table" or file.version ~= VERSION or type(file.secrets) ~= "table" then
    return nil, path .. " is damaged or from a newer moonlet; mend it or move it away"
  end
  return file.secrets
end

---@return secret_store.Entries?, string?
local function read()
  local exists = moonlet.fs.stat(path)
  local text, why = moonlet.fs.read(path)
  if exists and not text then
    return nil, why
  end
  return parse(text)
end

---@param name string
---@param entry? table
---@return true?, string?
local function record(name, entry)
  return moonlet.fs.update(path, function(old)
    local entries, why = parse(old)
    if not entries then
      return nil, why
    end
    entries[name] = entry
    return moonlet.json.encode({ version = VERSION, secrets = entries }, { pretty = true }) .. "\n"
  end, { private = true })
end

---@param name string
---@return table? entry
---@return string? why
local function find(name)
  local entries, why = read()
  if not entries then
    return nil, why
  elseif not entries[name] then
    return nil, ('there is no secret "%s"; add it with /secret set %s'):format(name, name)
  end
  return entries[name]
end

---@param name string
---@return string? value
---@return string? why
function store.get(name)
  local entry, why = find(name)
  if not entry then
    return nil, why
  elseif entry.keyring then
    return keyring("get", name)
  end
  return entry.value
end

---@param name string
---@return boolean
function store.has(name)
  return find(name) ~= nil
end

---@param name string
---@param value string
---@param options? { is_internal: boolean } moonlet's own, whose name may have colons, which no placeholder can spell
---@return string? place where it is now
---@return string? why
function store.set(name, value, options)
  if not name:find(options and options.is_internal and "^%w[%w_.:-]*$" or "^%w[%w_.-]*$") then
    return nil, "a secret's name may hold only letters, digits and _.-"
  end
  local kept, refusal = keyring("set", name, value)
  if kept and #value > SAFE_BYTES and keyring("get", name) ~= value:gsub("\n$", "") then
    keyring("delete", name)
    kept, refusal = nil, "it is too long"
  end
  local recorded, why = record(name, kept and { keyring = true } or { value = value })
  if not recorded then
    return nil, why
  elseif kept then
    return "the system keyring"
  end
  return ("the file %s (mode 0600, not encrypted), since no keyring took it: %s"):format(path, refusal)
end

---@param name string
---@return true?, string?
function store.delete(name)
  local entry, why = find(name)
  if not entry then
    return nil, why
  elseif entry.keyring then
    local cleared, refusal = keyring("delete", name)
    if not cleared and keyring("get", name) then
      return nil, refusal
    elseif not cleared then
      warn(("%s; if the keyring still holds %s, remove it there"):format(refusal, name))
    end
  end
  return record(name, nil)
end

---@return string[]? lines a name and its place on each
---@return string? why
function store.list()
  local entries, why = read()
  if not entries then
    return nil, why
  end
  local lines = {}
  for name, entry in pairs(entries) do
    lines[#lines + 1] = ("%s (%s)"):format(name, entry.keyring and "keyring" or "file")
  end
  table.sort(lines)
  return lines
end

return store
