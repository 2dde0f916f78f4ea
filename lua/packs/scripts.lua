-- Running the scripts of installed packs: lua/**/*.lua in each, with its own lua/lib/ for `require`.

local scripts = {}

---Raises if one fails, which takes back what all the packs have defined.
---@param names string[]
function scripts.load(names)
  for _, name in ipairs(names) do
    local folder = ("packs/%s/lua"):format(name)
    local _, problem =
      moonlet.load_scripts({ folder = moonlet.paths.config .. "/" .. folder, name = folder, origin = "pack" })
    if problem then
      error(("%s\nNo pack is loaded; --disable packs/%s leaves this one out."):format(problem, name), 0)
    end
  end
end

return scripts
