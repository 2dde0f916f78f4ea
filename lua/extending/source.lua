-- Compiling a Lua file as moonlet does its scripts, so that errors name the file and the line.

---@param path string
---@param globals table its own; the usual ones stand behind them
---@return function?, string?
return function(path, globals)
  local source, why = moonlet.fs.read(path)
  if not source then
    return nil, why
  elseif source:find("^\xFF\xFE") or source:find("^\xFE\xFF") then
    return nil, path .. ":1: it looks like UTF-16; save it as UTF-8"
  end
  source = source:gsub("^\xEF\xBB\xBF", ""):gsub("^#[^\n]*", "")
  local chunk, problem = load(source, "@" .. path, "t", setmetatable(globals, { __index = _ENV }))
  -- Lua shortens a long path to its end.
  return chunk, problem and path .. (problem:match("^.-%.lua(:%d+: .*)") or (": " .. problem))
end
