-- Skills, and commands from Markdown. The prompt lists the skills, and the model reads one when it needs it.

---Their front matter, repeated here so that a plain start reads no file. A test keeps the two alike.
local BUNDLED = {
  { name = "commit", usage = "[WHAT TO COMMIT]", description = "Make a git commit, when asked to." },
  {
    name = "moonlet",
    description = "Explain or configure moonlet, or extend it with a tool, command, hook or skill.",
  },
  { name = "review", usage = "[REVISION|PATH]", description = "Review a diff, branch or file for faults." },
}
local SUMMARY_BYTES = 52

---@type skills.Definition[]
local skills = {}

---@param definition skills.Definition
---@param displaced? moonlet.Command
local function add_command(definition, displaced)
  local summary = moonlet.text.clip(definition.description, SUMMARY_BYTES)
  if summary ~= definition.description then
    summary = summary .. "…"
  end
  moonlet.command({
    name = definition.name,
    description = summary,
    usage = definition.usage,
    group = "Project",
    run = function(text, agent)
      return require("skills.command").run(definition, text, agent, displaced)
    end,
  })
end

---@param commands skills.Definition[] which give way to a skill of their name
local function add_commands_of_files(commands)
  local from_scripts = require("skills.definitions").commands_by_name()
  local is_taken = {}
  for _, definitions in ipairs({ skills, commands }) do
    for _, definition in ipairs(definitions) do
      if not (is_taken[definition.name] or definition.has_no_command) then
        is_taken[definition.name] = true
        add_command(definition, from_scripts[definition.name])
      end
    end
  end
end

---These give way to any other skill or command of their name.
local function add_bundled_skills()
  local is_taken = {}
  for _, skill in ipairs(skills) do
    is_taken[skill.name] = true
  end
  for _, skill in ipairs(BUNDLED) do
    if not is_taken[skill.name] then
      skill.origin = "bundled"
      skill.path = ("bundled:skills/%s/SKILL.md"):format(skill.name)
      table.insert(skills, skill)
      if not moonlet.find("command", skill.name) then
        add_command(skill)
      end
    end
  end
end

-- After all scripts, so that a file can take the place of a script's command.
moonlet.on("start", function(event, proceed)
  local find = require("skills.find")
  skills = find("skills")
  local commands = find("commands")
  if skills[1] or commands[1] then
    add_commands_of_files(commands)
  end
  add_bundled_skills()
  return proceed(event)
end)

---@param agent moonlet.Agent
---@return boolean
local function can_read_files(agent)
  for _, tool in ipairs(agent:tools()) do
    if tool.name == "read_file" then
      return true
    end
  end
  return false
end

require("prompt.api").follow({
  name = "skills",
  heading = "Skills. When one fits the task, read its file first:",
  separator = "\n",
  gather = function(agent)
    if not can_read_files(agent) or moonlet.settings.profile == "small" and not agent.options.parent then
      return {}
    end
    -- Where moonlet chose the small profile, the user may be counting on their own skills.
    local only_own = require("std.profile").is_small(agent)
    local listed = {}
    for _, skill in ipairs(skills) do
      if not (skill.is_unlisted or only_own and skill.origin == "bundled") then
        table.insert(listed, skill)
      end
    end
    local overflow = "%d more are listed in bundled:skills; read that as a file."
    return require("skills.listing")(listed, overflow, agent)
  end,
})

moonlet.on("safety.readable", function(event, proceed)
  require("skills.files").add_folders(skills, event.folders)
  return proceed(event)
end)

moonlet.on("execute", function(call, proceed)
  local path = call.access.readonly and call.access.reads[1]
  if not path then
    return proceed(call)
  end
  if call.name == "read_file" and path:find("%.[mM][dD]$") then
    require("skills.active").note_read(call.agent, skills, path)
  end
  local bundled = path:find("^bundled:") and require("skills.files").read_bundled(call, skills)
  return bundled or proceed(call)
end, { order = "inspect" })

moonlet.on("context.carry", function(event, proceed)
  require("skills.active").carry(event.agent, skills, event.sections)
  return proceed(event)
end)

moonlet.command({
  name = "skills",
  group = "Extend",
  description = "List the skills, and where they are.",
  run = function()
    return require("skills.files").list(skills)
  end,
})
