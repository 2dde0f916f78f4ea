-- Running the scripts of installed packs: lua/**/*.lua in each, with its own lua/lib/ for `require`.

local scripts = {}

---Raises if one fails, which takes back what all the packs have defined.
---@param names string[]
function scripts.load(names)
  for _, name in ipairs(names) do
    local folder = ("packs/%s/lua"):format(name)
    local path = moonlet.paths.config .. "/" .. folder
    -- Most plugins have no scripts. But a pattern in `disable` that names one must be seen to match.
    local is_needed = moonlet.fs.stat(path) or moonlet.settings.disable[1]
    local problem = is_needed
      and select(2, moonlet.load_scripts({ folder = path, name = folder, origin = "pack" }))
    if problem then
      error(("%s\nNo pack is loaded; --disable packs/%s leaves this one out."):format(problem, name), 0)
    end
  end
end

return scripts
