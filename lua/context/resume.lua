-- --continue and --resume.

moonlet.setting({
  name = "continue",
  short = "c",
  type = "boolean",
  sources = { "flag" },
  description = "Continue this folder's latest session",
})
moonlet.setting({
  name = "resume",
  short = "r",
  optional = "^[%w_-]+$",
  placeholder = "ID",
  sources = { "flag" },
  description = "Continue a session, by id or prefix",
})

---@return string? path
local function latest()
  local newest, newest_time = nil, -math.huge
  for _, name in ipairs(moonlet.fs.list(moonlet.paths.sessions) or {}) do
    local path = moonlet.paths.sessions .. "/" .. name
    local stat = name:find("%.jsonl$") and moonlet.fs.stat(path)
    if stat and stat.modified > newest_time then
      newest, newest_time = path, stat.modified
    end
  end
  return newest
end

---@param prefix string
---@return string? path
---@return string? why
local function by_prefix(prefix)
  local root = moonlet.paths.state .. "/sessions"
  local found = moonlet.fs.walk(root, { glob = prefix .. "*.jsonl", ignored = true }) or {}
  if #found ~= 1 then
    return nil, ('%s session id begins with "%s"'):format(found[1] and "more than one" or "no", prefix)
  end
  return root .. "/" .. found[1]
end

moonlet.on("open", function(event, proceed)
  local id = moonlet.settings.resume
  if not (id or moonlet.settings.continue) then
    return proceed(event)
  end
  local path, why
  if id and id ~= "" then
    path, why = by_prefix(id)
  else
    path = latest()
  end
  if why then
    return nil, why
  elseif not path then
    warn("this folder has no session to continue, so this is a new one")
    return proceed(event)
  end
  return moonlet.agent({ resume = path })
end, { order = -100 })
