-- Reads a file that an option names. It may be a pipe, as from `<(git diff)`.

local MAX_BYTES = 10 * 1024 * 1024

---@param file string as it was typed
---@return string? bytes
---@return string path_or_why
return function(file)
  local pipe, piped, refusal = moonlet._read_pipe(file)
  if pipe then
    return piped, refusal or pipe
  end
  local folder = not file:find("^/") and moonlet.paths.started_in
  local path = file:find("^~/") and moonlet.fs.resolve(file) or folder and folder .. "/" .. file or file
  local handle <close>, why = io.open(path, "rb")
  if not handle then
    return nil, why --[[@as string]]
  end
  local bytes, problem = handle:read(MAX_BYTES + 1)
  if problem or #(bytes or "") > MAX_BYTES then
    return nil, ("%s: %s"):format(path, problem or "over the limit of 10 MiB; name it in the prompt instead")
  end
  return bytes or "", path
end
