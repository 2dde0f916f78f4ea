-- Hands the skills, commands, subagent types, hooks and servers of installed packs to the features that use them.

if moonlet.fs.stat(moonlet.paths.config .. "/packs") then
  require("packs.hand_over")()
end
