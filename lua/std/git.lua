-- Running git in a repository that may be a stranger's, or that a sandboxed command has written to.
--
-- Git can't be told to skip a repository's config, so each key that names a program is overridden.
-- Nothing reaches the network.

local child = require("std.child")
local lists = require("std.lists")

local OVERRIDES = {
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "core.alternateRefsCommand=true",
  "core.quotePath=false",
  "color.ui=false",
  "gc.auto=0",
  "maintenance.auto=false",
  "log.showSignature=false",
  "commit.gpgSign=false",
  "tag.gpgSign=false",
  "gpg.program=false",
  "gpg.x509.program=false",
  "gpg.ssh.program=false",
  "diff.submodule=short",
  "status.submoduleSummary=false",
  "submodule.recurse=false",
}
---A submodule has a config of its own, so git must not look into its files.
local PLAIN_DIFF = { "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty" }
local FLAGS = {
  diff = PLAIN_DIFF,
  log = PLAIN_DIFF,
  show = PLAIN_DIFF,
  blame = { "--no-textconv" },
  status = { "--ignore-submodules=dirty" },
}
---Keys with a name of the repository's choosing in the middle.
local DRIVERS = [[^(filter|merge|hook)\..*\.(clean|smudge|process|required|driver|command)$]]

---@class git.Options
---@field args string[] the subcommand comes first
---@field cwd? string
---@field env? table<string, string|false> a `GIT_DIR` here is taken to be the caller's own, and safe
---@field input? string
---@field limit? integer
---@field timeout? number

local git = {}

---@param extra? table<string, string|false>
---@return table<string, string|false>
local function environment(extra)
  local env = {}
  for name in pairs(moonlet.env()) do
    if name:find("^GIT_") and not (name:find("^GIT_AUTHOR_") or name:find("^GIT_COMMITTER_")) then
      env[name] = false
    end
  end
  env.GIT_ALLOW_PROTOCOL, env.GIT_TERMINAL_PROMPT, env.GIT_EDITOR = "", "0", "true"
  env.GIT_OPTIONAL_LOCKS, env.LC_ALL = "0", "C"
  for name, value in pairs(extra or {}) do
    env[name] = value
  end
  return env
end

---@param cwd? string
---@param env table<string, string|false>
---@return string[]? keys
---@return string? why
local function drivers(cwd, env)
  local argv = { "git", "--no-pager", "config", "--null", "--name-only", "--get-regexp", DRIVERS }
  local listed, why = child.run({ argv = argv, cwd = cwd, env = env, stderr = "pipe" })
  if not listed then
    return nil, why
  elseif listed.truncated or not (listed.code == 0 or listed.code == 1) then
    return nil, "can't read git's config: " .. listed.errors
  end
  local keys = {}
  for key in listed.output:gmatch("[^\0]+") do
    keys[#keys + 1] = key
  end
  return keys
end

---Like `child.run`, with git's messages in `errors`.
---@param options git.Options
---@return child.Finished?, string?
function git.run(options)
  if type(options) ~= "table" or type(options.args) ~= "table" then
    error('run takes a list as `args`, as in run { args = { "log", "-3" } }', 0)
  end
  local env, argv = environment(options.env), { "git", "--no-pager" }
  for _, override in ipairs(OVERRIDES) do
    lists.extend(argv, { "-c", override })
  end
  if not env.GIT_DIR then
    local keys, why = drivers(options.cwd, env)
    if not keys then
      return nil, why
    end
    -- Unlike -c, this form takes a key that holds "=".
    env.MOONLET_GIT_NOTHING = ""
    for _, key in ipairs(keys) do
      argv[#argv + 1] = ("--config-env=%s=MOONLET_GIT_NOTHING"):format(key)
    end
  end
  argv[#argv + 1] = options.args[1]
  lists.extend(argv, FLAGS[options.args[1]])
  table.move(options.args, 2, #options.args, #argv + 1, argv)
  return child.run({
    argv = argv,
    cwd = options.cwd,
    env = env,
    stderr = "pipe",
    input = options.input,
    limit = options.limit,
    timeout = options.timeout,
  })
end

return git
