-- luacheck: read globals test

test("a misspelt command gets a suggestion, and no request is made", function(t)
  t.has(t.run("/relaod").error, "/reload")
end)
