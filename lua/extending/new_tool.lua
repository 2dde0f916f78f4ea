-- /new-tool: a working tool to start from.

local STARTER = [[
-- After a change, /reload. To try it: /tool NAME {"text": "hello"}
-- To learn more: /help tutorial. The whole API is one page: /help lua

moonlet.tool {
  name = "NAME",
  description = "Say here what it does, and when the model should use it.",
  -- The types: string, path, integer, number, boolean, object, TYPE[] and a|b. A "?" makes one optional.
  params = { text = "string?: what to repeat" },
  -- Take this line out if the tool changes anything, so that it needs permission.
  readonly = true,
  run = function(args)
    -- To fail: return nil, "why"
    return "NAME got: " .. (args.text or "nothing")
  end,
}
]]

local new_tool = {}

---@param text string
---@return moonlet.Result|string|nil, string?
function new_tool.run(text)
  local name, place = text:match("^([%w_][%w_-]*)%f[%s\0]%s*(%a*)$")
  if not name or #name > 64 or (place ~= "" and place ~= "user") then
    return nil
  end
  local folder = place == "user" and moonlet.paths.config or require("project.api").settings_folder()
  local script = ("tools/%s.lua"):format(name)
  local path = folder .. "/lua/" .. script
  if moonlet.fs.stat(path) then
    return nil, path .. " exists already"
  elseif moonlet.find("tool", name) or moonlet.find("script", script) then
    return nil, ('a tool or a script is named "%s" already, and this would replace it'):format(name)
  end
  local written, why = moonlet.fs.write(path, (STARTER:gsub("NAME", name)))
  local try = ('/tool %s {"text": "hello"}'):format(name)
  local steps = "Wrote %s\nEdit it, then /reload and %s\nFrom the shell: moonlet %s'%s'"
  return written and steps:format(path, try, place == "user" and "" or "--trust ", try), why
end

return new_tool
