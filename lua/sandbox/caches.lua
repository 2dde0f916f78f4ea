-- Caches for build tools. The user's own stay untouched, since what is planted in one later runs outside.
--
-- Where it can be done, a cache is overlaid: commands see it in its usual place, with all that it holds, and their
-- changes are stored apart. Otherwise a variable points the tool to an empty folder of the sandbox's.

local lists = require("std.lists")
local places = require("project.api").places
local support = require("sandbox.support")

local fs, paths = moonlet.fs, moonlet.paths

local MAX_AT_ONCE = 32

---@class sandbox.Cache
---@field [1] string the variable that says where it is
---@field [2] string where it is otherwise, from the home folder or from a variable's folder
---@field is_read? "offline"|"always" tools read the real one, so it is replaced only to download, or never
---@field settings? string[] files in it that a replacement links to

local PNPM = { "PNPM_HOME", "~/.local/share/pnpm" }
---@type sandbox.Cache[]
local CACHES = {
  { "XDG_CACHE_HOME", "~/.cache", is_read = "always" },
  { "PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip" },
  { "UV_CACHE_DIR", "$XDG_CACHE_HOME/uv" },
  { "GOCACHE", "$XDG_CACHE_HOME/go-build" },
  { "GOPATH", "~/go", is_read = "always" },
  { "GOMODCACHE", "$GOPATH/pkg/mod", is_read = "offline" },
  {
    "CARGO_HOME",
    "~/.cargo",
    is_read = "offline",
    settings = { "config", "config.toml", "credentials.toml" },
  },
  { "npm_config_cache", "~/.npm" },
  PNPM,
  { "MAVEN_USER_HOME", "~/.m2", is_read = "offline" },
  { "GRADLE_USER_HOME", "~/.gradle", settings = { "gradle.properties", "init.gradle", "init.d" } },
}

---@class sandbox.Caches
---@field overlays table<string, string>
---@field writable string[]
---@field env table<string, string>
---@field pnpm_store? string

local caches = {}

---Each project has its own, so that nothing planted in one reaches another.
---@return string
function caches.folder()
  return ("%s/sandbox/%s"):format(
    paths.state,
    moonlet.hash(require("project.api").original().project):sub(1, 16)
  )
end

---Two moonlets can't store an overlay's changes in one folder, so each takes the first that is free.
---@return string?
local function claim_storage()
  local kept = moonlet.store.sandbox_storage or {}
  moonlet.store.sandbox_storage = kept
  for number = 1, kept.folder and 0 or MAX_AT_ONCE do
    local folder = ("%s/overlays-%d"):format(caches.folder(), number)
    kept.lock = fs.mkdir(folder, { private = true }) and fs.lock(folder .. "/lock", { timeout = 0 })
    if kept.lock then
      kept.folder = folder
      break
    end
  end
  return kept.folder
end

---@param cache sandbox.Cache
---@param known table<string, string> where the earlier ones are
---@return string
local function locate(cache, known)
  local given = os.getenv(cache[1]) or os.getenv(cache[1]:upper()) or ""
  local path = given:match("^/[^:]*") or cache[2]:gsub("^%$([%u_]+)", known)
  return fs.resolve(path)
end

---@param made sandbox.Caches
---@param cache sandbox.Cache
---@param real string
---@return string folder
local function replace(made, cache, real)
  local folder = ("%s/%s"):format(caches.folder(), cache[1]:lower())
  fs.mkdir(caches.folder(), { private = true })
  fs.mkdir(folder)
  for _, name in ipairs(cache.settings or {}) do
    if fs.stat(real .. "/" .. name) then
      fs.link(folder .. "/" .. name, real .. "/" .. name)
    end
  end
  made.env[cache[1]] = folder
  table.insert(made.writable, folder)
  return folder
end

---@param granted string[] what can be written anyway
---@param storage? string for overlays
---@param may_download boolean
---@return sandbox.Caches
local function plan(granted, storage, may_download)
  local made, known = { overlays = {}, writable = {}, env = {} }, {}
  local covered = { table.unpack(granted) }
  for _, cache in ipairs(paths.home and CACHES or {}) do
    local folder = locate(cache, known)
    local exists = (fs.stat(folder) or {}).kind == "folder"
    -- Under an overlay, changes to the workspace would never reach the real one.
    local holds_more = lists.find({ paths.state, paths.config, table.unpack(covered) }, function(path)
      return places.is_within(path, folder)
    end)
    local is_needed = exists and (cache.is_read == "always" or cache.is_read and not may_download)
    if places.holder(folder, covered) then
      known[cache[1]] = folder
    elseif storage and exists and not holds_more then
      made.overlays[folder] = ("%s/%s-%s"):format(storage, cache[1]:lower(), moonlet.hash(folder):sub(1, 8))
      known[cache[1]], covered[#covered + 1] = folder, folder
    elseif is_needed then
      known[cache[1]] = folder
    else
      local replacement = replace(made, cache, folder)
      known[cache[1]], covered[#covered + 1] = replacement, replacement
    end
  end
  -- Maven has no variable for its repository.
  local maven = made.env.MAVEN_USER_HOME
  made.env.MAVEN_OPTS = maven and ("-Dmaven.repo.local=%s/repository"):format(maven)
  return made
end

---@type sandbox.Caches?
local chosen

---@return string? home of pnpm, if that is installed and keeps its store in the usual place
local function pnpm_home()
  if
    not (paths.home and require("project.api").is_installed("pnpm")) or os.getenv("npm_config_store_dir")
  then
    return nil
  end
  local settings = (fs.read("~/.config/pnpm/rc") or "")
    .. (fs.read("~/.npmrc") or "")
    .. (fs.read(".npmrc") or "")
  return not settings:find("store%-dir") and locate(PNPM, {}) or nil
end

---@param limits moonlet.Sandbox
---@return sandbox.Caches
local function choose(limits)
  -- A project remembers where its store is, so that must be the same place inside and outside.
  local pnpm = limits.isolated and pnpm_home()
  if pnpm then
    fs.mkdir(pnpm)
  end
  local may_download = limits.network or limits.isolated or false
  local made = plan(limits.writable, limits.isolated and claim_storage() or nil, may_download)
  if next(made.overlays) and support.try({ isolated = true, overlays = made.overlays }) then
    return plan(limits.writable, nil, limits.network or require("sandbox.hosts").named()[1] ~= nil)
  end
  made.pnpm_store = pnpm and made.overlays[pnpm] and pnpm .. "/store" or nil
  return made
end

---@param limits moonlet.Sandbox
---@param event moonlet.ProcessOptions
function caches.provide(limits, event)
  local env = assert(event.env)
  chosen = chosen or choose(limits)
  limits.overlays = chosen.overlays
  lists.extend(limits.writable, chosen.writable)
  -- pnpm would leave a store that it can't make links from. npm warns of this variable, so it is not always set.
  if chosen.pnpm_store and (table.concat(event.argv, " "):find("pnpm") or fs.stat("pnpm-lock.yaml")) then
    env.npm_config_store_dir, env.pnpm_config_store_dir = chosen.pnpm_store, chosen.pnpm_store
  end
  for name, value in pairs(chosen.env) do
    env[name] = name == "MAVEN_OPTS" and ("%s %s"):format(env[name] or os.getenv(name) or "", value) or value
  end
end

return caches
