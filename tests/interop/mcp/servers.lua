-- `/steps FILE` enters each line of a JSON list, as a user would, and gives what came of each.

local progress = ""

moonlet.on("show", function(event, proceed)
  progress = progress .. (event.type == "progress" and event.text or "")
  return proceed(event)
end)

-- In place of a model, a prompt is its own answer.
moonlet.on("run", function(event)
  return { text = event.text, status = "done" }
end, { order = 1000 })

moonlet.command({
  name = "steps",
  run = function(path, agent)
    local results = {}
    for index, line in ipairs(moonlet.json.decode(assert(moonlet.fs.read(path)))) do
      progress = ""
      local outcome = agent:input(line)
      results[index] = ("%s: %s%s"):format(outcome.status, progress, outcome.error or outcome.text)
    end
    assert(moonlet.fs.write(path, moonlet.json.encode(results)))
  end,
})
