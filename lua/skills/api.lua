-- Finding and reading Markdown files of any kind, for subagent types and memory too.

local api = { find = require("skills.find"), listing = require("skills.listing") }

---The reader is large, and most starts have nothing to read.
function api.reader()
  return require("skills.definitions")
end

return api
