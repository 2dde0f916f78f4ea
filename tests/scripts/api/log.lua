local checks = {}

local function texts(agent)
  local list = {}
  for index, entry in ipairs(agent:entries()) do
    list[index] = entry.text
  end
  return table.concat(list, " ")
end

local function reopened(agent)
  agent:close()
  return assert(moonlet.agent({ resume = agent.path }))
end

local function exchange(agent, word)
  local seq = agent:append({ type = "user", text = word })
  agent:append({ type = "reply", text = word:upper(), usage = { output_tokens = 1 } })
  return seq
end

function checks.every_kind_of_entry_means_the_same_after_reopening()
  local agent = moonlet.agent()
  agent:append({ type = "state", key = "list", value = { 1 } })
  local first = exchange(agent, "a")
  local second = exchange(agent, "b")
  agent:append({ type = "mask", messages = { { seq = second, text = "-" } } })
  agent:append({ type = "compaction", summary = "sum", keep_from = second })
  agent:append({ type = "state", key = "list", value = { 1, 2 } })
  agent:append({ type = "note", kind = "aside" })
  exchange(agent, "c")
  assert(texts(agent) == "sum - B c C")

  agent = reopened(agent)
  assert(texts(agent) == "sum - B c C" and #agent:state("list") == 2 and agent:usage().output_tokens == 3)
  assert(agent:entries({ last = 1, brief = true })[1].bytes > 0 and agent:entries()[2].masked)

  agent:append({ type = "rewind", to = first + 1 })
  agent = reopened(agent)
  assert(texts(agent) == "a A" and #agent:state("list") == 1 and agent:usage().output_tokens == 3)
end

function checks.a_session_has_one_writer()
  local agent <close> = moonlet.agent()
  assert(not moonlet.fs.stat(agent.path), "nothing is stored before the first message")
  exchange(agent, "a")
  assert(select(2, moonlet.agent({ resume = agent.path })):find("in use"))
end

function checks.an_entry_that_would_break_the_history_is_refused()
  local agent <close> = moonlet.agent({ store = false })
  for _, entry in ipairs({
    { type = "result", id = "x", name = "n", text = "" },
    { type = "usr" },
    { type = "user" },
  }) do
    assert(select(2, pcall(agent.append, agent, entry)):find("^append: "))
  end
  assert(texts(agent) == "" and not agent.path)
end

return checks
