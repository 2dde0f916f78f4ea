-- A provider is a layer on `model` that doesn't call `proceed`. This one recites a fixed plan.

local STEPS = {
  { "First, how does the test fail?", "bash", { command = "sh test.sh" } },
  { "Where is sum defined?", "grep", { pattern = "^sum\\(" } },
  { "I'll read it before changing it.", "read_file", { path = "sum.sh" } },
  { "It subtracts.", "edit_file", { path = "sum.sh", old_string = "$1 - $2", new_string = "$1 + $2" } },
  { "Now the test again.", "bash", { command = "sh test.sh" } },
}

moonlet.on("choose", function()
  return { name = "scripted" }
end)

moonlet.on("model", function(event)
  local step = STEPS[event.spent.turns + 1]
  if step then
    return { text = step[1], calls = { { name = step[2], args = step[3] } } }
  elseif event.agent:entries({ last = 1 })[1].is_error then
    return nil, "the test still fails"
  end
  return "sum subtracted instead of adding. I fixed that in sum.sh, and the test passes."
end)
