-- AGENTS.md: the user's, then the repository's, from its root down to the workspace.

if not require("profile").includes("coding") then
  return
end

local MAX_BYTES = 32 * 1024

---@return string
local function gather()
  local paths = moonlet.paths
  local folder = paths.repo or paths.workspace
  local folders = { paths.config, folder }
  for name in paths.workspace:sub(#folder + 1):gmatch("[^/]+") do
    folder = folder .. "/" .. name
    folders[#folders + 1] = folder
  end
  local sections = {}
  for _, place in ipairs(folders) do
    local text = moonlet.fs.read(place .. "/AGENTS.md", { limit = MAX_BYTES + 1 })
    if text and #text > MAX_BYTES then
      warn(("%s/AGENTS.md is over the limit of %d bytes, and was cut"):format(place, MAX_BYTES))
    end
    sections[#sections + 1] = text
      and ("\n\n# %s/AGENTS.md\n%s"):format(place, moonlet.text.clip(text, MAX_BYTES))
  end
  return table.concat(sections)
end

moonlet.on("prompt", function(event, proceed)
  local memory = gather()
  event.agent:append({ type = "state", key = "memory", value = moonlet.hash(memory) })
  return proceed(event) .. memory
end)

moonlet.on("run", function(event, proceed)
  local known = event.agent:state("memory")
  local memory = known and gather()
  if memory and moonlet.hash(memory) ~= known then
    event.agent:append({ type = "state", key = "memory", value = moonlet.hash(memory) })
    event.agent:append({ type = "user", source = "memory", text = "The AGENTS.md files now read:" .. memory })
  end
  return proceed(event)
end)
