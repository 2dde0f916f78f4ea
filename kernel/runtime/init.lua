-- The first Lua to run. It gives the runtime's modules a `require` that scripts never see.

local native, entry = ...

-- Nearly all garbage dies young, and this mode keeps the heap a third smaller.
collectgarbage("generational")

-- An embedded agent leaves its host's terminal and working directory alone.
native.owns_process = entry == "command_line"

local loaded = { native = native }
local globals = setmetatable({}, { __index = _G })

---@param name string
---@return any
function globals.require(name)
  if loaded[name] == nil then
    loaded[name] = native.bundled_chunk(name:gsub("%.", "/") .. ".lua", globals)()
  end
  return loaded[name]
end

return globals.require("runtime." .. entry)
