-- Which worktrees have a moonlet at work. Each of those holds one of the locks in a folder beside its worktree.

local fs = moonlet.fs

local MAX_AT_ONCE = 256

local presence = {}

---@param root string
---@return string
function presence.folder(root)
  return (root:gsub("[^/]*$", ".%0.users", 1))
end

---Says that this process works where it now is, and no longer where it was.
function presence.note()
  local root, store = (moonlet.paths._stand_in or {}).root, moonlet.store
  if store.worktree_presence then
    store.worktree_presence:close()
  end
  store.worktree_presence = nil
  for number = 1, root and fs.mkdir(presence.folder(root)) and MAX_AT_ONCE or 0 do
    store.worktree_presence = store.worktree_presence
      or fs.lock(presence.folder(root) .. "/" .. number, { timeout = 0 })
  end
end

---@param root string
---@return boolean
function presence.is_in_use(root)
  for _, name in ipairs(fs.list(presence.folder(root)) or {}) do
    local lock <close> = fs.lock(presence.folder(root) .. "/" .. name, { timeout = 0 })
    if not lock then
      return true
    end
  end
  return false
end

return presence
