-- luacheck: read globals test

test("a job's output reaches the model", function(t)
  local outcome = t.run("Build.", {
    { tool = "bash", args = { command = "echo built", background = true } },
    function()
      return { tool = "job_output", args = { id = t.results[1].details.job, wait = 30 } }
    end,
    "It built.",
  })
  t.equal(outcome.text, "It built.")
  t.has(t.results[2].text, "built\n")
end)
