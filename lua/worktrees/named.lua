-- The worktrees of --worktree. They are in the state folder, so the user's checkout has no trace of them.

local Git = require("worktrees.git")
local filters = require("worktrees.filters")
local include = require("worktrees.include")
local must = require("worktrees.must")
local project = require("project.api")
local submodules = require("worktrees.submodules")

local fs, json, paths = moonlet.fs, moonlet.json, moonlet.paths

local VERSION = 1
local MAX_NAME_BYTES = 200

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
    or error(
      ("%s is in no git checkout; start in one, or run `git init` and commit"):format(paths.workspace),
      0
    )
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
---@return string
local function record_path(name)
  return ("%s/.%s.json"):format(group(), (name:gsub("/", "+")))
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
  must(fs.write(record_path(record.name), json.encode(record) .. "\n", { private = true }))
end

---@return worktrees.Record[]
function named.list()
  local records = {}
  for _, file in ipairs(project.original().repo and fs.list(group()) or {}) do
    records[#records + 1] = file:find("^%..+%.json$") and read_record(group() .. "/" .. file) or nil
  end
  return records
end

---Removes the files, and all record of the worktree. Its branch stays.
---@param name string
function named.remove(name)
  local root = named.root_of(name)
  require("worktrees.copies.folders").remove_tree(root)
  submodules.unregister(named.checkout(), root)
  fs.remove(require("worktrees.presence").folder(root), { recursive = true })
  fs.remove(record_path(name))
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

---@param git worktrees.Git
---@param name string
---@return string[]? options for `git worktree add` that make the branch, unless it exists
local function new_branch(git, name)
  if git:commit_of("refs/heads/" .. name) then
    return nil
  elseif git:commit_of("refs/remotes/" .. name) then
    error(("%s is a remote's branch; give its name without the remote's"):format(name), 0)
  elseif not git:commit_of("HEAD") then
    error("the repository has no commit yet; make one first", 0)
  end
  local remote =
    git:output({ "for-each-ref", "--format=%(refname)", "refs/remotes/*/" .. name }):match("^([^\n]+)\n$")
  return { "-b", name, remote }
end

---@param name string
---@param earlier? worktrees.Record of a worktree that is gone, or that a kill has left half made
local function make(name, earlier)
  local checkout, root = named.checkout(), named.root_of(name)
  local git = filters.to_write(checkout)
  local branch = new_branch(git, name)
  if earlier then
    named.remove(name)
  elseif fs.stat(root) then
    error(root .. " is in the way; move it", 0)
  end
  local has_own_branch = branch ~= nil or earlier ~= nil and earlier.has_own_branch
  ---@type worktrees.Record
  local record = { version = VERSION, name = name, has_own_branch = has_own_branch, stage = "making" }
  require("worktrees.origin")(group(), checkout)
  save(record)
  local is_made, why = pcall(function()
    git:output({ "worktree", "add", "-q", root, table.unpack(branch or { name }) })
    submodules.add(checkout, root)
    include.bring(git, root)
  end)
  if not is_made then
    -- Nothing has run in it yet, so nothing is lost with it.
    named.remove(name)
    if branch then
      git:run({ "branch", "-D", name })
    end
    error(why, 0)
  end
  record.stage = "made"
  save(record)
  local is_dirty = git:output({ "status", "--porcelain" }) ~= ""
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
    local record = read_record(record_path(name))
    if record and record.name ~= name then
      error(
        ('the worktree "%s" has the folder that it would need; choose another name'):format(record.name),
        0
      )
    elseif not (record and record.stage ~= "making" and fs.stat(root)) then
      make(name, record)
    end
  end
  local workspace = root .. project.original().workspace:sub(#checkout + 1)
  must(fs.mkdir(workspace))
  move_to(workspace)
end

---Runs the set-up command, unless it has succeeded here before.
---@param agent moonlet.Agent
---@return true?, string?
function named.set_up(agent)
  local record = moonlet.settings.worktree_setup and read_record(record_path(moonlet.settings.worktree))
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
