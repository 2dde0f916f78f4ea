-- Around a call that may run in the sandbox: afterwards, the model and the user hear what the sandbox did.

local lists = require("std.lists")
local mode = require("std.mode")
local once = require("std.once")
local places = require("project.api").places

---Room in a result for the notes.
local NOTE_BYTES = 1000
local PLANTED = "The sandbox renamed a new file to %s, since it appeared while a command ran, and would decide what runs outside."
  .. " Use write_file for such files, and the user is asked."

---The latest call that started a job.
---@type moonlet.Call?
local job_call

---@param absent string[]
---@param notes string[] to add to
local function disarm(absent, notes)
  for _, path in ipairs(require("sandbox.powers").disarm(absent)) do
    notes[#notes + 1] = PLANTED:format(places.shown(path))
    -- An interrupted call has no result to tell it with.
    once.warn(notes[#notes])
  end
end

---@param powers sandbox.Powers
---@return string[] absent those that are in git's folder, where nothing appears for a good reason
local function only_gits(powers)
  return lists.filter(powers.absent, function(path)
    return powers.git_folder and places.is_within(path, powers.git_folder)
  end)
end

---A job may plant at any time. But so may the user make a .moonlet/, and that one needs their trust anyway.
---@param notes string[]
local function disarm_for_jobs(notes)
  if job_call and job_call.powers then
    disarm(only_gits(job_call.powers), notes)
  end
end

---@param call moonlet.Call
---@param proceed fun(call: moonlet.Call): moonlet.Result
---@param notes string[] to add to
---@return moonlet.Result
local function run_command(call, proceed, notes)
  call.powers = not call.leaves_sandbox and require("sandbox.powers").survey() or nil
  return require("sandbox.watch")(call, function()
    local _ <close> = call.powers
      and moonlet.defer(function()
        -- A branch may bring such files along, and renaming them would be a change to commit.
        local line = call.access.commands[1]
        local is_checkout = line:find("git ") and require("sandbox.checkouts").action_in(line)
        disarm(is_checkout and only_gits(call.powers) or call.powers.absent, notes)
      end)
    local _ <close> = require("sandbox.hosts").attend(call.agent, job_call ~= nil)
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
  local limit, notes = call.output_limit, {}
  call.output_limit = math.max(limit - NOTE_BYTES, limit // 2)
  disarm_for_jobs(notes)
  local result = has_command and not call.only_reads and run_command(call, proceed, notes) or proceed(call)
  disarm_for_jobs(notes)
  call.output_limit, job_call = limit, call.args.background and call.sandbox and call or job_call
  local limits = call.sandbox or not has_command and job_call and job_call.sandbox
  local refusals = is_sandboxed and require("sandbox.hosts").take_refusals() or {}
  lists.extend(notes, refusals)
  notes[#notes + 1] = limits and require("sandbox.explain")(result, call, limits, refusals[1] ~= nil) or nil
  for _, note in ipairs(notes) do
    result.text = ("%s%s[%s]"):format(result.text, result.text:find("[^\n]$") and "\n" or "", note)
    if not call.only_reads then
      once.warn(note)
    end
  end
  return result
end
