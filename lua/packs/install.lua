-- /install.

local USAGE = "SOURCE [PLUGIN...] | list | update [NAME[#REF]] | remove NAME"

moonlet.command({
  name = "install",
  usage = USAGE,
  group = "Extend",
  description = "Add a pack, or a plugin for Claude Code.",
  complete = function()
    return require("packs.command").complete()
  end,
  run = function(text)
    local result, why = require("packs.command").run(text)
    if result == nil and why == nil then
      return { text = "usage: /install " .. USAGE, is_error = true, kind = "usage" }
    end
    return result, why
  end,
})
