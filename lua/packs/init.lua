-- Loads the scripts of installed packs.

local names = moonlet.fs.list(moonlet.paths.config .. "/packs")
if names then
  require("packs.scripts").load(names)
end
