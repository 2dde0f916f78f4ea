std = "lua54"
read_globals = { "moonlet" }
globals = { "moonlet.settings", "moonlet.store" }
self = false

-- StyLua wraps code, and leaves long strings alone.
max_line_length = false

-- A leading underscore says that a name is unused on purpose, as a `<close>` value often is.
ignore = { "21./_.*" }

-- These build the `moonlet` table and describe it.
files["kernel"] = { globals = { "moonlet" } }
files["lua/types.lua"] = { globals = { "moonlet" }, unused = false }
files["kernel/native/*.lua"] = { unused = false }
