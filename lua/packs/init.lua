-- Loads the scripts of installed packs. By its name it runs after the other bundled scripts, so that a pack
-- can replace what they define.

local names = moonlet.fs.list(moonlet.paths.config .. "/packs")
if names then
  require("packs.scripts").load(names)
end
