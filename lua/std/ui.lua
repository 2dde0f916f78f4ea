-- How a script shapes what the user sees, in the REPL and the panel alike. front/looks.lua is the other half.

---@alias ui.Style "faint"|"strong"|"accent"|"good"|"bad"|"warning"

---@class ui.Row
---@field text string
---@field style? ui.Style
---@field action? { label: string, input: string } a button, and the line that it submits

---@class ui.Block
---@field title string
---@field rows? (string|ui.Row)[]
---@field folded? boolean only the title shows, until the user asks for more

---@class ui.Look
---@field subject? string follows the tool's name
---@field note? string says how the call went
---@field rows? (string|ui.Row)[] in place of the output

local ui = {}

local is_refresh_due = false

---@param draw any
---@param name string
local function expect_function(draw, name)
  if type(draw) ~= "function" then
    error(("ui.%s needs a function that returns what to show, not a %s"):format(name, type(draw)), 3)
  end
end

---Has every live line and block drawn anew, soon. It never waits.
function ui.refresh()
  if not is_refresh_due then
    is_refresh_due = true
    moonlet.spawn(function()
      is_refresh_due = false
      moonlet.call("ui.refresh")
    end, { detached = true })
  end
end

---@param draw fun(agent: moonlet.Agent): string|ui.Block|false|nil a text joins the status line
---@return moonlet.Handle
function ui.live(draw)
  expect_function(draw, "live")
  return moonlet.on("ui.live", function(event, proceed)
    table.insert(event.draws, 1, draw)
    return proceed(event)
  end)
end

---@param tool string a name or a glob
---@param draw fun(call: moonlet.Call, result?: moonlet.Result): ui.Look|false|nil false hides the call
---@return moonlet.Handle
function ui.look(tool, draw)
  expect_function(draw, "look")
  return moonlet.on("ui.look", function(event, proceed)
    if moonlet.text.glob(tool, event.name) then
      table.insert(event.draws, draw)
    end
    return proceed(event)
  end)
end

---@param question string
---@param choices string[]
---@return string? choice
---@return integer|string position or why there is no choice
function ui.pick(question, choices)
  if not choices[1] then
    return nil, "there is nothing to pick from"
  end
  local answer = moonlet.call("ask", { kind = "choice", question = question, choices = choices })
  for position, choice in ipairs(answer.is_error and {} or choices) do
    if choice == answer.text then
      return choice, position
    end
  end
  return nil, answer.is_error and answer.text or "the answer is none of the choices"
end

---Adds to what the user is typing, for them to change and send.
---@param text string
---@return true?, string?
function ui.draft(text)
  if type(text) ~= "string" then
    error("ui.draft needs a text, not a " .. type(text), 2)
  end
  return moonlet.call("ui.draft", { text = text }, function()
    return nil, "there is no draft here; only the REPL and the panel have one"
  end)
end

return ui
