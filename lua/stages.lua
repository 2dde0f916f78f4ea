-- The stages: the names that a layer's `order` may have. A higher number is further out. `/scripts layers` shows
-- who is at each. Scripts may give a bare number instead, so a stage's number never changes.

---A bare number beyond this counts as this, so that two stages of `permit` stay out of its reach.
local OUTERMOST = 1e15

---Every bundled operation with a dot in its name is listed, so that a misspelt one can be noticed.
---@type table<string, table<string, number>>
return {
  -- These serve every operation.
  any = {
    outermost = OUTERMOST,
    -- Sees what all that changes the event or the result has made of it.
    observe = 1000,
    outer = 100,
    normal = 0,
    inner = -50,
    -- Does the work itself, unless a layer further out does.
    base = -100,
    innermost = -OUTERMOST,
  },

  ask = { save_rule = 900, editor = -90, echo_answer = -99 },
  choose = { learned_window = -20 },
  execute = {
    editor = 90,
    hooks = 70,
    small_models = 65,
    undo = 60,
    receipt = 55,
    inspect = 50,
    sandbox = -90,
  },
  input = { commands = -10, shorthands = -20 },
  main = { repl = -90 },
  model = {
    limit_turns = 60,
    -- What adds to the conversation does so before it is measured.
    prepare = 50,
    repeats = 40,
    compaction = -20,
    small_models = -30,
    small_model_edits = -35,
    read_reply = -90,
  },
  -- A deferred call is unwrapped first, so that all else sees the real one.
  parse = { deferred_tools = 50, mcp = 40, apply_patch = -90 },
  permit = { audit = OUTERMOST + 2, last_word = OUTERMOST + 1, rules = 900, hooks = 800 },
  prompt = { goals = -90 },
  run = {
    profile = 95,
    workspace = 90,
    receipt = 85,
    undo = 80,
    prompt_hooks = 70,
    -- The layers further in run in each attempt's own process.
    best_of = 65,
    -- From here inwards, a layer may run the model again. To those further out, it is all one run.
    stop_hooks = -40,
    running_jobs = -41,
    test_reminder = -42,
    small_models = -55,
    schema = -80,
    non_answers = -85,
    cut_replies = -90,
  },
  show = { receipt = 200, report = -80, forward = -90, status = -99 },
  tool = { output_limit = 90 },

  ["agent.new"] = {},
  ["context.carry"] = {},
  ["context.compact"] = {},
  ["deferred.describe"] = {},
  ["deferred.index"] = {},
  ["goals.check"] = {},
  ["mcp.attach"] = {},
  ["one_shot.default"] = {},
  ["repl.keys"] = {},
  ["repl.status"] = {},
  ["safety.readable"] = {},
  ["ui.draft"] = {},
  ["ui.live"] = {},
  ["ui.look"] = {},
  ["ui.refresh"] = {},
}
