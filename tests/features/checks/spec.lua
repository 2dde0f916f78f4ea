-- luacheck: read globals test

test("an edit that breaks a file is saved, and the model is told", function(t)
  local path = t.folder .. "/a.json"
  t.run("Write.", { { tool = "write_file", args = { path = path, content = "{" } }, "Oops." })
  t.has(t.results[1].text, "syntax error")
  t.equal(moonlet.fs.read(path), "{")
end)
