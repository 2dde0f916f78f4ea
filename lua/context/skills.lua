-- Skills, and commands from Markdown. The prompt lists the skills, and the model reads one when it needs it.

if not require("profile").includes("full") then
  return
end

local definitions = require("markdown.definitions")
local front_matter = require("front_matter")

---@type markdown.Definition[]
local skills = {}

---@param agent moonlet.Agent
---@param skill markdown.Definition
local function activate(agent, skill)
  require("skills.active").add(agent, skill)
end

-- After all scripts, so that a file can take the place of a script's command.
moonlet.on("start", function(event, proceed)
  skills = definitions.find("skills")
  local commands, has_command = definitions.find("commands"), {}
  for _, command in ipairs(commands) do
    has_command[command.name] = true
  end
  for _, skill in ipairs(skills) do
    local yields = skill.origin == "bundled"
      and (has_command[skill.name] or moonlet.find("command", skill.name))
    if not yields and front_matter.flag(skill.fields.user_invocable) ~= false then
      has_command[skill.name] = nil
      definitions.add_command(skill, function(agent)
        activate(agent, skill)
      end)
    end
  end
  for _, command in ipairs(commands) do
    if has_command[command.name] then
      definitions.add_command(command)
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
      if not front_matter.flag(skill.fields.disable_model_invocation) then
        local when = front_matter.text(skill.fields.when_to_use)
        local description = skill.description .. (when and " " .. when:gsub("%s+", " ") or "")
        listed[#listed + 1] = { name = skill.name, description = description, path = skill.path }
      end
    end
    return require("markdown.index")(listed, "%d more are listed in bundled:skills; read that as a file.")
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
      activate(call.agent, skill)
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
