-- Another agent's list of rules, in our syntax.

local lists = require("std.lists")
local permissions = require("permissions.api")
local tool_names = require("std.tool_names")

local json = moonlet.json

local TOOLS = "Bash Read Edit Write MultiEdit Glob Grep LS WebFetch WebSearch Agent Task Skill TodoWrite"

---@param name string
---@return string? name as a rule has it, if it means one of our tools in whatever case
local function known(name)
  local squeezed = name:lower():gsub("_", "")
  for tool in TOOLS:gmatch("%a+") do
    if tool:lower() == squeezed then
      return tool
    end
  end
  return tool_names.claude(name) ~= name and name or nil
end

---@param text string
---@param effect permissions.Effect
---@return string
local function from_kuncode(text, effect)
  local name, inside = text:match("^(%a+)%((.*)%)$")
  if name == "ExactTool" then
    return (inside == "glob" or inside == "ls") and "list_dir" or from_kuncode(inside, effect)
  elseif name == "Agent" then
    return ("Agent(%s)"):format(inside:gsub("^profile:", ""))
  elseif (name == "Read" or name == "Edit") and inside:find("^/[^/]") then
    return ("%s(/%s)"):format(name, inside)
  elseif (name == "Read" or name == "Edit") and effect == "allow" and not inside:find("/") then
    -- For us such a name is one at any depth.
    return ("%s(./%s)"):format(name, inside)
  end
  return text:find("^mcp%.") and text:gsub("%.", "__", 2) or text
end

---What a guard that we can't read must have been about.
---@param entry any
---@return string[] ask rules
local function stand_ins(entry)
  if type(entry) ~= "string" then
    return { type(entry) == "table" and "*" or nil }
  end
  local name = entry:match("^([%w_-]+)%s*[(:]") or entry:match("^(%u[%a]+)%s")
  if name and (known(name) or name:find("^mcp__")) then
    -- A negated path is an exception, and it is stricter to have none.
    return { not entry:find("^%a+%(!") and (known(name) or name) or nil }
  elseif entry:find("^%u%w+%(") then
    return {}
  end
  return { ("Bash(%s)"):format(entry), ("Bash(%s *)"):format(entry), ("Read(%s)"):format(entry) }
end

---@param text string
---@param effect permissions.Effect
---@param file project.SettingsFile
---@return string text in Claude Code's syntax, as far as it is right in its own
local function respell(text, effect, file)
  if file.path:find("/%.kuncode/settings%.json$") then
    return from_kuncode(text, effect)
  end
  text = text:gsub("^SlashCommand%(/?", "Skill("):gsub("^SlashCommand$", "Skill")
  return (
    text:gsub("^([%w_-]+)%(%*%)$", function(name)
      return not permissions.is_rule(text, effect) and name
    end)
  )
end

---In the user's file, a path with one slash starts in the folder of that file.
---@param rule string
---@param file project.SettingsFile
---@return string
local function from_own_folder(rule, file)
  local is_about_paths = not (file.folder or rule:find("^Bash") or rule:find("^Skill"))
  return is_about_paths and rule:gsub("^(%a+)%(/([^/])", "%1(~/.claude/%2") or rule
end

---An allow rule counts only as it does where it was written.
---@param text string
---@param file project.SettingsFile
---@return string[] rules
local function read_allowance(text, file)
  local rule = from_own_folder(text, file)
  return { permissions.is_rule(rule, "allow") and not rule:find("^[^(]*:%*$") and rule or nil }
end

---@param inside string what stands between the parentheses
---@return string
local function mend_inside(inside)
  inside = inside:match('^%s*"([^"]+)"%s*$') or inside:match("^%s*'([^']+)'%s*$") or inside
  inside = inside:match("^file_path:%s*(.+)") or inside:match("^command:%s*(%a.+)") or inside
  local host = inside:match("^%a+://([^/:]+)")
  return host and "domain:" .. host
    or (inside:gsub("^%${?CLAUDE_PROJECT_DIR}?/", "/"):gsub("^%${?HOME}?/", "~/"))
end

---A guard counts as it is written, and also as it was plainly meant.
---@param text string
---@param file project.SettingsFile
---@return string[] rules
local function read_guard(text, file)
  local pieces = {}
  local rest = text:gsub("%a[%w_]*%b()", function(piece)
    table.insert(pieces, piece)
    return ""
  end)
  local is_list = pieces[1] and rest:gsub("[#/].*", ""):find("^[%s,;|]*$")
  local rules, seen = {}, {}
  for _, piece in ipairs(is_list and pieces or { text }) do
    local name, tail = piece:match("^([%w_-]+)(.*)$")
    local tool = name and known(name)
    local inside = tool and tail ~= ":*" and (tail:match("^%s*%((.-)%)?$") or tail:match("^:(.+)"))
    local written, meant =
      tool and tool .. tail or piece, inside and ("%s(%s)"):format(tool, mend_inside(inside))
    for _, rule in ipairs({ written, from_own_folder(written, file), meant or nil }) do
      rules[#rules + 1] = not seen[rule] and permissions.is_rule(rule, "deny") and rule or nil
      seen[rule] = true
    end
  end
  return rules
end

---@param written any
---@param effect permissions.Effect
---@param file project.SettingsFile
---@return string[] rules
---@return string[] asks rules that stand in for guards that can't be read
---@return string[] odd what to tell of those, and of other entries that are left out
return function(written, effect, file)
  local rules, asks, odd = {}, {}, {}
  for _, entry in ipairs(json.check({ type = "array" }, written) and written or { written }) do
    local text = type(entry) == "string" and entry:gsub("\u{A0}", " "):match("^%s*(.*%S)") or nil
    local is_comment = entry == json.null or entry == "" or text and (text:find("^#") or text:find("^//%s"))
    local read = effect == "allow" and read_allowance or read_guard
    local found = text and not is_comment and read(respell(text, effect, file), file) or {}
    lists.extend(rules, found)
    if not (found[1] or is_comment) then
      local others = effect ~= "allow" and stand_ins(text or entry) or {}
      lists.extend(asks, others)
      local outcome = others[1] and "what it may cover asks" or "it is skipped"
      table.insert(odd, ("%s: moonlet can't use %s, so %s"):format(effect, json.encode(entry), outcome))
    end
  end
  return rules, asks, odd
end
