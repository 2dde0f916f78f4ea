-- Our command line, for another moonlet. A pipe that it names has been read, so a private copy takes its place.

local lists = require("std.lists")

local fs, settings = moonlet.fs, moonlet.settings

---In the state folder, where no sandboxed command can change a script before it is run.
local folder = moonlet.paths.state .. "/pipes/" .. moonlet.random(8)

---@type table<string, string>?
local copies

---@return table<string, string> paths by the name that was given
local function copy_pipes()
  local made = {}
  for index, file in
    ipairs(lists.extend(lists.extend({ settings.schema }, settings.script), settings.attach or {}))
  do
    local _, bytes = moonlet._read_pipe(file)
    if bytes then
      made[file] = folder .. "/" .. index
      assert(fs.write(made[file], bytes, { private = true }))
    end
  end
  return made
end

moonlet.on("exit", function(event, proceed)
  fs.remove(folder, { recursive = true })
  return proceed(event)
end)

---Raises on failure.
---@return string[]
return function()
  copies = copies or copy_pipes()
  local words = {}
  for index, word in ipairs(moonlet.arguments) do
    local option, value = word:match("^(%-%-[%w-]+=)(.*)")
    words[index] = copies[word] or copies[value] and option .. copies[value] or word
  end
  return words
end
