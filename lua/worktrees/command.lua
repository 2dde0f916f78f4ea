-- /worktrees, for those of --worktree and for the attempts that were kept.

local lists = require("std.lists")

local ACTIONS = { "diff", "merge", "remove" }
local USAGE = "usage: /worktrees [diff NAME | merge NAME | remove NAME [--force]]"

---Each method raises on failure.
---@class worktrees.Entry
---@field name string
---@field path string
---@field summary fun(self: worktrees.Entry): string
---@field unmerged fun(self: worktrees.Entry): string?
---@field diff fun(self: worktrees.Entry): string
---@field merge fun(self: worktrees.Entry, agent: moonlet.Agent): string
---@field remove fun(self: worktrees.Entry): string

local command = {}

---@return worktrees.Entry[]
local function entries()
  return lists.extend(require("worktrees.branch").all(), require("worktrees.copies.kept").all())
end

---@param all worktrees.Entry[]
---@return moonlet.Result
local function list(all)
  local lines, details = {}, moonlet.json.array()
  for index, entry in ipairs(all) do
    details[index] = { name = entry.name, path = entry.path, summary = entry:summary() }
    lines[index] = ("%s: %s\n  %s"):format(entry.name, details[index].summary, entry.path)
  end
  local none = "There are no worktrees; `moonlet --worktree NAME` makes one."
  return { text = lines[1] and table.concat(lines, "\n") or none, details = { worktrees = details } }
end

---@param entry worktrees.Entry
---@param is_forced boolean
---@param agent moonlet.Agent
---@return string?, string?
local function remove(entry, is_forced, agent)
  local work = not is_forced and entry:unmerged()
  if work then
    local question = ("%s has %s. Remove it all the same?"):format(entry.name, work)
    local answer = moonlet.call("ask", { kind = "confirm", question = question, agent = agent })
    if answer.is_error or answer.text ~= "yes" then
      return nil, ("%s has %s, so it stays; merge it, or add --force"):format(entry.name, work)
    end
  end
  return entry:remove()
end

---@param text string
---@param agent moonlet.Agent
---@return any, string?
local function run(text, agent)
  local all = entries()
  if text == "" or text == "list" then
    return list(all)
  end
  local rest, forces = (text .. " "):gsub("%s%-%-force%f[%s]", "")
  local action, name = rest:match("^(%a+)%s+(%S+)%s*$")
  local entry = lists.find(all, function(each)
    return each.name == name
  end)
  if not action or lists.without({ action }, ACTIONS)[1] then
    return { text = USAGE, is_error = true, kind = "usage" }
  elseif not entry then
    return {
      text = ('there is no worktree "%s"; /worktrees lists them'):format(name),
      is_error = true,
      kind = "usage",
    }
  elseif action == "merge" then
    return entry:merge(agent)
  elseif action == "remove" then
    return remove(entry, forces > 0, agent)
  end
  local diff = entry:diff()
  return diff == "" and name .. " has no changes." or { text = diff, details = { format = "diff" } }
end

---@param text string
---@param agent moonlet.Agent
---@return any, string?
function command.run(text, agent)
  local has_run, result, why = pcall(run, text, agent)
  if not has_run then
    return nil, result
  end
  return result, why
end

---@param typed string
---@return string[]
function command.complete(typed)
  local action, offers = typed:match("^(%a+)%s"), {}
  for index, entry in ipairs(action and entries() or {}) do
    offers[index] = action .. " " .. entry.name
  end
  return action and offers or ACTIONS
end

return command
