-- Noting on a call how its command is to be confined. permissions/enforce.lua and the sandbox then see to that.

local lists = require("std.lists")
local mode = require("std.mode")
local places = require("project.api").places
local rulebook = require("permissions.rulebook")
local sandbox = require("sandbox.api")

local confinement = {}

---Has the sandbox keep a query from changing anything, and from what deny rules hide.
---@param call moonlet.Call
---@return boolean is_held
function confinement.hold_if_query(call)
  local lines = call.access.commands
  local query = call.name == "bash" and #lines == 1 and require("permissions.shell.query_line")(lines[1])
  if query and sandbox.can_confine() then
    call.query, call.only_reads, query.reads_anywhere = query, true, true
  end
  return call.query ~= nil
end

---Whether the sandbox keeps a command from the files that deny rules hide, however it gets to them.
---@param call moonlet.Call
---@return boolean
function confinement.enforces_rules(call)
  local stays_inside = call.name == "bash"
    and mode.is_sandboxed(call.agent)
    and not sandbox.asks_to_leave(call)
  return stays_inside and not call.only_reads and sandbox.is_isolated() or confinement.hold_if_query(call)
end

---A query may reach a hidden file in ways that its words don't show.
---@param call moonlet.Call
---@param rules permissions.Rules
function confinement.mind_rules(call, rules)
  local line = not call.query and rulebook.first(rules.deny, "read") and call.access.commands[1]
  if line and not require("permissions.shell.effects").only_reads(line) then
    confinement.enforces_rules(call)
  end
end

---In `auto` mode any command may read a key file, but none should come to light by the way, in a diff.
---@param line string
---@return string[]? attributes
local function attributes_for(line)
  local query = line:find("git ") and require("permissions.shell.query_line")(line)
  local names_no_key = query and query.git_commands[1] and not lists.find(query.paths, places.key_name)
  return names_no_key and places.key_attributes() or nil
end

---Holds a call that needs no approval to what it passed for.
---@param call moonlet.Call
---@param needs permissions.Needs
---@param is_auto? boolean it passed only because it runs in the sandbox
function confinement.note_needs(call, needs, is_auto)
  call.runs_git = needs.git_commands[1] ~= nil
  call.tames_git = call.runs_git and not needs.runs_programs
  call.git_settings = needs.git_settings
  call.git_attributes = needs.git_attributes or is_auto and attributes_for(call.access.commands[1]) or nil
  call.query = needs.query or call.query
  call.only_reads = call.only_reads or needs.query ~= nil or call.tames_git and not needs.redirects
end

return confinement
