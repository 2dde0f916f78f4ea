-- The lines between an editor, the router and the sessions' processes.

local wire = {
  AUTH_REQUIRED = -32000,
  NOT_FOUND = -32002,
  OPENS = { ["session/new"] = true, ["session/load"] = true, ["session/resume"] = true },
}

---@param model moonlet.Model
---@return rpc.Error? problem on which the editor offers to sign in
function wire.lack_of_key(model)
  return model.lacks_key and { code = wire.AUTH_REQUIRED, message = model.error } or nil
end

---Each line that is not blank. One over the stream's limit is dropped, and comes as `false` and why.
---@param stream moonlet.Stream
---@return function iterator
function wire.lines(stream)
  return function()
    local excess
    while true do
      local line, why = stream:read("line")
      if why and why:find("limit") then
        excess = why
        stream:read()
      elseif line and excess then
        return false, excess
      elseif not line or line:find("%S") then
        return line
      end
    end
  end
end

return wire
