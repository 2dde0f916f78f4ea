-- /install.

local USAGE = "GIT-URL[#REF] | list | update [NAME[#REF]] | remove NAME"

moonlet.command({
  name = "install",
  usage = USAGE,
  group = "Extend",
  description = "Add a pack of scripts and skills.",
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
