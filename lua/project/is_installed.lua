-- Whether a program is on PATH.

---@param program string
---@return boolean
return function(program)
  for folder in (os.getenv("PATH") or ""):gmatch("[^:]+") do
    if moonlet.fs.stat(folder .. "/" .. program) then
      return true
    end
  end
  return false
end
