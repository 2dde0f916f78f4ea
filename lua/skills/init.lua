-- Skills, and commands from Markdown. The prompt lists the skills, and the model reads one when it needs it.

local catalog = require("skills.catalog")

---Their front matter, repeated here so that a plain start reads no file. A test keeps the two alike.
local BUNDLED = {
  { name = "commit", usage = "[WHAT TO COMMIT]", description = "Make a git commit, when asked to." },
  {
    name = "moonlet",
    description = "Explain, configure or extend moonlet itself.",
  },
  { name = "review", usage = "[REVISION|PATH]", description = "Review a diff, branch or file for faults." },
}
---Defining more commands than this slows a start, so a run that may need none of them waits until one is typed.
local MANY_FILES = 50
local BY_NAME = 'Those without a path: call use_tool, name "skill", args {"skill": NAME}. '
  .. "Words in place of NAME search all skills."

---@param name string
---@return boolean
local function is_bundled(name)
  for _, skill in ipairs(BUNDLED) do
    if skill.name == name then
      return true
    end
  end
  return false
end

---These give way to a skill of the user's or the project's.
local function add_bundled_skills()
  local is_taken = {}
  for _, skill in ipairs(catalog.skills) do
    is_taken[skill.name] = true
  end
  for _, skill in ipairs(BUNDLED) do
    skill.kind, skill.origin = "skills", "bundled"
    skill.path = ("bundled:skills/%s/SKILL.md"):format(skill.name)
    catalog.skills[#catalog.skills + 1] = not is_taken[skill.name] and skill or nil
  end
end

---A front end lists the commands, and so may a script.
---@param reason string of the start
---@return boolean
local function may_need_commands(reason)
  for _, script in ipairs(moonlet.list("script")) do
    if script.origin ~= "bundled" then
      return true
    end
  end
  return reason == "reload" or moonlet.term.interactive or moonlet.store.is_conversing
end

local function add_commands_when_typed()
  local handles
  moonlet.on("input", function(event, proceed)
    if not handles and event.text:find("^/") then
      handles = require("skills.slash")(catalog.skills, catalog.commands)
    end
    return proceed(event)
  end, { order = "outer" })
  -- What is defined after the start would outlast a reload.
  moonlet.on("exit", function(event, proceed)
    for _, handle in ipairs(event.reason == "reload" and handles or {}) do
      handle.remove()
    end
    return proceed(event)
  end)
end

-- After all scripts, so that a file can take the place of a script's command.
moonlet.on("start", function(event, proceed)
  local find = require("skills.find")
  catalog.skills, catalog.commands = find("skills", is_bundled), find("commands", is_bundled)
  add_bundled_skills()
  if #catalog.skills + #catalog.commands <= MANY_FILES or may_need_commands(event.reason) then
    require("skills.slash")(catalog.skills, catalog.commands)
  else
    add_commands_when_typed()
  end
  if require("skills.places").packs[1] then
    catalog.settle_names("skill", "skill", catalog.named)
  end
  return proceed(event)
end)

moonlet.tool({
  name = "skill",
  description = "Read a skill, or search all skills.",
  params = { skill = "string: its name, or words to search for", args = "string?: its arguments" },
  readonly = true,
  deferred = true,
  run = function(args, call)
    return require("skills.tool")(args, call)
  end,
})

---@param agent moonlet.Agent
---@return table<string, true?>
local function tools_of(agent)
  local names = {}
  for _, tool in ipairs(agent:tools()) do
    names[tool.name] = true
  end
  return names
end

require("prompt.api").follow({
  name = "skills",
  heading = "Skills. When one fits the task, read its file first:",
  separator = "\n",
  gather = function(agent)
    local has = tools_of(agent)
    if not has.read_file or moonlet.settings.profile == "small" and not agent.options.parent then
      return {}
    end
    -- Where moonlet chose the small profile, the user may be counting on their own skills.
    local only_own = require("std.profile").is_small(agent)
    local listed = {}
    for _, skill in ipairs(catalog.skills) do
      if not (skill.is_unlisted or only_own and skill.origin == "bundled") then
        table.insert(listed, skill)
      end
    end
    local overflow = "%d more are listed in bundled:skills; read that as a file."
    local by_name = has.skill and has.use_tool and not only_own and BY_NAME or nil
    return require("skills.listing")(listed, overflow, agent, by_name)
  end,
})

moonlet.on("safety.readable", function(event, proceed)
  require("skills.files").add_folders(catalog.skills, event.folders)
  return proceed(event)
end)

moonlet.on("execute", function(call, proceed)
  local path = call.access.readonly and call.access.reads[1]
  if not path then
    return proceed(call)
  end
  local is_markdown = call.name == "read_file" and path:find("%.[mM][dD]$")
  local refusal = is_markdown and require("skills.active").note_read(call.agent, catalog.skills, path)
  if refusal then
    return nil, refusal
  end
  local bundled = path:find("^bundled:") and require("skills.files").read_bundled(call, catalog.skills)
  if bundled or not is_markdown then
    return bundled or proceed(call)
  end
  local result = proceed(call)
  if result.text:find("_PLUGIN_", 1, true) or result.text:find("_SKILL_DIR", 1, true) then
    result.text = result.text .. require("skills.files").note_on_variables(path, result.text, catalog.skills)
  end
  return result
end, { order = "inspect" })

moonlet.on("context.carry", function(event, proceed)
  require("skills.active").carry(event.agent, catalog.skills, event.sections)
  return proceed(event)
end)

moonlet.command({
  name = "skills",
  group = "Extend",
  description = "List the skills, and where they are.",
  run = function()
    local passed_over = catalog.passed_over[1]
      and "\n\nPassed over:\n" .. table.concat(catalog.passed_over, "\n")
    return require("skills.files").list(catalog.skills) .. (passed_over or "")
  end,
})
