-- A git tool. `access` tells the rules what each call amounts to, so looking passes and committing asks.

local ACTIONS = {
  status = { "status", "--short", "--branch" },
  diff = { "diff", "--stat", "HEAD" },
  log = { "log", "--oneline", "-20" },
  commit = { "commit", "--all", "--message" },
}

moonlet.tool {
  name = "git",
  description = "See the repository's status, the size of its changes or its log, or commit the tracked files.",
  params = { action = "status|diff|log|commit", message = "string?: for commit" },
  access = function(args)
    return {
      readonly = args.action ~= "commit",
      reads = ".",
      commands = args.action == "commit" and "git commit" or nil,
    }
  end,
  run = function(args)
    local words = { table.unpack(ACTIONS[args.action]) }
    if args.action == "commit" then
      if not args.message then
        return nil, "a commit needs a message"
      end
      table.insert(words, args.message)
    end
    -- Unlike a plain git, this one runs none of the repository's hooks or filters.
    local finished, why = require("std.git").run { args = words }
    return finished and { text = finished.output .. finished.errors, is_error = finished.code ~= 0 }, why
  end,
}
