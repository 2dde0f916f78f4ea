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

---A guard counts however it is spelt. An allow rule counts only as it does where it was written.
---@param text string
---@param effect permissions.Effect
---@param file project.SettingsFile
---@return string?
local function translate(text, effect, file)
  if file.path:find("/%.kuncode/settings%.json$") then
    text = from_kuncode(text, effect)
  elseif effect == "allow" and not file.folder then
    text = text:gsub("^(%a+)%(/([^/])", "%1(~/.claude/%2")
  end
  local name, rest = text:match("^([%w_-]+)(.*)$")
  if not name then
    return permissions.is_rule(text, effect) and text or nil
  end
  local readings = { (effect == "allow" and name or known(name) or name) .. rest }
  readings[2] = rest == "(*)" and name or nil
  if effect == "allow" and rest == ":*" then
    return nil
  elseif effect ~= "allow" and known(name) then
    local inside = rest:match("^%s*%((.-)%)?$") or rest:match("^:(.+)")
    local host = inside and inside:match("^%a+://([^/:]+)")
    readings[#readings + 1] = inside and ("%s(%s)"):format(known(name), host and "domain:" .. host or inside)
  end
  return lists.find(readings, function(reading)
    return permissions.is_rule(reading, effect)
  end)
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
    local rule = text and translate(text, effect, file)
    local is_comment = entry == json.null or entry == "" or text and (text:find("^#") or text:find("^//%s"))
    rules[#rules + 1] = rule
    if not (rule or is_comment) then
      local others = effect ~= "allow" and stand_ins(text or entry) or {}
      lists.extend(asks, others)
      local outcome = others[1] and "what it may cover asks" or "it is skipped"
      table.insert(odd, ("%s: moonlet can't use %s, so %s"):format(effect, json.encode(entry), outcome))
    end
  end
  return rules, asks, odd
end
