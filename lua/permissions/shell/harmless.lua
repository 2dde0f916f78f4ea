-- Whether a command changes no file.

---With plain words for arguments, these change nothing.
local PLAIN = " cat echo grep head ls printf pwd sleep tail true wc "

---@param command string
---@param may_parse boolean else only the plainest are recognised, and the shell's parser is not loaded
---@return boolean
return function(command, may_parse)
  local program = not command:find("[<>;&|`$(\n]") and command:match("^%S+")
  local is_plain = program and PLAIN:find(" " .. program .. " ", 1, true) ~= nil
  return is_plain or may_parse and require("permissions.shell.effects").only_reads(command)
end
