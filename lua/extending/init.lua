-- Writing extensions: /reload, /new-tool, /tool, /scripts and /spec, and the agent's `reload` tool.

---The module has `run` and may have `complete`. A `run` that returns nothing was misused.
---@param name string
---@param module string
---@param usage string?
---@param description string
local function command(name, module, usage, description)
  moonlet.command({
    name = name,
    usage = usage,
    group = "Extend",
    description = description,
    complete = function(text, agent)
      local complete = require("extending." .. module).complete
      return complete and complete(text, agent) or {}
    end,
    run = function(text, agent)
      local result, why = require("extending." .. module).run(text, agent)
      if result == nil and why == nil then
        return { text = ("usage: /%s %s"):format(name, usage or ""), is_error = true, kind = "usage" }
      end
      return result, why
    end,
  })
end

command("reload", "reload", nil, "Load the scripts and settings again.")
command("new-tool", "new_tool", "NAME [user]", "Write a starter file for a tool.")
command("tool", "run_tool", "NAME [JSON]", "Run a tool, with no model.")
command(
  "scripts",
  "scripts",
  "[layers [OPERATION] | copy FEATURE [project]]",
  "List the scripts or their layers, or copy a feature."
)
command("spec", "spec", "FILE|FOLDER", "Run Lua tests against a scripted model.")

if require("std.profile").includes("full") then
  moonlet.tool({
    name = "reload",
    description = "Load moonlet's scripts again, to use a tool that you wrote in .moonlet/lua/. The moonlet skill has the API.",
    deferred = true,
    run = function(_, call)
      return require("extending.reload").for_agent(call.agent)
    end,
  })
end
