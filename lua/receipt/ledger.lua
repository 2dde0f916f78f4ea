-- The facts of a run: what it changed, and which checks ran. A subagent's belong to the run that started it.

local PROSE_AND_PICTURES = "**/*.{md,markdown,mdx,rst,txt,adoc,log,png,jpg,jpeg,gif,svg,pdf}"

local WRITING = " install add sync touch mkdir cp mv rm ln chmod tee "

---@alias receipt.Check { command: string, exit_code: integer|userdata }

---@class receipt.Ledger
---@field changes? receipt.Changes made at the first call that may change something
---@field checks receipt.Check[]
---@field writers table<string, true> the commands that look as if they change something
---@field writer_count integer
---@field tested_code? string the code's fingerprint when the tests last ran
local Ledger = {}
Ledger.__index = Ledger

---@type table<moonlet.Agent, receipt.Ledger>
local open = moonlet.store.ledgers or setmetatable({}, { __mode = "k" })
moonlet.store.ledgers = open

---@param agent? moonlet.Agent
---@return receipt.Ledger?
function Ledger.of(agent)
  return agent and (open[agent] or Ledger.of(agent.options.parent))
end

---@param agent moonlet.Agent
function Ledger.open(agent)
  open[agent] = setmetatable({ checks = {}, writers = {}, writer_count = 0 }, Ledger)
end

---@param agent moonlet.Agent
---@return receipt.Ledger? ledger if it had one of its own
function Ledger.close(agent)
  local ledger = open[agent]
  open[agent] = nil
  return ledger
end

---Neither prose nor what a build has made.
---@param path string
---@param content? string
---@return boolean
local function is_code(path, content)
  if moonlet.text.glob("**/{Makefile,GNUmakefile,CMakeLists.txt}", path) then
    return true
  elseif not path:find("[^/]%.%w+$") then
    return (content or ""):find("^#!") ~= nil
  end
  return not (moonlet.text.glob(PROSE_AND_PICTURES, path) or (content or ""):find("\0", 1, true))
end

---@param call moonlet.Call one that is not read-only, before it runs
function Ledger:expect(call)
  local access = call.access
  local is_announced = access.writes[1] and not (access.commands[1] or call.name:find("^mcp__"))
  -- A subagent's own calls come through here.
  if call.name == "task" or call.name == "remember" then
    return
  elseif call.name == "bash" and not access.writes[1] then
    local has_listing = self.changes and self.changes.listing
    if
      has_listing or require("permissions.api").changes_no_file(call.args.command, moonlet.paths.repo ~= nil)
    then
      return
    end
  end
  self.changes = self.changes or require("receipt.changes").new()
  self.changes:expect_writes(access.writes)
  if not is_announced then
    self.changes:expect_anything()
  end
end

---@param command string
---@param result moonlet.Result
---@param is_test boolean
function Ledger:note_check(command, result, is_test)
  if type(result.details) == "table" then
    local exit_code = result.details.exit_code or moonlet.json.null
    table.insert(self.checks, { command = moonlet.text.masked(command), exit_code = exit_code })
    self.tested_code = is_test and self:code_fingerprint() or self.tested_code
  end
end

---A new command that installs or writes may have changed what no listing shows, such as an ignored file.
---@param command string one that succeeded
function Ledger:note_command(command)
  local is_writer = command:gsub(">+%s*/dev/null", ""):find(">[^&]") ~= nil
  for word in command:gmatch("%a+") do
    is_writer = is_writer or WRITING:find(" " .. word .. " ", 1, true) ~= nil
  end
  local key = is_writer and moonlet.hash(command)
  if key and not self.writers[key] then
    self.writers[key], self.writer_count = true, self.writer_count + 1
  end
end

---@return string
function Ledger:code_fingerprint()
  return self.changes and self.changes:fingerprint(is_code) or ""
end

---@return string mark the same only as long as no file may have changed
function Ledger:fingerprint()
  local changes = self.changes
  return changes and changes:fingerprint() .. ("?"):rep(changes.unseen_calls + self.writer_count) or ""
end

---@return boolean
function Ledger:has_untested_code()
  local now = self:code_fingerprint()
  return now ~= "" and now ~= self.tested_code
end

return Ledger
