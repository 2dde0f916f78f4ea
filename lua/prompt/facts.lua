-- What a model would otherwise spend its first turns on: the top-level names, the branch, and how to test.

local lists = require("std.lists")
local project = require("project.api")

local fs = moonlet.fs

local NAMES_BYTES, MAX_NAME_BYTES, MAX_COMMAND_BYTES = 360, 100, 200
local CLUTTER = lists.set(".git .git/ .DS_Store __pycache__/ .pytest_cache/ .mypy_cache/ .ruff_cache/")

---@param listed string[]
---@return string
local function describe_names(listed)
  local globs, dotted, plain = require("permissions.api").hidden_globs(), {}, {}
  for _, name in ipairs(listed) do
    local is_hidden = globs[1]
      and lists.find(globs, function(glob)
        return moonlet.text.glob(glob, moonlet.paths.workspace .. "/" .. name:gsub("/$", ""))
      end)
    if not (CLUTTER[name] or is_hidden) then
      table.insert(name:find("^%.") and dotted or plain, name)
    end
  end
  local names, shown, room = lists.extend(plain, dotted), {}, NAMES_BYTES
  for _, name in ipairs(names) do
    local written = moonlet.text.clip(name, MAX_NAME_BYTES)
    -- A name is anyone's text, and must not pass for a line of the prompt.
    written = written:find('[%c%s"]') and moonlet.json.encode(written) or written
    room = room - #written - 2
    if room < 0 then
      table.insert(shown, ("and %d more"):format(#names - #shown))
      break
    end
    table.insert(shown, written)
  end
  return shown[1] and table.concat(shown, " ") or "none"
end

---@return string?
local function branch()
  local folder = moonlet.paths.repo and project.repository.folders(moonlet.paths.repo)
  local path = folder and folder .. "/HEAD"
  local head = path and (fs.stat(path) or {}).kind == "file" and fs.read(path, { limit = 200 }) or ""
  local name, commit = head:match("^ref: refs/heads/([^%s%c]+)"), head:match("^%x%x%x%x%x%x%x")
  -- A repository in the reftable format keeps the name elsewhere.
  return name ~= ".invalid" and name or commit and "none, at " .. commit
end

---@return string lines each after a line break
return function()
  local listed = fs.list(".", { mark_folders = true }) or {}
  local lines = { "", "Files: " .. describe_names(listed) }
  local branch_name = branch()
  lines[#lines + 1] = branch_name and "Git branch: " .. branch_name
  local commands = listed[1] and project.commands(listed) or { test = {}, lint = {} }
  for _, kind in ipairs({ "Test", "Lint" }) do
    local text = moonlet.text.clip(table.concat(commands[kind:lower()], "; "), MAX_COMMAND_BYTES)
    lines[#lines + 1] = text ~= "" and kind .. ": " .. text or nil
  end
  return table.concat(lines, "\n")
end
