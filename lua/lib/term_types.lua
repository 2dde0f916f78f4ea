---@meta
-- The types of `moonlet.term`. `docs/repl.md` is its manual.

---@class moonlet.ReadlineOptions
---@field prompt? string
---@field text? string what there is to begin with
---@field cursor? integer how many bytes of it are before the cursor
---@field history? string[] oldest first
---@field vi? boolean
---@field keys? table<string, any> the names of further keys that end the editing
---@field hint? fun(text: string): string? rows to show below the text

---@class moonlet.term
---@field capable? boolean whether the screen understands escape sequences
---@field width fun(text: string): integer
---@field clip fun(text: string, columns: integer): string
---@field raw fun(wanted: boolean)
---@field key fun(timeout?: number): string?, string?
---@field interrupt fun()
---@field suspend fun()
