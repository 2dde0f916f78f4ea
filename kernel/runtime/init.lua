-- The first Lua to run. It gives the runtime's modules a `require` that scripts never see.

local native, memory, entry = ...

-- Most of what loading makes is kept. The loader changes the mode when it is done.
collectgarbage("incremental", 300)

if memory.is_capped then
  -- Garbage counts against the cap, so less of it may gather.
  -- While the heap grows fast, the generational mode uses the pause of the other.
  collectgarbage("incremental", 125)
  collectgarbage("generational", 10, 25)
  -- Each collection finalizes one of these, so the limit keeps up with a script that never waits.
  local watch = {}
  function watch.__gc()
    memory.follow_cap()
    setmetatable({}, watch)
  end
  watch.__gc()
end

-- An embedded agent leaves its host's terminal and working directory alone.
native.owns_process = entry == "command_line"

local loaded = { native = native, memory = memory }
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
