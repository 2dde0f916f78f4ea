-- luacheck: read globals test

test("a write that the user refuses doesn't happen", function(t)
  local path = t.folder .. "/a.txt"
  t.answers = { "no" }
  t.run("Write.", { { tool = "write_file", args = { path = path, content = "a" } }, "As you wish." })
  t.equal(t.questions[1].call.name, "write_file")
  t.equal(moonlet.fs.stat(path), nil)
end)
