---@meta native
-- The functions that the Rust files beside this folder define.

---@type table<string, any>
local native = {}

return native
