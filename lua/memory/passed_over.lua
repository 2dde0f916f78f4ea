-- Files that look like instructions for an agent, and that memory does not read.

local fs, paths = moonlet.fs, moonlet.paths

local LOOKALIKES = "{agent,agents,claude,gemini,qwen,supa}.{md,markdown,txt,*.md,md.txt}"
local IN_PROJECT = { ".cursorrules", ".windsurfrules", ".clinerules", ".github/copilot-instructions.md" }
local SUBFOLDERS = { "", "/.agents", "/.claude", "/.codex", "/.gemini", "/.github", "/.moonlet" }

---@param items prompt.Item[] what is read
---@return string[] paths
return function(items)
  local found, seen = {}, {}
  for _, item in ipairs(items) do
    seen[item.id] = true
  end
  local function consider(path)
    local stat, real = fs.stat(path), fs.resolve(path)
    if stat and stat.kind == "file" and stat.size > 0 and not seen[real] then
      seen[real], found[#found + 1] = true, path
    end
  end
  local function look_in(folder)
    for _, name in ipairs(fs.list(folder) or {}) do
      if moonlet.text.glob(LOOKALIKES, name:lower()) then
        consider(folder .. "/" .. name)
      end
    end
  end

  local folders, above = { paths.home }, ""
  for name in paths.workspace:gmatch("[^/]+") do
    above = above .. "/" .. name
    table.insert(folders, above)
  end
  look_in(paths.config)
  for _, folder in ipairs(folders) do
    for _, subfolder in ipairs(SUBFOLDERS) do
      look_in(folder .. subfolder)
    end
  end
  for _, name in ipairs(IN_PROJECT) do
    consider(paths.project .. "/" .. name)
  end
  return found
end
