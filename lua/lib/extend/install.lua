-- /install: packs of scripts, skills, subagents and commands, each a copy of one commit of a git repository.

local child = require("child")
local fs, json = moonlet.fs, moonlet.json

local PACKS = moonlet.paths.config .. "/packs"
local PIN = "/.pin.json"
local PIN_VERSION = 1
local TIMEOUT = 300
local CONTENTS = { "lua", "skills", "agents", "commands" }

---@class install.Pin
---@field version? integer
---@field url string
---@field ref? string the branch, tag or commit that was asked for
---@field commit? string

local install = {}

---The user's own git settings apply, as a private repository needs their credentials.
---@param ... string
---@return string? output
---@return string? why
local function git(...)
  local finished, why = child.run({
    argv = { "git", "-c", "core.hooksPath=/dev/null", "-c", "protocol.ext.allow=never", ... },
    env = { GIT_TERMINAL_PROMPT = "0", GIT_DIR = false, GIT_WORK_TREE = false, GIT_INDEX_FILE = false },
    stderr = "pipe",
    timeout = TIMEOUT,
  })
  if finished and finished.code == 0 then
    return (finished.output:gsub("%s+$", ""))
  end
  return nil,
    why or finished and finished.code and finished.errors:gsub("%s+$", "") or ("git took over %d s"):format(
      TIMEOUT
    )
end

---@param pin install.Pin gets its `commit`
---@param folder string
---@return string? problem
local function download(pin, folder)
  -- A link in a pack could show any of the user's files to the model, as a skill.
  local cloned, why =
    git("clone", "--quiet", "--no-checkout", "-c", "core.symlinks=false", "--", pin.url, folder)
  if not cloned then
    return why
  end
  local function commit_of(ref)
    return git("-C", folder, "rev-parse", "--verify", "--quiet", "--end-of-options", ref .. "^{commit}")
  end
  pin.commit = commit_of(pin.ref or "HEAD") or pin.ref and commit_of("origin/" .. pin.ref)
  if not pin.commit then
    return ("the repository has no %s"):format(
      pin.ref and 'branch, tag or commit "' .. pin.ref .. '"' or "commits"
    )
  end
  pin.version = PIN_VERSION
  return select(2, git("-C", folder, "checkout", "--quiet", "--detach", pin.commit))
    or select(2, fs.remove(folder .. "/.git", { recursive = true }))
    or select(2, fs.write(folder .. PIN, json.encode(pin, { pretty = true }) .. "\n", { private = true }))
end

---@param name string
---@return install.Pin?, string?
local function pin_of(name)
  local pin = json.decode(fs.read(PACKS .. "/" .. name .. PIN) or "")
  if
    type(pin) == "table"
    and pin.version == PIN_VERSION
    and type(pin.url) == "string"
    and type(pin.commit) == "string"
  then
    return pin
  end
  return nil, name .. ": not from /install, or from a newer moonlet"
end

---@param name string
---@return string
local function describe(name)
  local pin, why = pin_of(name)
  local url = pin and pin.url:gsub("//[^/]*@", "//") .. (pin.ref and "#" .. pin.ref or "")
  return pin and ("%s %s %s"):format(name, pin.commit:sub(1, 12), url) or why --[[@as string]]
end

---@param folder string
---@return string
local function contents_of(folder)
  local lines = {}
  for _, kind in ipairs(CONTENTS) do
    local names = fs.list(folder .. "/" .. kind)
    lines[#lines + 1] = names and ("\n  %s/: %s"):format(kind, table.concat(names, ", "))
  end
  return table.concat(lines)
end

---Puts the pack in place only if all of it loads. Otherwise what was there stays.
---@param name string
---@param pin install.Pin
---@return string?, string?
local function put(name, pin)
  local folder, scratch =
    PACKS .. "/" .. name, ("%s/.pack-%s"):format(moonlet.paths.config, moonlet.random(4))
  local new, old, before = scratch .. "/new", scratch .. "/old", pin.commit
  local is_on_trial = false
  local _ <close> = moonlet.defer(function()
    if is_on_trial then
      os.rename(folder, new)
      os.rename(old, folder)
    end
    fs.remove(scratch, { recursive = true })
  end)
  local problem = select(2, fs.mkdir(PACKS)) or download(pin, new)
  if not problem and pin.commit == before then
    return "Up to date: " .. describe(name)
  elseif not problem and contents_of(new) == "" then
    problem = "it has none of the folders " .. table.concat(CONTENTS, ", ")
  elseif not problem then
    problem = fs.stat(folder) and select(2, os.rename(folder, old))
    is_on_trial = not problem
    problem = problem or select(2, os.rename(new, folder)) or select(2, moonlet.reload())
  end
  if problem then
    return nil,
      ("%s was not %s: %s"):format(
        name,
        before and "updated" or "installed",
        problem:gsub("\nNo pack is.*", "")
      )
  end
  is_on_trial = false
  return ("%s %s%s"):format(before and "Updated" or "Installed", describe(name), contents_of(folder))
end

---@param address string
---@return string?, string?
local function add(address)
  local url, ref = address:match("^(.+)#([^#]+)$")
  url = url or address
  url = fs.stat(url) and fs.resolve(url) or url
  local name = url:gsub("/+$", ""):gsub("/?%.git$", ""):match("[/:](%w[%w_.-]*)$")
  if not name then
    return nil, ("%s is neither a git URL nor a folder whose name is letters, digits and _.-"):format(address)
  elseif fs.stat(PACKS .. "/" .. name) then
    return nil, ("%s is installed already; use /install update %s, or remove it"):format(name, name)
  end
  return put(name, { url = url, ref = ref })
end

---@param names string[]
---@param ref? string
---@return moonlet.Result
local function update(names, ref)
  local lines, has_failed = {}, false
  for index, name in ipairs(names) do
    local text
    local pin, why = pin_of(name)
    if pin then
      pin.ref = ref or pin.ref
      text, why = put(name, pin)
    end
    lines[index], has_failed = text or why, has_failed or not text
  end
  return { text = table.concat(lines, "\n"), is_error = has_failed }
end

---@return string[]
function install.complete()
  local words = { "list" }
  for _, name in ipairs(fs.list(PACKS) or {}) do
    table.move({ "update " .. name, "remove " .. name }, 1, 2, #words + 1, words)
  end
  return words
end

---@param text string
---@return moonlet.Result|string|nil, string?
function install.run(text)
  local names, verb, rest = fs.list(PACKS) or {}, text:match("^(%S*)%s*(.*)$")
  local name, ref = rest:match("^(%w[%w_.-]*)#?(%S*)$")
  if (verb == "list" or verb == "" or verb == "update") and rest == "" and not names[1] then
    return "No packs are installed. /install GIT-URL adds one."
  elseif text == "list" or text == "" then
    for index, pack in ipairs(names) do
      names[index] = describe(pack)
    end
    return table.concat(names, "\n")
  elseif text == "update" then
    return update(names)
  elseif verb ~= "list" and verb ~= "update" and verb ~= "remove" then
    return add(text)
  elseif verb == "list" or not name or (verb == "remove" and name ~= rest) then
    return nil
  elseif not fs.stat(PACKS .. "/" .. name) then
    return nil, ('no pack is named "%s"%s'):format(name, moonlet.text.suggest(name, names))
  elseif verb == "update" then
    return update({ name }, ref ~= "" and ref or nil)
  end
  local removed, why = fs.remove(PACKS .. "/" .. name, { recursive = true })
  local problem = removed and select(2, moonlet.reload())
  return removed
    and "Removed " .. name .. (problem and ", but its scripts stay until a reload: " .. problem or "."),
    why
end

return install
