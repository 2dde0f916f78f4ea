-- Around a call that may run in the sandbox: afterwards, the model and the user hear what the sandbox did.

local lists = require("std.lists")
local mode = require("std.mode")
local once = require("std.once")
local places = require("project.api").places

---Room in a result for the notes.
local NOTE_BYTES = 1000
local PLANTED = "The command made a file that would decide what runs outside the sandbox, so it was renamed to %s."
  .. " Use write_file for such files, and the user is asked."

---What the latest job was started under.
---@type moonlet.Sandbox?
local job_limits

---@param call moonlet.Call
---@param proceed fun(call: moonlet.Call): moonlet.Result
---@param notes string[] to add to
---@return moonlet.Result
local function run_command(call, proceed, notes)
  local powers = require("sandbox.powers")
  call.powers = not call.leaves_sandbox and powers.survey() or nil
  local function finish()
    for _, path in ipairs(call.powers and powers.disarm(call.powers) or {}) do
      notes[#notes + 1] = PLANTED:format(places.shown(path))
    end
  end
  return require("sandbox.watch")(call, function()
    local _ <close> = moonlet.defer(finish)
    local _ <close> = require("sandbox.hosts").attend(call.agent)
    return proceed(call)
  end)
end

---@param call moonlet.Call
---@param proceed fun(call: moonlet.Call): moonlet.Result
---@return moonlet.Result
return function(call, proceed)
  local has_command, is_sandboxed = call.access.commands[1] ~= nil, mode.is_sandboxed(call.agent)
  if not (has_command or call.name == "job_output") then
    return require("sandbox.watch")(call, proceed)
  end
  local limit = call.output_limit
  call.output_limit = math.max(limit - NOTE_BYTES, limit // 2)
  local notes = {}
  local result = has_command and not call.only_reads and run_command(call, proceed, notes) or proceed(call)
  call.output_limit = limit
  job_limits = call.args.background and call.sandbox or job_limits
  local limits = call.sandbox or not has_command and job_limits
  local refusals = is_sandboxed and require("sandbox.hosts").take_refusals() or {}
  lists.extend(notes, refusals)
  notes[#notes + 1] = limits and not refusals[1] and require("sandbox.explain")(result, call, limits) or nil
  for _, note in ipairs(notes) do
    result.text = ("%s%s[%s]"):format(result.text, result.text:find("[^\n]$") and "\n" or "", note)
    if not call.only_reads then
      once.warn(note)
    end
  end
  return result
end
