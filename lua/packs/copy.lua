-- Copying a pack's files. Plugins share files through links, so one that stays within the source is followed.
-- Any other could show the user's files to the model, as a skill.

local is_within = require("project.api").places.is_within

local fs = moonlet.fs

local MAX_FILES, MAX_MIB = 20000, 512

---@alias packs.File { from: string, to: string, mode: integer }

---@param tree packs.Tree
---@return packs.File[]? files
---@return string[]|string left_out_or_why
local function list(tree)
  local files, left_out, is_open, entries, bytes = {}, {}, {}, 0, 0
  ---@return boolean is_within_limits
  local function visit(folder, relative)
    is_open[folder] = true
    for _, name in ipairs(fs.list(folder) or {}) do
      local real, to = fs.resolve(folder .. "/" .. name), relative .. name
      local stat = fs.stat(real) or {}
      entries, bytes = entries + 1, bytes + (stat.kind == "file" and stat.size or 0)
      if entries > MAX_FILES or bytes > MAX_MIB * 1024 * 1024 then
        return false
      elseif not (stat.kind and is_within(real, tree.top)) or is_open[real] then
        table.insert(left_out, to .. ": it links to nothing, out of the source, or in a circle")
      elseif stat.kind == "file" and name ~= ".git" then
        table.insert(files, { from = real, to = to, mode = stat.mode & tonumber("777", 8) })
      elseif
        stat.kind == "folder"
        and name ~= ".git"
        and real ~= moonlet.paths.config
        and not visit(real, to .. "/")
      then
        return false
      end
    end
    is_open[folder] = nil
    return true
  end
  if not visit(tree.folder, "") then
    return nil, ("it is over the limit of %d files or %d MiB"):format(MAX_FILES, MAX_MIB)
  end
  return files, left_out
end

---@param tree packs.Tree
---@param target string
---@return string? commit the tree's, or else a hash of the files
---@return string[]|string left_out_or_why
return function(tree, target)
  local files, left_out = list(tree)
  if not files then
    return nil, left_out
  end
  local hashes = {}
  for _, file in ipairs(files) do
    -- Lets an interrupt in.
    moonlet.sleep(0)
    local is_copied, why = fs.copy(file.from, target .. "/" .. file.to, { mode = file.mode })
    if not is_copied then
      return nil, why --[[@as string]]
    end
    hashes[#hashes + 1] = not tree.commit and ("%s %o %s"):format(fs.hash(file.from), file.mode, file.to)
      or nil
  end
  return tree.commit or moonlet.hash(table.concat(hashes, "\n")), left_out
end
