-- One rule, in Claude Code's syntax: reading it, and what it matches.

local lists = require("std.lists")
local tool_names = require("std.tool_names")

local fs, paths = moonlet.fs, moonlet.paths

---For the rules that an untrusted project can set.
local MAX_BYTES = 1000
---What the text in parentheses is about, by tool.
local KINDS = {
  bash = "command",
  read_file = "read",
  grep = "read",
  list_dir = "read",
  apply_patch = "write",
  edit_file = "write",
  write_file = "write",
  web_fetch = "host",
}
---Without parentheses these stand for more than one tool.
local FAMILIES = { Bash = "*", bash = "*", Read = "//**", Edit = "//**" }
---The argument that the text in parentheses names, by tool.
local NAMED = { task = "agent_type", skill = "skill" }
local GENERAL = { ["general-purpose"] = "general" }
local KNOWN = { "Agent", "Bash", "Edit", "Read", "WebFetch", "Write" }

---@alias permissions.Effect "allow"|"ask"|"deny"

---@class permissions.Rule
---@field text string
---@field effect permissions.Effect
---@field kind? "command"|"read"|"write"|"host"
---@field pattern string
---@field tool? string a glob, if it is about whole calls
---@field argument? string the one that `pattern` is for
---@field source? string
---@field folder? string where its paths start, if that is not the workspace or the project

local rule = {}

---@param made permissions.Rule
---@param name string
---@param inside string
---@return string? problem
local function read_inside(made, name, inside)
  made.kind = KINDS[made.tool]
  if made.kind == "host" then
    local host = (inside:lower():match("^domain:%s*(.-)%.?$") or ""):gsub("^%[(.*)%]$", "%1")
    made.pattern = host:match("^[%w*._-]+$") or host:match("^%x*:%x*:[%x:.]*$")
    return not made.pattern and "write WebFetch(domain:HOST), with no scheme, port or path" or nil
  elseif made.kind then
    made.pattern = inside
    return made.kind ~= "command" and inside:find("^!") and "a path can't be negated" or nil
  end
  made.argument, made.pattern = inside:match("^([%w_]+):%s*(.+)$")
  -- A colon in such a name parts it from its pack's.
  if NAMED[made.tool] and made.argument ~= "agent_type" and made.argument ~= "prompt" then
    made.argument, made.pattern = NAMED[made.tool], inside:gsub(" %*$", "")
  elseif not made.argument or made.effect == "allow" then
    return ("%s takes nothing in parentheses%s"):format(
      name,
      moonlet.text.suggest(name, KNOWN):match(".+") or ", except ARGUMENT:VALUE in a deny or ask rule"
    )
  end
end

---@param made permissions.Rule with its text and effect
---@return string? problem
local function read(made)
  local name, inside = made.text:match("^([%w_*-]+)%s*%(%s*(.*%S)%s*%)$")
  name = name or made.text:match("^[%w_*-]+$") or made.text:match("^([%w_-]+):%*$")
  if not name then
    return "write a tool's name, alone or with a pattern, as in Bash(cargo *) or Read(src/**)"
  end
  made.tool = tool_names.native(name)
  if made.effect == "allow" and name:find("*", 1, true) and not name:find("^mcp__[^*]+__") then
    return "an allow rule must name its tool, or its MCP server as in mcp__SERVER__*"
  elseif made.effect ~= "allow" and made.tool == "bash" and made.text:find("\u{A0}", 1, true) then
    return "it has a no-break space, and so would not match; type an ordinary one"
  elseif inside then
    local problem = read_inside(made, name, inside)
    made.tool = not made.kind and made.tool or nil
    return problem
  elseif FAMILIES[name] then
    made.kind, made.pattern = KINDS[made.tool], FAMILIES[name]
  end
end

---@param text string
---@param effect permissions.Effect
---@return permissions.Rule?, string?
function rule.parse(text, effect)
  if effect ~= "allow" and #text > MAX_BYTES then
    return nil, ("a deny or ask rule is over the limit of %d bytes; shorten it with a star"):format(MAX_BYTES)
  end
  local made = { text = text:find("%S") and text:match("^%s*(.*%S)") or "", effect = effect, pattern = "*" }
  local problem = read(made)
  if problem then
    return nil, ('"%s" is not a rule: %s'):format(made.text, problem)
  end
  return made
end

---For the `check` of a list of rules.
---@param texts string[]
---@param effect permissions.Effect
---@return true?, string?
function rule.check_all(texts, effect)
  for _, text in ipairs(texts) do
    local made, why = rule.parse(text, effect)
    if not made then
      return nil, why
    end
  end
  return true
end

---Whether all of `text` fits `pattern`, in which a star is any text and \* is a star.
---@param pattern string
---@param text string
---@return boolean
local function fits(pattern, text)
  local pieces = {}
  for piece in (pattern:gsub("\\%*", "\0") .. "*"):gmatch("([^*]*)%*") do
    pieces[#pieces + 1] = piece:gsub("\0", "*")
  end
  local first, last = pieces[1], pieces[#pieces]
  if #pieces == 1 then
    return text == first
  end
  local used = #first
  for index = 2, #pieces - 1 do
    local _, stop = text:find(pieces[index], used + 1, true)
    if not stop then
      return false
    end
    used = stop
  end
  return used + #last <= #text and text:sub(1, #first) == first and text:sub(#text - #last + 1) == last
end

---@param tool string a glob, or an MCP server
---@param name string
---@return boolean
local function names_tool(tool, name)
  return fits(tool, name) or tool:find("^mcp__") ~= nil and fits(tool .. "__*", name)
end

---@param pattern string for a skill or a subagent type, with or without its pack's name
---@param written string
---@return boolean
local function names_subject(pattern, written)
  local name = written:match("^%s*/?(.*%S)") or "general"
  pattern, name = GENERAL[pattern] or pattern, GENERAL[name] or name
  local without_pack = name:match("^[^:]*:(.*)") or name
  return fits(pattern, name) or fits(pattern, without_pack) or pattern == without_pack .. ":*"
end

---@param self permissions.Rule
---@param call moonlet.Call
---@return boolean
function rule.matches_call(self, call)
  local tool, name = self.tool, call.name
  -- A patch does the work of both writers, so it is no way round a rule against one.
  if name == "apply_patch" and self.effect ~= "allow" and (tool == "edit_file" or tool == "write_file") then
    return true
  elseif
    not (
      tool and (names_tool(tool, name) or name:find("^mcp__") and names_tool(tool, tool_names.claude(name)))
    )
  then
    return false
  elseif not self.argument then
    return true
  end
  local value = call.args[self.argument]
  if self.argument == NAMED[name] then
    return names_subject(self.pattern:lower(), tostring(value or ""):lower())
  end
  return value ~= nil and fits(self.pattern:lower(), tostring(value):lower())
end

---@param self permissions.Rule
---@param line string
---@return boolean
function rule.matches_command(self, line)
  local stem, gap = self.pattern:match("^(.*)([ :])%*$")
  return fits(self.pattern, line)
    or stem ~= nil and (fits(stem, line) or gap == ":" and fits(stem .. " *", line))
end

---Whether a command of which only the start is known could turn out to match.
---@param self permissions.Rule
---@param start string
---@return boolean
function rule.may_match_command(self, start)
  local stem = self.pattern:gsub(":%*$", " *"):match("^[^*]*")
  return stem:sub(1, #start) == start or #stem < #self.pattern and start:sub(1, #stem) == stem
end

---@param self permissions.Rule
---@param host string
---@return boolean
function rule.matches_host(self, host)
  host = host:gsub("%.$", "")
  return fits(self.pattern, host) or self.effect ~= "allow" and fits("*." .. self.pattern, host)
end

---@param path string
---@return string glob
function rule.escape(path)
  return (path:gsub("[\\*?[{]", "\\%0"))
end

---A rule for the original's files holds in a worktree or a copy. A deny or ask rule holds the other way too.
---@param globs string[]
---@param is_wide boolean
---@return string[]
local function with_counterparts(globs, is_wide)
  local copy, original = rule.escape(paths._stand_in.root), rule.escape(paths._stand_in.original_root)
  local more = {}
  for _, glob in ipairs(globs) do
    if (glob .. "/"):sub(1, #copy + 1) == copy .. "/" then
      more[#more + 1] = is_wide and original .. glob:sub(#copy + 1) or nil
    else
      for _, tail in ipairs(require("project.api").stand_in().tails_of(glob)) do
        more[#more + 1] = copy .. tail
      end
    end
  end
  return lists.extend(globs, lists.without(more, globs))
end

---The absolute globs for a path rule. In doubt a deny or ask rule covers more, and an allow rule less.
---@param self permissions.Rule
---@return string[]
function rule.globs(self)
  local pattern, is_wide = self.pattern:gsub("(.)/$", "%1"), self.effect ~= "allow"
  local start, rest = pattern:match("^(~?/*)(.*)$")
  local project = self.folder and require("project.api").in_copy(self.folder) or paths.project
  local bases = is_wide and { paths.workspace, project } or { self.folder and project or paths.workspace }
  if start == "/" then
    bases = { project, is_wide and "/" or nil }
  elseif start == "~/" or pattern == "~" or start:find("^//") then
    bases = { start:find("~") and fs.resolve("~") or "/" }
  else
    rest = pattern
  end
  -- An allow rule for a folder's content is one for listing it, too.
  local stem = not is_wide and rest:match("^(.+)/%*%*$") or rest
  local fixed, wild = ("/" .. stem):match("^(.-)(/[^/]*[\\*?[{].*)$")
  local globs = {}
  local function add(base, tail)
    local glob = rule.escape(base):gsub("/$", "") .. tail
    lists.extend(globs, { glob, glob .. "/**" })
  end
  for _, base in ipairs(bases) do
    if not pattern:find("/") and pattern ~= "." and pattern ~= "~" then
      add(base, "/**/" .. stem)
    end
    -- The project's own links must not stretch an allow rule, so they are not followed for one.
    local follows_links = is_wide or start:find("^//") or start:find("~") or (stem .. "/"):find("^%.%./")
    local written = (base .. (fixed or ("/" .. stem)) .. "/"):gsub("/%./", "/"):gsub("/+", "/")
    add(follows_links and fs.resolve(written) or written, wild or "")
  end
  return paths._stand_in and with_counterparts(globs, is_wide) or globs
end

---@param self permissions.Rule
---@param path string a real path
---@return boolean
function rule.matches_path(self, path)
  for _, glob in ipairs(rule.globs(self)) do
    if moonlet.text.glob(glob, path) then
      return true
    end
  end
  return false
end

return rule
