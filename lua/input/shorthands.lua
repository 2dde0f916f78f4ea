-- `!command` and `@path`, and the path of a picture, in any line that the user has typed.

---A one-shot prompt of several lines is some document, whose first line may happen to begin with a "!".
---@param text string
---@return boolean
local function is_shell_command(text)
  local line_end = moonlet.store.is_one_shot and text:find("[\r\n]")
  return text:find("^!%s*[^%s![]") ~= nil and not (line_end and text:find("%S", line_end))
end

---@param text string
---@return any
local function may_name_a_file(text)
  return text:find("@", 1, true) or text:find("＠", 1, true) or text:find("%.[gjpwGJPW]%a%a")
end

moonlet.on("input", function(event, proceed)
  local is_typed = not (event.source or event.agent.options.parent)
  if is_typed and is_shell_command(event.text) then
    return require("input.shell")(event.agent, event.text:match("^!%s*(.*)"))
  elseif is_typed and may_name_a_file(event.text) then
    require("front.mentions").attach(event.agent, event.text, event)
  end
  return proceed(event)
end, { order = "shorthands" })
