---@meta memory
-- The types of what `memory.rs` gives the runtime. This file never runs.

---@class native.Memory
---@field is_capped boolean whether `ulimit -d` or `-v` is set
local memory = {}

---Sets Lua's limit by what the cap leaves now.
---@param is_scheduling? boolean whether the scheduler runs next, and not a task; nil if that has not changed
function memory.follow_cap(is_scheduling) end

---@return string message that names the limit which Lua has met
function memory.refusal() end

return memory
