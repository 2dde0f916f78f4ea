-- Giving skills and command files their slash commands.

local SUMMARY_BYTES = 52
---Most starts have only the bundled skills, and load no reader.
local FEW = 3
local NAME_FIELDS = { "name", "full_name", "other_name", "ascii_name" }

---@param definition skills.Definition
---@param names string[] the command's, then its aliases
---@param displaced? moonlet.Command
---@return moonlet.Handle
local function add(definition, names, displaced)
  local summary = moonlet.text.clip(definition.description, SUMMARY_BYTES)
  return moonlet.command({
    name = table.remove(names, 1),
    aliases = names[1] and names,
    description = summary == definition.description and summary
      or summary .. require("front.glyphs").own("…"),
    usage = definition.usage,
    group = "Project",
    run = function(text, agent)
      return require("skills.command").run(definition, text, agent, displaced)
    end,
  })
end

---@param count integer of the files
---@return table<string, moonlet.Command?> commands as they are now, by name and by alias
local function commands_by_name(count)
  if count > FEW then
    return require("skills.definitions").commands_by_name()
  end
  return setmetatable({}, {
    __index = function(_, name)
      return require("front.slash").find(name)
    end,
  })
end

---A name goes to a skill before a command file. But a pack's files come after all others, the bundled skills too,
---and never take a script's command. `/pack:name` is the command file's, since the model can still reach the skill.
---@param skills skills.Definition[]
---@param commands skills.Definition[]
---@return moonlet.Handle[]
return function(skills, commands)
  local from_scripts, owners, handles = commands_by_name(#skills + #commands), {}, {}
  local function claim(definitions, field, wants)
    for _, definition in ipairs(definitions) do
      local name = definition[field]
      if name and not (owners[name] or definition.has_no_command) and wants(definition, name) then
        owners[name] = definition
      end
    end
  end
  local function is_own(definition)
    return not definition.pack and definition.origin ~= "bundled"
  end
  local function is_free(_, name)
    return not from_scripts[name]
  end
  for _, field in ipairs({ "full_name", "other_name" }) do
    claim(commands, field, is_free)
    claim(skills, field, is_free)
  end
  claim(skills, "name", is_own)
  claim(commands, "name", is_own)
  claim(skills, "name", is_free)
  claim(commands, "name", is_free)
  claim(skills, "ascii_name", is_free)
  claim(commands, "ascii_name", is_free)

  for _, definitions in ipairs({ skills, commands }) do
    for _, definition in ipairs(definitions) do
      local names = {}
      for _, field in ipairs(NAME_FIELDS) do
        local name = definition[field]
        names[#names + 1] = owners[name] == definition and name ~= names[1] and name or nil
      end
      handles[#handles + 1] = names[1] and add(definition, names, from_scripts[names[1]])
    end
  end
  return handles
end
