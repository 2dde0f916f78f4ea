-- Keeps a worker to its own copy: out of the original, and out of the other copies, where no rule would hold.

local folders = require("worktrees.copies.folders")
local lists = require("std.lists")
local places = require("project.api").places

local fs, paths = moonlet.fs, moonlet.paths

---@return string[] paths of the other copies, and of the stores that hold their files
local function others()
  local own = paths._stand_in.root
  local group = own:match("^(.*)/")
  local found = lists.without(folders.all(), { group })
  for _, name in ipairs(fs.list(group, { mark_folders = true }) or {}) do
    found[#found + 1] = name:find("/$") and group .. "/" .. name:sub(1, -2) or nil
  end
  return lists.without(found, { own })
end

---@param access moonlet.Access
---@param originals string[]
---@return string? reason
local function objection_to(access, originals)
  local own = paths._stand_in.root
  for _, path in ipairs(access.writes) do
    local original = not places.is_within(path, own) and places.holder(path, originals)
    if original then
      return ("that is the original; change the copy, %s%s"):format(own, path:sub(#original + 1))
    end
  end
  for _, path in ipairs(lists.extend(lists.extend({}, access.reads), access.writes)) do
    if places.is_within(path, folders.top()) and not places.is_within(path, own) then
      return "that is outside your copy, " .. own
    end
  end
end

---@param source_root string of the tree that was copied
return function(source_root)
  moonlet.on("permit", function(call, proceed)
    local reason = objection_to(call.access, { source_root, paths._stand_in.original_root })
    return reason and { decision = "deny", reason = reason } or proceed(call)
  end, { order = "outermost" })

  moonlet.on("process", function(event, proceed)
    event.env._MOONLET_WORKER = false
    if event.sandbox and event.sandbox.isolated and event.call then
      event.sandbox.hidden = lists.extend(event.sandbox.hidden or {}, others())
    end
    local turn = event.argv[1] == "git" and not event.call and folders.turn_for_git(paths._stand_in.root)
    local process, why = proceed(event)
    if turn then
      moonlet.spawn(function()
        local _ <close> = turn
        return process and process:wait()
      end, { detached = true })
    end
    return process, why
  end, { order = "innermost" })
end
