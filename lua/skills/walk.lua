-- Finding the Markdown files of one kind below a folder.

local fs = moonlet.fs

local MAX_DEPTH = 4
local MAX_ENTRIES = 2000

---@alias skills.Stamp { path: string, changed: number, inode: integer }

---@param path string
---@return skills.Stamp
local function stamp_of(path)
  local stat = fs.stat(path) or { changed = 0, inode = 0 }
  return { path = path, changed = stat.changed, inode = stat.inode }
end

---@param root string a folder, or one Markdown file
---@param kind string
---@param stamps? skills.Stamp[] gets those of the files, and of the folders whose lists matter
---@return string[] files relative to the root
---@return string? problem
return function(root, kind, stamps)
  local files, visited = {}, 0
  local function take(file)
    table.insert(files, file)
    table.insert(stamps or {}, stamp_of(root .. file))
  end
  local function visit(folder, depth)
    local stamp, names = stamp_of(root .. folder), fs.list(root .. folder) or {}
    local holds_skills = depth == 0 and root:find("/skills$")
    for _, name in ipairs(kind == "skills" and not holds_skills and names or {}) do
      if name:upper() == "SKILL.MD" then
        -- All else in its folder belongs to the skill.
        return take(folder .. "/" .. name)
      end
    end
    table.insert(stamps or {}, stamp)
    for _, name in ipairs(names) do
      visited = visited + 1
      if visited > MAX_ENTRIES then
        return
      elseif name:find("^[^.].*%.[mM][dD]$") then
        -- Among skills, a name in capitals is that of a note, such as CONTRIBUTING.md.
        local is_lone_skill = holds_skills and (name == "SKILL.md" or not name:find("^[%u_]+%."))
        if (kind ~= "skills" or is_lone_skill) and name ~= "README.md" then
          take(folder .. "/" .. name)
        end
      elseif name:find("^[^.]") and name ~= "node_modules" and depth < MAX_DEPTH then
        visit(folder .. "/" .. name, depth + 1)
      end
    end
  end
  if root:lower():find("%.md$") and (fs.stat(root) or {}).kind == "file" then
    take("")
  else
    visit("", 0)
  end
  local problem = ("%s has over %d entries; the rest are skipped"):format(root, MAX_ENTRIES)
  return files, visited > MAX_ENTRIES and problem or nil
end
