-- The names of other agents' files, for the features that read such files.

local aliases = require("other_agents.aliases")

return { files = aliases.files }
