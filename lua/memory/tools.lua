-- remember and recall.

moonlet.tool({
  name = "remember",
  description = "Keep a lasting fact for later sessions.",
  params = {
    fact = "string: one sentence that stands alone",
    scope = "project|private|global?: the project's AGENTS.md (default), a private note for this project, or one for all",
  },
  deferred = true,
  access = function(args)
    return { writes = require("memory.facts").path(args.scope or "project") }
  end,
  run = function(args)
    return require("memory.facts").add(args.scope or "project", args.fact)
  end,
})

moonlet.tool({
  name = "recall",
  description = "Search notes and this folder's past sessions. The best matches come first.",
  params = { query = "string: key words" },
  readonly = true,
  deferred = true,
  run = function(args, call)
    return require("memory.recall")(args.query, call.agent)
  end,
})
