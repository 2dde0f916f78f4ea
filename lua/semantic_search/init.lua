-- `semantic_search`, which exists only once there is a model for it.

require("semantic_search.settings")

if (moonlet.settings.embedding_model or "") == "" then
  return
end

moonlet.tool({
  name = "semantic_search",
  description = "Find the project's passages that are closest in meaning to a query, for when you don't know what to grep for.",
  params = { query = "string: what the code or text does, in a sentence", path = "path?: a folder to search" },
  readonly = true,
  deferred = true,
  access = function(args)
    -- A `path` that is given counts as a read by itself.
    return args.path and {} or { reads = "." }
  end,
  run = function(args, call)
    local is_done, result = pcall(require("semantic_search.search"), args, call)
    if is_done then
      return result
    end
    return nil, type(result) == "table" and result.problem or error(result, 0)
  end,
})
