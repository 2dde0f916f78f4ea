-- Whether an attempt has passed by changing the check or its tests.
--
-- Good work often changes tests too. So the suspect files are put back, and the check runs once more.

local lists = require("std.lists")

local glob = moonlet.text.glob

---They say what a check runs, or which tests it passes over.
local RUNNERS = "**/{Makefile,makefile,GNUmakefile,justfile,Justfile,Rakefile,tox.ini,noxfile.py,pytest.ini,.pytest.ini,"
  .. "conftest.py,sitecustomize.py,.mocharc*,.rspec,phpunit.xml*,{jest,vitest,karma,playwright}.conf*,*.snap}"
---Run in place of the real runner, if the project has one of that name.
local IMPOSTORS = "**/{unittest,pytest}{.py,/__main__.py}"
---In any other file: a line of a test that is taken out, and a line that has tests passed over.
local WEAKENING = [[(?m)^-\s*(?:assert|#\[test\]|#\[cfg\(test\)\]|>>> |"(?:pre|post)?(?:test|check|lint)[\w:]*"\s*:)]]
  .. [[|^\+\s*(?:#\[ignore|addopts|testpaths|(?:auto)?tests?\s*=\s*false)]]

---@param name string
---@param command string
---@return any
local function is_run_by(name, command)
  local file = name:match("[^/]*$")
  local word = file:gsub("%p", "%%%0") .. "%f[^%w_.-]"
  local is_script = file:find("%.b?a?sh$") or file:find("test") or file:find("check") or file:find("verif")
  -- `python3 main.py` runs the very code that was to be changed, but `./ci` is the check itself.
  return (" " .. command):find(is_script and "[^%w_.-]" .. word or "%s%./[%w_./-]-" .. word)
    and (is_script or not file:find("%."))
end

---@param change worktrees.Change
---@param command string
---@return worktrees.File[]
local function suspects_in(change, command)
  local weakening = assert(moonlet.regex(WEAKENING))
  local may_weaken = weakening:find(change:diff())
  return lists.filter(change.files, function(file)
    if glob(RUNNERS, file.name) or glob(IMPOSTORS, file.name) then
      return true
    end
    return not file.is_new
      and (
        require("small_models.api").is_test(file.name)
        or is_run_by(file.name, command)
        or may_weaken and weakening:find(change:diff({ file.name }))
      )
  end)
end

---@param attempt best_of.Attempt one that has passed, and whose process is still there
---@param command string
---@return string[] names of the suspect files, if it does not pass without its changes to them
return function(attempt, command)
  local change, names = assert(attempt.change), {}
  local suspects = suspects_in(change, command)
  local is_honest = not suspects[1]
    or change:reversed(suspects):while_applied(attempt.copy.root, function()
      return attempt.worker:check_again()
    end)
  for index, file in ipairs(is_honest and {} or suspects) do
    names[index] = file.name
  end
  return names
end
