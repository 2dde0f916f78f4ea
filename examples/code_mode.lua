-- Lets the model chain tools in one Lua snippet, and keeps what passes between them out of the context.
-- The snippet has no files, processes or network of its own, and each call that it makes passes the gate.
-- One that never ends is stopped by Ctrl-C or --timeout.

---@param library table
---@return table copy which the snippet may spoil
local function copy(library)
  local own = {}
  for name, value in pairs(library) do
    own[name] = value
  end
  return own
end

moonlet.tool {
  name = "run_lua",
  description = "Run Lua 5.4 that chains tools. tools.NAME{...} returns a tool's text, or raises its error. "
    .. "You get only what the code returns. It has string, table, math and json.",
  params = { code = "string" },
  run = function(args, call)
    local tools = {}
    for _, tool in ipairs(call.agent:tools()) do
      tools[tool.name] = function(arguments)
        local result = call.agent:call(tool.name, arguments)
        if result.is_error then
          error(result.text, 2)
        end
        return result.text
      end
    end
    tools.run_lua = nil
    local globals = {
      tools = tools,
      json = copy(moonlet.json),
      string = copy(string),
      table = copy(table),
      math = copy(math),
    }
    for name in ("assert error ipairs next pairs pcall select tonumber tostring type"):gmatch("%S+") do
      globals[name] = _G[name]
    end
    local snippet, why = load(args.code, "=snippet", "t", globals)
    if not snippet then
      return nil, why
    end
    local ran, value = pcall(snippet)
    if not ran then
      return nil, tostring(value)
    end
    return type(value) == "table" and moonlet.json.encode(value) or tostring(value)
  end,
}
