-- `repo_map`, `outline` and /map.

moonlet.tool({
  name = "repo_map",
  description = "The project's most used definitions, by file, most important first.",
  params = {
    path = "path?: a folder to map",
    focus = "string[]?: files or names to rank around",
    tokens = "integer?: the budget, 1500 unless given",
  },
  readonly = true,
  deferred = true,
  access = function(args)
    -- A `path` that is given counts as a read by itself.
    return args.path and {} or { reads = "." }
  end,
  run = function(args, call)
    return require("map.render").map(args, call)
  end,
})

moonlet.tool({
  name = "outline",
  description = "One file's definitions, with their line numbers.",
  params = { path = "path" },
  readonly = true,
  deferred = true,
  run = function(args)
    return require("map.render").outline(args.path)
  end,
})

moonlet.command({
  name = "map",
  usage = "[TOKENS] [FILE|NAME...]",
  group = "Project",
  description = "Show the project's most used definitions.",
  run = function(text, agent)
    local args = {}
    for word in text:gsub("\u{3000}", " "):gmatch("%S+") do
      if word:find("^%d+$") then
        args.tokens = tonumber(word)
      else
        args.focus = args.focus or {}
        table.insert(args.focus, word)
      end
    end
    return agent:call("repo_map", args)
  end,
})
