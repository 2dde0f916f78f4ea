-- The worktrees of --worktree. They are in the state folder, so the user's checkout has no trace of them.

local Git = require("worktrees.git")
local include = require("worktrees.include")
local must = require("worktrees.must")
local project = require("project.api")

local fs, json, paths = moonlet.fs, moonlet.json, moonlet.paths

local VERSION = 1
local MAX_NAME_BYTES = 200
local DRIVERS = [[^(filter|merge)\..*\.(clean|smudge|process|driver)$]]

---What is stored beside a worktree.
---@class worktrees.Record
---@field version integer
---@field name string
---@field has_own_branch boolean moonlet made the branch
---@field stage "making"|"made"|"set_up"

local named = {}

---@return string root of the user's checkout
function named.checkout()
  return project.original().repo
    or error(("%s is in no git repository; run `git init` and commit first"):format(paths.workspace), 0)
end

---@return string folder that holds this repository's worktrees
local function group()
  local root = named.checkout()
  return ("%s/worktrees/%s-%s"):format(
    paths.state,
    root:match("[%w_-]*$"):sub(-40),
    moonlet.hash(root):sub(1, 8)
  )
end

---@param name string
---@return string
function named.root_of(name)
  return group() .. "/" .. name:gsub("/", "+")
end

---A branch's name never begins with a dot.
---@param name string
---@param ending string
---@return string
local function beside(name, ending)
  return ("%s/.%s.%s"):format(group(), name:gsub("/", "+"), ending)
end

---@param path string
---@return worktrees.Record?
local function read_record(path)
  local text = fs.read(path)
  local record = text and json.decode(text)
  if text and (type(record) ~= "table" or record.version ~= VERSION) then
    error(path .. " is damaged or from a newer moonlet; the worktree beside it is left alone", 0)
  end
  return record
end

---@param record worktrees.Record
local function save(record)
  must(fs.write(beside(record.name, "json"), json.encode(record) .. "\n", { private = true }))
end

---@return worktrees.Record[]
function named.list()
  local records = {}
  for _, file in ipairs(project.original().repo and fs.list(group()) or {}) do
    records[#records + 1] = file:find("^%..+%.json$") and read_record(group() .. "/" .. file) or nil
  end
  return records
end

---@param name string
function named.forget(name)
  fs.remove(beside(name, "json"))
  fs.remove(beside(name, "lock"))
end

---@param name string
---@return moonlet.Lock? lock nil while a moonlet works there
function named.lock(name)
  return (fs.lock(beside(name, "lock"), { timeout = 0 }))
end

---Without its filters, git would check out and commit the wrong bytes, as for LFS. Those that the repository's own
---config names can run anything, so they need trust.
---@param root string of a working tree
---@return worktrees.Git
function named.git_with_filters(root)
  local listed = Git.new(root):run({ "config", "--show-scope", "--get-regexp", DRIVERS }).output
  local own = table.concat(assert(moonlet.regex([[(?m)^(?:local|worktree)\s.*$]])):all(listed), "\n")
  local description = ("a git config that names programs (%s)"):format(own:gsub("%f[^\n%z]%a+%s", ""))
  local name = "git programs " .. moonlet.hash(own):sub(1, 8)
  if not moonlet.trust({ name = name, content = own, description = description }) then
    error(
      ("this repository has %s; pass --trust, or agree when moonlet asks in a terminal"):format(description),
      0
    )
  end
  return Git.new(root, { GIT_DIR = assert(project.repository.folders(root)), GIT_LITERAL_PATHSPECS = "1" })
end

---@param root string
---@return { path: string, commit: string }[] submodules as its index has them
function named.submodules(root)
  local found = {}
  local entries = fs.stat(root .. "/.gitmodules") and Git.new(root):names({ "ls-files", "-z", "--stage" })
  for _, entry in ipairs(entries or {}) do
    local commit, path = entry:match("^160000 (%x+) %d\t(.*)$")
    found[#found + 1] = commit and { path = "/" .. path, commit = commit }
  end
  return found
end

---Each becomes a worktree of the checkout's own submodule, which needs no network, and shares its commits.
---@param source string
---@param root string
local function add_submodules(source, root)
  for _, submodule in ipairs(named.submodules(root)) do
    local from, to = source .. submodule.path, root .. submodule.path
    if fs.stat(from .. "/.git") and Git.new(from):ask({ "cat-file", "-e", submodule.commit }) then
      named.git_with_filters(from):output({ "worktree", "add", "-q", "-f", "--detach", to, submodule.commit })
      add_submodules(from, to)
    elseif fs.stat(from .. "/.git") then
      warn(("the submodule %s stays empty, as its commit is not fetched"):format(submodule.path:sub(2)))
    end
  end
end

---Removes the files, and git's record of the worktree and of those of its submodules. The branch stays.
---@param root string
function named.remove_tree(root)
  require("worktrees.copies.folders").remove_tree(root)
  local function unregister(source, tree)
    -- The second --force is for the lock that a killed `git worktree add` leaves.
    Git.new(source):run({ "worktree", "remove", "--force", "--force", tree })
    for _, submodule in ipairs(named.submodules(source)) do
      if fs.stat(source .. submodule.path .. "/.git") then
        unregister(source .. submodule.path, tree .. submodule.path)
      end
    end
  end
  unregister(named.checkout(), root)
end

---@param git worktrees.Git
---@param name string
local function check_name(git, name)
  local is_valid = #name <= MAX_NAME_BYTES
    and git:ask({ "check-ref-format", "refs/heads/" .. name })
    and not (name:find("^%-") or name == "HEAD" or name == "@")
  if not is_valid then
    error(
      ("%s can't be a branch's name; give one such as fix-parser before the task"):format(json.encode(name)),
      0
    )
  end
end

---@param name string
---@param earlier? worktrees.Record of a worktree that is gone, or was never whole
local function make(name, earlier)
  local checkout, root = named.checkout(), named.root_of(name)
  local git = named.git_with_filters(checkout)
  local has_branch = git:ask({ "rev-parse", "--verify", "-q", "refs/heads/" .. name }) ~= nil
  if not (has_branch or git:ask({ "rev-parse", "--verify", "-q", "HEAD" })) then
    error("the repository has no commit yet; make one first", 0)
  elseif earlier then
    named.remove_tree(root)
  elseif fs.stat(root) then
    error(root .. " is in the way; move it", 0)
  end
  local has_own_branch = not has_branch or earlier ~= nil and earlier.has_own_branch
  ---@type worktrees.Record
  local record = { version = VERSION, name = name, has_own_branch = has_own_branch, stage = "making" }
  must(fs.write(group() .. "/.origin", json.encode({ root = checkout }) .. "\n", { private = true }))
  save(record)
  local is_made, why = pcall(function()
    git:output(
      has_branch and { "worktree", "add", "-q", root, name } or { "worktree", "add", "-q", "-b", name, root }
    )
    add_submodules(checkout, root)
    include.bring(git, root)
  end)
  if not is_made then
    named.remove_tree(root)
    named.forget(name)
    if not has_branch then
      git:run({ "branch", "-D", name })
    end
    error(why, 0)
  end
  record.stage = "made"
  save(record)
  local is_dirty = Git.new(checkout):output({ "status", "--porcelain" }) ~= ""
  local caveat = is_dirty and " Your uncommitted changes are not in it." or ""
  moonlet.call("show", {
    type = "notice",
    level = "info",
    text = ("Made the worktree %s, in %s.%s"):format(name, root, caveat),
  })
end

---The project is the same, so the user has had this load's questions and warnings already.
---@param workspace string
local function move_to(workspace)
  local _ <close> = moonlet.on("ask", function()
    return nil, "it was asked already"
  end, { order = "outermost" })
  local _ <close> = moonlet.on("show", function() end, { order = "outermost" })
  must(moonlet.reload({ dir = workspace }))
end

---Makes the worktree if need be, and moves there. Raises on failure.
---@param name string
---@param words string[] of the command line
function named.enter(name, words)
  local checkout = named.checkout()
  if words[1] == "/acp" then
    error("an editor chooses the folder itself; open the worktree there", 0)
  end
  check_name(Git.new(checkout), name)
  local root = named.root_of(name)
  do
    must(fs.mkdir(group(), { private = true }))
    local _ <close> = must(fs.lock(group() .. "/.lock"))
    local record = read_record(beside(name, "json"))
    if record and record.name ~= name then
      error(
        ('the worktree "%s" has the folder that it would need; choose another name'):format(record.name),
        0
      )
    elseif not (record and record.stage ~= "making" and fs.stat(root)) then
      make(name, record)
    end
    moonlet.store.worktree_lock = named.lock(name)
  end
  local workspace = root .. project.original().workspace:sub(#checkout + 1)
  must(fs.mkdir(workspace))
  move_to(workspace)
end

---Runs the set-up command, unless it has succeeded here before.
---@param agent moonlet.Agent
---@return true?, string?
function named.set_up(agent)
  local record = moonlet.settings.worktree_setup and read_record(beside(moonlet.settings.worktree, "json"))
  if not record or record.stage == "set_up" then
    return true
  end
  local is_done, why = include.run_setup(agent)
  if is_done then
    record.stage = "set_up"
    save(record)
  end
  return is_done, why
end

return named
