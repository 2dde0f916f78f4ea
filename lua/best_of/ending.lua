-- How a race ends: the conversation goes on from the winner, or the attempts are kept to be looked at.

local lists = require("std.lists")
local notice = require("std.notice")
local worktrees = require("worktrees.api")

local MAX_OUTPUT_BYTES = 1500
local KEPT = "/worktrees lists the attempts, and `/worktrees diff %s` shows one."
local REACHES_ORIGINAL = "If the check tests the files in %s and not the copy's, as with an editable install, no attempt"
  .. " can pass. The setting worktree_setup can install the copy."

local ending = {}

---The attempts have prompts of their own, but undo and the other features go by this agent's.
---@param race best_of.Race
function ending.record_prompt(race)
  local agent, event = race.agent, race.event
  if not agent:prompt({ brief = true }) then
    require("deferred_tools.api").declare_anew(agent, assert(moonlet.call("prompt", { agent = agent })))
  end
  if event.text then
    agent:append({ type = "user", text = event.text, images = event.images })
  end
end

---@param race best_of.Race
---@return moonlet.Outcome
local function go_on_from_winner(race)
  local agent, winner = race.agent, race.winner --[[@as best_of.Attempt]]
  local outcome, added = winner.report.outcome, winner.report.conversation --[[@as worktrees.Conversation]]
  local prompt = lists.find(added.entries, function(entry)
    return entry.type == "user" and not entry.source
  end)
  added.entries = lists.without(added.entries, { prompt })
  worktrees.add_conversation(agent, added)
  winner.worker:pass_on_denials(outcome)
  if race.goal then
    agent:append({ type = "state", key = "goal" })
  end
  notice(agent, "Attempt %d of %d wins.", winner.number, #race.attempts)
  if winner.tampered[1] then
    warn(("read the diff: attempt %d is flagged, since %s"):format(winner.number, winner:trouble()))
  end
  return { text = outcome.text, status = "done" }
end

---@param attempt best_of.Attempt one whose check has failed
---@return string output without the path of its copy
local function check_output_of(attempt)
  return (attempt.worker.check_output:gsub(attempt.copy.root:gsub("%p", "%%%0"), ""))
end

---The signs are that the output names the original, or is the same whatever an attempt did.
---@param race best_of.Race
---@return boolean
local function may_reach_original(race)
  local gist_of, first, count = require("receipt.api").gist_of, nil, 0
  for _, attempt in ipairs(race.attempts) do
    local output = attempt.worker and attempt.worker.check == "failed" and check_output_of(attempt)
    if output and output:find(race.copies.root .. "/", 1, true) then
      return true
    end
    first = first or output and gist_of(output)
    count = count + (output and gist_of(output) == first and 1 or 0)
  end
  return count == #race.attempts
end

---@param race best_of.Race
---@return string[] lines on why the check fails
local function last_failure(race)
  local failed = lists.find(race.attempts, function(attempt)
    return attempt.status == "rejected" or attempt.worker and attempt.worker.check == "failed"
  end)
  if not failed then
    local first = race.attempts[1].error
    return { first and first:match("\n(.*)") }
  elseif failed.status == "rejected" then
    return { failed.error:match("\n(.*)") }
  end
  local output = require("std.shorten").to_both_ends(failed.worker.check_output or "", MAX_OUTPUT_BYTES)
  return {
    ("The last check of attempt %d:\n%s"):format(failed.number, output),
    may_reach_original(race) and REACHES_ORIGINAL:format(race.copies.root) or nil,
  }
end

---@param attempt best_of.Attempt one that has not won
---@return string status that a run would have if all were like it
local function status_of(attempt)
  local status = attempt.report and attempt.report.outcome.status or "failed"
  return attempt.status == "failed" and status ~= "done" and status or "limit"
end

---@param race best_of.Race
---@return moonlet.Outcome
local function give_up(race)
  local lines = { race.halt or "no attempt has won, so nothing was applied" }
  for _, attempt in ipairs(race.attempts) do
    table.insert(lines, ("  %s: %s"):format(attempt.name, attempt:summary()))
    if attempt.report then
      attempt.worker:pass_on_denials(attempt.report.outcome)
    end
  end
  lists.extend(lines, last_failure(race))
  -- If all have failed in one way, such as by a wrong key, that is the run's failure too.
  local status = status_of(race.attempts[1])
  for _, attempt in ipairs(race.attempts) do
    status = status_of(attempt) == status and status or "limit"
  end
  return { text = "", status = status, error = table.concat(lines, "\n") }
end

---@param race best_of.Race
---@return string? name of the first one that has changed something, if they are kept
local function keep(race)
  race.copies:stop_workers()
  local kept, changed = {}, nil
  for _, attempt in ipairs(race.attempts) do
    -- On a full disk, the others may still be kept.
    if attempt.copy then
      pcall(attempt.leave_to_be_looked_at, attempt)
    end
    changed = changed or attempt.change and attempt.change.files[1] and attempt.name
    kept[#kept + 1] = attempt.change
      and { name = attempt.name, tree = attempt.change.to, summary = attempt:summary() }
  end
  -- With nothing to look at, they would only push out those that were kept before.
  return changed and race.copies:keep(kept) and changed or nil
end

---@param race best_of.Race
local function stop_all(race)
  race.is_over = true
  for _, attempt in ipairs(race.attempts) do
    attempt:stop()
  end
end

---@param race best_of.Race
---@param outcome moonlet.Outcome
local function clear_up(race, outcome)
  local is_lost = not race.winner and outcome.status ~= "interrupted"
  local kept = is_lost and keep(race)
  -- After an interrupt the user is not kept waiting, and the removal goes on until moonlet ends.
  race.copies:discard():wait(outcome.status == "interrupted" and 0 or nil)
  outcome.attempts = moonlet.json.array()
  for index, attempt in ipairs(race.attempts) do
    outcome.attempts[index] = attempt:describe(kept and true or false)
    attempt.agent:close()
  end
  if not race.winner then
    local text = "Several attempts at that were made in copies of the workspace, and none was applied."
    race.agent:append({ type = "user", source = "best_of", text = text })
  end
  outcome.error = kept and ("%s\n%s"):format(outcome.error, KEPT:format(kept)) or outcome.error
end

---@param race best_of.Race
---@return moonlet.Outcome
function ending.conclude(race)
  stop_all(race)
  race.rows:finish(race.attempts)
  local outcome = race.winner and go_on_from_winner(race) or give_up(race)
  -- A task of its own, so that an interrupt does not leave this half done.
  moonlet
    .spawn(function()
      clear_up(race, outcome)
    end, { detached = true })
    :wait()
  return outcome
end

---A run that is cancelled can't wait, and does not know whether by the user or by the time limit. Its `done` does.
---@param race best_of.Race
function ending.when_done(race)
  local layer
  layer = moonlet.on("show", function(event, proceed)
    if event.type == "done" and event.agent == race.agent then
      layer.remove()
      stop_all(race)
      race.rows:finish(race.attempts)
      clear_up(race, event.outcome)
    end
    return proceed(event)
  end, { order = "outermost" })
end

return ending
