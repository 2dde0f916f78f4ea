-- Git commands that rewrite the working tree. Git goes on past a file that it can't write, and leaves the job half done.

local lists = require("std.lists")
local places = require("project.api").places

local REWRITES = lists.set("am bisect checkout cherry-pick merge pull rebase reset revert stash switch")
---With these words after it, such an action leaves alone all files, or all but those that it names.
local SPARING = {
  checkout = { "^ %-[bB] %S+%s*$", " %-%- " },
  stash = { "^ list", "^ show", "^ drop", " %-%- " },
  switch = { "^ %-[cC] %S+%s*$" },
}
local REFUSAL = "Not run: the sandbox can't write to the rest of the repository, so `git %s` could stop halfway."
  .. " The option --sandbox-writable %s lifts that. A command whose first line is `# outside-sandbox: WHY` asks to run outside."

local checkouts = {}

---This only prevents accidents, so a rough reading of the line will do.
---@param line string
---@return string? action the first that may rewrite any file of the working tree
function checkouts.action_in(line)
  for command in ("\n" .. line):gmatch("[\n;&|(]%s*git( [^\n;&|)]*)") do
    local action, rest =
      command:gsub(" %-[Cc] %S+", "", command:find("^ %-") and 1 or 0):match("^ +(%S+)(.*)")
    rest = (rest or ""):gsub(" %-q%f[ \0]", ""):gsub(" %d?>.*", "")
    local is_sparing = action == "reset" and not rest:find(" %-%-[hkm][ae]")
      or lists.find(SPARING[action] or {}, function(pattern)
        return rest:find(pattern)
      end)
    if REWRITES[action] and not is_sparing then
      return action
    end
  end
end

---@param line string
---@param limits moonlet.Sandbox
---@return string? refusal if the workspace is only a part of the working tree
function checkouts.refusal(line, limits)
  local root = require("project.api").repository.root(moonlet.paths.workspace)
  local is_writable = not root or places.holder(root, limits.writable)
  local action = not is_writable and checkouts.action_in(line)
  return action and REFUSAL:format(action, root) or nil
end

return checkouts
