-- What it takes for the project's rules and scripts to hold in a worktree or a copy. Only those load this.

local around = require("project.around")

local fs, paths = moonlet.fs, moonlet.paths

local stand_in = {}

---@param path string
---@return string[]
local function parts_of(path)
  local parts = {}
  for part in path:gmatch("[^/]+") do
    parts[#parts + 1] = part
  end
  return parts
end

---A glob may have wildcards anywhere above the original's root.
---@param glob string an absolute one
---@return string[] tails each, put after the copy's root, matches there what the glob does in the original
function stand_in.tails_of(glob)
  local pattern, folders, tails, seen = parts_of(glob), parts_of(paths._stand_in.original_root), {}, {}
  local function follow(at, depth)
    local key = at .. " " .. depth
    if seen[key] or not pattern[at] and folders[depth] then
      return
    end
    seen[key] = true
    if not folders[depth] then
      table.insert(tails, pattern[at] and "/" .. table.concat(pattern, "/", at) or "")
    elseif pattern[at] == "**" then
      follow(at, depth + 1)
      follow(at + 1, depth)
    elseif moonlet.text.glob(pattern[at], folders[depth]) then
      follow(at + 1, depth + 1)
    end
  end
  follow(1, 1)
  return tails
end

---@param path string in the copy
---@return string? original if that is a script, which the copy lacks because it is ignored or not committed
local function missing_script(path)
  local original = around.in_original(fs.resolve(path))
  return not fs.stat(path) and require("project.is_script")(original) and original or nil
end

---@param word string a program or an argument, as it is
---@param folder string in which it starts
---@return string word
function stand_in.word_with_original_script(word, folder)
  return missing_script(word:find("^/") and word or folder .. "/" .. word) or word
end

---@param line string for the shell
---@param folder string in which it starts
---@param project string what its variables for the project's folder hold
---@return string line
function stand_in.line_with_original_scripts(line, folder, project)
  local function replacement(path)
    local original = missing_script(path)
    return original and "${_MOONLET_ORIGINAL}", original and original:sub(#paths._stand_in.original_root + 1)
  end
  line = line:gsub('%${?%u+_PROJECT_DIR}?("?)(/[%w_./-]+)', function(quote, name)
    local variable, path = replacement(project .. name)
    return variable and variable .. quote .. path
  end)
  return (
    (" " .. line)
      :gsub("%f[%S]([%w_.][%w_.-]*[./][%w_./-]+)%f[%s;&|)%z]", function(name)
        local variable, path = replacement(folder .. "/" .. name)
        return variable and ('"%s"%s'):format(variable, path)
      end)
      :sub(2)
  )
end

return stand_in
