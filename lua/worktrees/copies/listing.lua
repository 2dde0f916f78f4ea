-- The files of a tree as git sees them, those of submodules and nested repositories included.

local Git = require("worktrees.git")
local places = require("project.api").places

local fs = moonlet.fs

local MAX_FILES, MAX_GIB = 200000, 2
local ALL = { "ls-files", "-z", "--cached", "--others", "--exclude-standard" }

---Paths are relative to the root.
---@class worktrees.Listing
---@field root string
---@field files string[] links included
---@field missing string[] git knows them, and they are gone
---@field folders string[] those that git takes for a file, such as an empty submodule
---@field repositories string[] the nested ones, each before those within it
---@field bytes integer

---@param listing worktrees.Listing
---@param git worktrees.Git
---@param args string[]
local function gather(listing, git, args)
  local prefix, previous = (git.cwd .. "/"):sub(#listing.root + 2), nil
  ---@type table<string, boolean>
  local is_real = {}
  local holds_state = places.is_within(moonlet.paths.state, listing.root)
  for entry in git:output(args):gmatch("[^\0]+") do
    local name = prefix .. entry:gsub("/$", "")
    local path = listing.root .. "/" .. name
    local folder = path:match("^(.*)/")
    if is_real[folder] == nil then
      is_real[folder] = fs.resolve(folder) == folder
        and not (holds_state and places.is_within(folder, moonlet.paths.state))
    end
    local stat = is_real[folder] and fs.stat(path, { follow = false })
    -- A file with a conflict is listed once for each side.
    if name ~= previous and stat and (stat.kind == "file" or stat.kind == "link") then
      listing.files[#listing.files + 1], listing.bytes = name, listing.bytes + stat.size
    elseif name ~= previous then
      table.insert(listing.missing, name)
      if stat and fs.stat(path .. "/.git") then
        table.insert(listing.repositories, name)
        gather(listing, Git.new(path), ALL)
      elseif stat and stat.kind == "folder" then
        table.insert(listing.folders, name)
      end
    end
    previous = name
    if #listing.files > MAX_FILES or listing.bytes > MAX_GIB << 30 then
      local problem = "%s is over the limit of %d files or %d GiB; name what is not needed in .gitignore"
      error(problem:format(listing.root, MAX_FILES, MAX_GIB), 0)
    end
  end
end

---Raises on failure.
---@param git worktrees.Git at the root
---@param which? string[] options of `ls-files`; by default, all that is not ignored
---@return worktrees.Listing
return function(git, which)
  local listing = { root = git.cwd, files = {}, missing = {}, folders = {}, repositories = {}, bytes = 0 }
  gather(listing, git, which and { "ls-files", "-z", "--exclude-standard", table.unpack(which) } or ALL)
  return listing
end
