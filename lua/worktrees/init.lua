-- --worktree and /worktrees. The copies in which attempts and isolated subagents work are in copies/.

local wanted = moonlet.setting({
  name = "worktree",
  placeholder = "NAME",
  sources = { "flag" },
  description = "Work in a git worktree and branch of this name",
})
moonlet.setting({
  name = "worktree_include",
  type = "list",
  placeholder = "GLOB",
  check = function(patterns)
    return require("worktrees.include").check(patterns)
  end,
  description = "Copy these ignored files into each worktree and attempt",
})
moonlet.setting({
  name = "worktree_setup",
  placeholder = "COMMAND",
  description = "Run this first in each new worktree and attempt",
})
moonlet.setting({
  name = "max_parallel",
  type = "integer",
  minimum = 1,
  description = "The most attempts or isolated subagents at once",
})

moonlet.store.scripts_loaded_at, moonlet.store.works_in_copy_for_parent =
  moonlet.now(), os.getenv("_MOONLET_WORKER") ~= nil
if
  (moonlet.paths._stand_in or moonlet.store.worktree_presence) and not moonlet.store.works_in_copy_for_parent
then
  require("worktrees.presence").note()
end

moonlet.on("main", function(event, proceed)
  local settings = moonlet.settings
  if moonlet.store.works_in_copy_for_parent then
    return require("worktrees.copies.worker")(event.problem or event.failures[1])
  elseif
    not wanted
    or moonlet.store.has_entered_worktree
    or event.problem
    or settings.help
    or settings.version
  then
    return proceed(event)
  end
  local is_entered, why = pcall(require("worktrees.named").enter, wanted, event.words)
  if not is_entered then
    event.problem = "--worktree: " .. why
    return proceed(event)
  end
  -- The scripts have been loaded anew, and the layers further in are the old ones.
  moonlet.store.has_entered_worktree = true
  return moonlet.call("main", event)
end, { order = "outermost" })

moonlet.on("open", function(event, proceed)
  local agent, why = proceed(event)
  if agent and moonlet.store.has_entered_worktree then
    why = select(2, require("worktrees.named").set_up(agent))
  end
  return not why and agent or nil, why
end)

moonlet.on("input", function(event, proceed)
  if not moonlet.store.has_swept_attempts and moonlet.fs.stat(moonlet.paths.state .. "/attempts") then
    moonlet.store.has_swept_attempts = true
    require("worktrees.copies.folders").sweep()
  end
  return proceed(event)
end, { order = "outer" })

moonlet.command({
  name = "worktrees",
  usage = "[diff|merge|remove NAME]",
  group = "Project",
  description = "List the worktrees, or show, merge or remove one.",
  complete = function(typed)
    return require("worktrees.command").complete(typed)
  end,
  run = function(text, agent)
    return require("worktrees.command").run(text, agent)
  end,
})
