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

test("an edit that breaks a file is saved, and the model is told", function(t)
  local path = t.folder .. "/a.json"
  t.run("Write.", { { tool = "write_file", args = { path = path, content = "{" } }, "Oops." })
  t.has(t.results[1].text, "syntax error")
  t.equal(moonlet.fs.read(path), "{")
end)

test("a write that the user refuses doesn't happen", function(t)
  local path = t.folder .. "/a.txt"
  t.answers = { "no" }
  t.run("Write.", { { tool = "write_file", args = { path = path, content = "a" } }, "As you wish." })
  t.equal(t.questions[1].call.name, "write_file")
  t.equal(moonlet.fs.stat(path), nil)
end)

test("a misspelt command gets a suggestion, and no request is made", function(t)
  t.has(t.run("/relaod").error, "/reload")
end)
