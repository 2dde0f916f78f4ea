-- Finding scripts in a folder, and compiling one.

local native = require("native")

local MAX_DEPTH = 8
local MAX_FILES = 2000

local discovery = {}

---The scripts below a folder, in path order. Links are followed, as people keep these in their dotfiles.
---@param root string
---@param origin string
---@param options? { with_other_files?: boolean, without?: string } such as a feature's page; a folder to leave out
---@return moonlet.Script[]
function discovery.scan(root, origin, options)
  options = options or {}
  local scripts, visited = {}, 0
  ---@return boolean is_within_limits
  local function visit(folder, depth)
    for _, entry in ipairs(native.list(root .. "/" .. folder) or {}) do
      local name = folder .. entry
      local path = root .. "/" .. name
      visited = visited + 1
      if visited > MAX_FILES or depth > MAX_DEPTH then
        local problem = ("%s: over the limit of %d files or %d levels"):format(root, MAX_FILES, MAX_DEPTH)
        scripts[#scripts + 1] = { name = name, path = path, origin = origin, error = problem }
        return false
      elseif entry:find("^[^.].*%.lua$") then
        scripts[#scripts + 1] = { name = name, path = path, origin = origin }
      elseif entry:find("^[^.]") and name ~= options.without then
        local kind = (native.stat(path) or {}).kind
        if kind == "file" and options.with_other_files then
          scripts[#scripts + 1] = { name = name, path = path, origin = origin }
        elseif kind == "folder" and not visit(name .. "/", depth + 1) then
          return false
        end
      end
    end
    return true
  end
  visit("", 1)
  table.sort(scripts, function(a, b)
    return a.name < b.name
  end)
  return scripts
end

---@class runtime.Found
---@field scripts moonlet.Script[] those in `lua/`
---@field copies moonlet.Script[] the files in `features/`

---@param folder string the user's config folder, or a project's `.moonlet`
---@param origin "user"|"project"
---@return runtime.Found
function discovery.find(folder, origin)
  local copies = discovery.scan(folder .. "/features", origin, { with_other_files = true })
  for _, copy in ipairs(copies) do
    copy.name = "features/" .. copy.name
  end
  return { scripts = discovery.scan(folder .. "/lua", origin), copies = copies }
end

---Reads a project's scripts now, so that what runs is exactly what was agreed to.
---@param scripts moonlet.Script[]
---@return string fingerprint
function discovery.pin(scripts)
  local lines = {}
  for index, script in ipairs(scripts) do
    if not script.error then
      script.source, script.error = native.read(script.path)
    end
    lines[index] = ("%s %q\n"):format(native.hash(script.source or ""), script.name)
  end
  return table.concat(lines)
end

---@param script moonlet.Script
---@param globals table
---@return function? chunk
---@return string? problem
function discovery.compile(script, globals)
  if script.origin == "bundled" then
    return native.bundled_chunk(script.path:sub(#"bundled:" + 1), globals)
  end
  local source, problem = script.source, script.error
  if not (source or problem) then
    source, problem = native.read(script.path)
  end
  if not source then
    return nil, problem
  elseif source:find("^\xFF\xFE") or source:find("^\xFE\xFF") then
    return nil, script.path .. ":1: it looks like UTF-16; save it as UTF-8"
  end
  -- `load` takes neither a byte order mark nor a "#!" line.
  source = source:gsub("^\xEF\xBB\xBF", ""):gsub("^#[^\n]*", "")
  return load(source, "@" .. script.path, "t", globals)
end

return discovery
