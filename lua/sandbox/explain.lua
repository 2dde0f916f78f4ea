-- Telling from a command's output that the sandbox stopped it, and which option would let it pass.

local lists = require("std.lists")
local places = require("project.api").places

local fs = moonlet.fs

local MAX_BYTES = 16 * 1024
local MAX_LINE_BYTES = 600
---Some programs give the reason a few lines below the path.
local LINES_ABOVE = 3
local FILE_SIGNS = "(?i)permission denied|read-only file system|resource busy|operation not permitted"
  .. "|(?-i)EACCES|EROFS|EBUSY|AccessDeniedException"
local OUTSIDE_SIGNS = "(?i)network is unreachable|(?:could not|unable to) resolve host"
  .. "|failure in name resolution|name or service not known|no such host|(?-i)UnknownHostException|ENETUNREACH|EAI_AGAIN|ENOTFOUND"
local LOOPBACK_SIGNS = "(?i)connection refused|ECONNREFUSED|(?:failed to|couldn't|could not) connect"
local SOCKET_SIGNS =
  "(?i)socket|listen|bind|connect|/dev/(?:tcp|udp)|PermissionError: .Errno 13. Permission denied$"
---An overlay can't take over another group's folder, and pnpm wants the store that it had.
local CACHE_SIGNS =
  "Value too large for defined data type|EOVERFLOW|ERR_PNPM_UNEXPECTED_STORE|ERR_PNPM_ABORTED_REMOVE"
local CACHE_NOTE = "The sandbox keeps commands from changing the user's caches. If that is the cause, the option"
  .. " --sandbox-writable with the tool's cache folder lifts it."
local STALE_NOTE = "The sandbox kept git from updating %s, so that file now looks changed. Don't commit it."
  .. " It has to be restored outside the sandbox."
local COVERED_SIGNS = "No such file|can only add regular files|unsupported file type"
---With these, a line can succeed though a part of it has failed. Only the system's own wording counts then.
local HIDES_FAILURE, SYSTEM_WORDING = "[|;\n]", "[:%]] %u%l+[ -]%l[%l ]+%f[^%l ]"

---@type table<string, moonlet.Regex>
local compiled = setmetatable({}, {
  __index = function(known, source)
    known[source] = assert(moonlet.regex(source))
    return known[source]
  end,
})

---@param text string
---@return string[] paths that its words may be
local function paths_in(text)
  local found = {}
  for quote, word in text:gmatch("('?)([%w_./~@+-]*[%w_])") do
    -- A program puts its own name first.
    local is_program = text:sub(1, #word + 1) == word .. ":" and word:find("bin/")
    -- Git names its own files from the repository's root.
    local path = word:find("^%.git/") and (moonlet.paths.repo or ".") .. "/" .. word or word
    found[#found + 1] = (quote ~= "" or word:find("[./]")) and not is_program and fs.resolve(path) or nil
  end
  return found
end

---@param path string that could not be written
---@return string path to add, which is never all of the home folder
local function to_add(path)
  local _, shared = require("project.api").repository.folders(moonlet.paths.workspace)
  if shared and places.is_within(path, shared) then
    return shared
  end
  local folder = path
  while not fs.stat(folder) do
    path, folder = folder, folder:match("^(.+)/") or "/"
  end
  local is_too_wide = require("sandbox.writable").holds_ours(folder)
  return is_too_wide and path ~= folder and path .. " (once that exists)" or is_too_wide and "PATH" or folder
end

---@param path string
---@param limits moonlet.Sandbox
---@return string? note
local function about_path(path, limits)
  local reasons = limits.reasons or {}
  local hidden, fixed = places.holder(path, limits.hidden), places.holder(path, limits.read_only)
  -- A folder that holds one of them can't be moved or removed.
  if not (hidden or fixed) and path ~= moonlet.paths.workspace and places.holder(path, limits.writable) then
    fixed = lists.find(lists.extend(lists.extend({}, limits.read_only), limits.hidden), function(inner)
      return places.is_within(inner, path)
    end)
  end
  local kept = hidden or fixed
  if kept and reasons[kept] then
    return ("The sandbox keeps %s from commands, because %s."):format(places.shown(kept), reasons[kept])
  elseif hidden then
    return ("The sandbox keeps %s from commands, because it may hold keys."):format(places.shown(hidden))
  elseif fixed then
    local note = "The sandbox keeps %s read-only, since it decides what runs outside. The option --sandbox-writable %s lifts that."
      .. " A command whose first line is `# outside-sandbox: WHY` asks to run outside."
    return note:format(places.shown(fixed), places.shown(fixed))
  end
end

---@param text string the line that has the sign, and those above it
---@param limits moonlet.Sandbox
---@param call moonlet.Call
---@return string? note
local function about_files(text, limits, call)
  local outside
  for _, path in ipairs(paths_in(text)) do
    local note = about_path(path, limits)
    if note then
      return note
    end
    outside = not (places.holder(path, limits.writable) or places.is_in_workspace(path)) and path or outside
  end
  if call.only_reads then
    return "This ran unasked, and so in a sandbox in which it can't change anything, nor read outside the workspace."
      .. " If it has to, make its first line `# outside-sandbox: WHY`, and the user is asked."
  elseif outside or text:find("os error") and not text:find("/") then
    local note = "The sandbox lets commands write only to the workspace and temporary folders. If that is the cause,"
      .. " the option --sandbox-writable %s lifts it."
    return note:format(outside and to_add(outside) or "PATH")
  end
end

---To root, a covered folder looks empty. To git, a covered file is a device.
---@param line string
---@param limits moonlet.Sandbox
---@return string? note
local function about_covered(line, limits)
  local path = lists.find(paths_in(line), function(named)
    return places.holder(named, limits.hidden)
  end)
  local advice = line:find("No such") and "" or " Leave it out, with -- . ':!PATH'."
  return path and about_path(path, limits) .. advice
end

---@param line string
---@param limits moonlet.Sandbox
---@return string? note
local function about_network(line, limits)
  if limits.network then
    return nil
  elseif limits.isolated and compiled[OUTSIDE_SIGNS]:find(line) then
    return "The sandbox reaches other hosts only through the proxy in $HTTPS_PROXY, for those of --sandbox-hosts."
      .. " The option --sandbox-network gives it the whole network."
  elseif limits.isolated and compiled[LOOPBACK_SIGNS]:find(line) then
    local note = "The sandbox has its own localhost, with only the servers that were started in it."
      .. " For one of the machine's, the option is --sandbox-hosts 127.0.0.1:%s."
    return note:format(line:match("port (%d+)") or line:match("[%d%]t][:/](%d%d+)") or "PORT")
  end
  local is_refused = compiled[FILE_SIGNS]:find(line) and compiled[SOCKET_SIGNS]:find(line)
  local has_failed = compiled[OUTSIDE_SIGNS]:find(line)
    or compiled[LOOPBACK_SIGNS]:find(line)
    or line:find("usable wildcard IP")
  if not limits.isolated and (is_refused or has_failed) then
    return "The sandbox has no network here, not even localhost. The option --sandbox-network gives it the whole network."
  end
end

---@param result moonlet.Result
---@param call moonlet.Call
---@param limits moonlet.Sandbox what the command ran under
---@param has_refusal boolean a host was refused, which is told apart
---@return string? note
return function(result, call, limits, has_refusal)
  local has_failed = result.is_error or ((result.details or {}).exit_code or 0) ~= 0
  local command = call.access.commands[1] or ""
  local stale = command:find("git ") and result.text:match("unable to unlink [old ]*'([^\n']+)'")
  if stale then
    return STALE_NOTE:format(stale)
  elseif not (has_failed or command:find(HIDES_FAILURE)) then
    return nil
  elseif limits.failure_note and result.text:find(limits.failure_note.sign) then
    return limits.failure_note.text
  end
  local lines = lists.lines(require("std.shorten").to_both_ends(result.text, MAX_BYTES))
  for index, line in ipairs(lines) do
    if #line < MAX_LINE_BYTES and (has_failed or line:find(SYSTEM_WORDING)) then
      local note = not (call.only_reads or has_refusal) and about_network(line, limits) or nil
      if not note and compiled[FILE_SIGNS]:find(line) then
        local first = not line:find("os error") and index or math.max(index - LINES_ABOVE, 1)
        note = about_files(table.concat(lines, "\n", first, index):sub(-4 * MAX_LINE_BYTES), limits, call)
      end
      note = note or compiled[CACHE_SIGNS]:find(line) and CACHE_NOTE or nil
      note = note or compiled[COVERED_SIGNS]:find(line) and about_covered(line, limits) or nil
      if note then
        return note
      end
    end
  end
end
