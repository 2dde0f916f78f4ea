-- Puts a view between an agent's events and the terminal. The view's code loads when there is something to show.

---@class ui.Follower
---@field agent moonlet.Agent assign to it to follow another
---@field help? string goes after the state
---@field streamed? string the last whole reply, which is on the screen

---@param agent moonlet.Agent
---@return ui.Follower
return function(agent)
  local follower, loaded = { agent = agent }, nil
  ---@return ui.View
  local function view()
    loaded = loaded or require("front.terminal.view").new(follower)
    return loaded
  end

  moonlet.on("show", function(event, proceed)
    return view():show(event) or proceed(event)
  end, { order = "base" })

  moonlet.on("show", function(event, proceed)
    view():guard(event, proceed)
  end, { order = "observe" })

  for _, operation in ipairs({ "input", "run" }) do
    moonlet.on(operation, function(event, proceed)
      return view():watch(event, proceed)
    end, { order = "observe" })
  end

  moonlet.on("ask", function(event, proceed)
    local answer, why = proceed(event)
    view():note_answer(event)
    return answer, why
  end, { order = "echo_answer" })

  return follower
end
