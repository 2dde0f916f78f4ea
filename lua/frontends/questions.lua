-- Questions to the user, on the terminal.

local term = moonlet.term

if not term.interactive then
  return
end

---Calls that run together take turns to ask.
local turn = moonlet.channel()
turn:send(true)

---@param event table
---@return string
local function describe(event)
  if event.kind ~= "approval" then
    return event.question .. (event.choices and "\n(" .. table.concat(event.choices, ", ") .. ")" or "")
  end
  local call = event.call
  local what = event.preview and event.preview.diff or call.args.command or moonlet.json.encode(call.args)
  return ("%s\nAllow this %s call?"):format(what, call.name)
end

moonlet.on("ask", function(event)
  turn:receive()
  local _ <close> = moonlet.defer(function()
    turn:send(true)
  end)
  local is_yes_or_no = event.kind == "approval" or event.kind == "confirm"
  term.write(term.clean(describe(event)) .. "\n")
  local line, why = term.readline({ prompt = is_yes_or_no and "[y/N] " or "? " })
  if why == "interrupted" then
    moonlet.call("signal", { name = "INT", exit_code = 130 })
  end
  if is_yes_or_no then
    return (line or ""):lower():find("^ye?s?$") and "yes" or "no"
  end
  return line, not line and "the user gave no answer" or nil
end, { order = -100 })
