-- A git repository's own settings and hooks, which git obeys without asking.

local fs = moonlet.fs

local MAX_BYTES = 256 * 1024

local repository = {}

---@param path string of one of git's small files
---@return string text empty if there is none
function repository.read(path)
  return fs.read(path, { limit = MAX_BYTES }) or ""
end

---@param base string
---@param path? string as one of those files gives it
---@return string?
function repository.follow(base, path)
  return path and fs.resolve(path:find("^/") and path or base .. "/" .. path)
end

local read, follow = repository.read, repository.follow

---@param folder string
---@return string? own the git folder of the working tree around `folder`
---@return string? shared the one that has the settings and hooks; another only for a linked worktree
---@return string? root of that working tree
function repository.folders(folder)
  ---@type string?
  local here = folder
  while here and not fs.stat(here .. "/.git") do
    here = here:match("^(.*)/")
  end
  local own = here and follow(here, read(here .. "/.git"):match("^gitdir: ([^\r\n]+)") or ".git")
  return own, own and (follow(own, read(own .. "/commondir"):match("[^\r\n]+")) or own), here
end

---@param folder string
---@return string? root of the working tree around it
function repository.root(folder)
  return (select(3, repository.folders(folder)))
end

---A clone can bring a folder that git takes for a repository, with settings of its own.
---@param folder string?
---@return boolean
function repository.may_be_in_bare(folder)
  while folder and not fs.stat(folder .. "/.git/HEAD") do
    if fs.stat(folder .. "/HEAD", { follow = false }) then
      return true
    end
    folder = folder:match("^(.*)/")
  end
  return false
end

---@param folder string
---@return string stamp which changes when the index of its repository does
function repository.index_stamp(folder)
  local stat = fs.stat((repository.folders(folder) or folder) .. "/index") or {}
  return ("%s %s"):format(stat.inode, stat.changed)
end

return repository
