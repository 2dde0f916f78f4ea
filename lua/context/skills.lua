-- Skills, and commands from Markdown. The prompt lists the skills, and the model reads one when it needs it.

if not require("profile").includes("full") then
  return
end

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

---@type markdown.Definition[]
local skills = {}

---@param definition markdown.Definition
---@param displaced? moonlet.Command
local function add_command(definition, displaced)
  local summary = moonlet.text.clip(definition.description, SUMMARY_BYTES)
  moonlet.command({
    name = definition.name,
    description = summary .. (summary == definition.description and "" or "…"),
    usage = definition.usage,
    group = "Project",
    run = function(text, agent)
      return require("markdown.command").run(definition, text, agent, displaced)
    end,
  })
end

-- After all scripts, so that a file can take the place of a script's command.
moonlet.on("start", function(event, proceed)
  local find, is_skill, is_taken = require("markdown.find"), {}, {}
  skills = find("skills")
  local commands = find("commands")
  local from_scripts = (skills[1] or commands[1]) and require("markdown.definitions").commands_by_name() or {}
  for _, definitions in ipairs({ skills, commands }) do
    for _, definition in ipairs(definitions) do
      is_skill[definition.name] = is_skill[definition.name] or definitions == skills
      if not (is_taken[definition.name] or definition.has_no_command) then
        is_taken[definition.name] = true
        add_command(definition, from_scripts[definition.name])
      end
    end
  end
  for _, skill in ipairs(BUNDLED) do
    if not is_skill[skill.name] then
      skill.origin, skill.path = "bundled", ("bundled:skills/%s/SKILL.md"):format(skill.name)
      skills[#skills + 1] = skill
      if not moonlet.find("command", skill.name) then
        add_command(skill)
      end
    end
  end
  return proceed(event)
end)

require("news").follow({
  name = "skills",
  heading = "Skills. When one fits the task, read its file first:",
  separator = "\n",
  gather = function(agent)
    local can_read, listed = false, {}
    for _, tool in ipairs(agent:tools()) do
      can_read = can_read or tool.name == "read_file"
    end
    for _, skill in ipairs(can_read and skills or {}) do
      listed[#listed + 1] = not skill.is_unlisted and skill or nil
    end
    return require("markdown.index")(
      listed,
      "%d more are listed in bundled:skills; read that as a file.",
      agent
    )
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
  for _, skill in ipairs(call.name == "read_file" and path:find("%.[mM][dD]$") and skills or {}) do
    if moonlet.fs.resolve(skill.path) == path then
      require("skills.active").add(call.agent, skill)
    end
  end
  return path:find("^bundled:") and require("skills.files").read_bundled(call, skills) or proceed(call)
end, { order = 50 })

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
