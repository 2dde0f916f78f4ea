-- The names that the first release gave to bundled files, which keep working: in `disable`, as the path of a
-- script that replaces one of ours, after `bundled:` and in `require`. Nothing else in moonlet knows them.
-- Its settings are listed too, since any other name was free for scripts and commands to use.

---Those that had a flag, with their letters and shortcuts. This list never grows.
local FLAGS = [[
  accept_edits allow api api_key ask auto base_url compaction context_window continue deny dir disable dont_ask effort
  first_byte_timeout format help idle_timeout log_level max_cost max_output max_turns mode model no_session plan
  profile prompt provider quiet resume retries review_calls sandbox sandbox_network sandbox_writable schema
  system_prompt timeout trust until verbose version yolo c d f h m p q r V y
]]
local OTHER_SETTINGS = [[
  bell cache_seconds checked_files compact_at edit_mode hooks lint_command local_servers mask_at mask_warm_at
  mcpServers models permissions providers review_model search_backend search_key search_url shrink_at syntax_check
  test_after_edit test_command theme
]]

---Below lua/, as are the next three.
local SCRIPTS = {
  ["agents/task.lua"] = "subagents/init.lua",
  ["agents/types.lua"] = "subagents/types.lua",
  ["commands/completions.lua"] = "help/completions.lua",
  ["commands/dispatch.lua"] = "input/init.lua",
  ["commands/extend.lua"] = "extending/init.lua",
  ["commands/help.lua"] = "help/init.lua",
  ["context/goals.lua"] = "goals/init.lua",
  ["context/ladder.lua"] = "compaction/init.lua",
  ["context/memory.lua"] = "memory/init.lua",
  ["context/resume.lua"] = "sessions/init.lua",
  ["context/sessions.lua"] = "sessions/commands.lua",
  ["context/skills.lua"] = "skills/init.lua",
  ["context/system_prompt.lua"] = "prompt/init.lua",
  ["frontends/acp.lua"] = "acp/init.lua",
  ["frontends/diagnostics.lua"] = "diagnostics.lua",
  ["frontends/one_shot.lua"] = "one_shot/init.lua",
  ["frontends/questions.lua"] = "questions/init.lua",
  ["frontends/repl.lua"] = "repl/init.lua",
  ["frontends/web.lua"] = "panel/init.lua",
  ["providers/choose.lua"] = "models/init.lua",
  ["providers/cost.lua"] = "models/cost.lua",
  ["providers/recovery.lua"] = "recovery/init.lua",
  ["providers/repeats.lua"] = "recovery/repeats.lua",
  ["providers/schema.lua"] = "one_shot/schema.lua",
  ["providers/secrets.lua"] = "secrets/stored.lua",
  ["providers/small_models.lua"] = "recovery/slips.lua",
  ["safety/audit.lua"] = "permissions/audit.lua",
  ["safety/egress.lua"] = "permissions/egress.lua",
  ["safety/hooks.lua"] = "hooks/init.lua",
  ["safety/modes.lua"] = "permissions/modes.lua",
  ["safety/rules.lua"] = "permissions/init.lua",
  ["safety/sandbox.lua"] = "sandbox/init.lua",
  ["safety/secrets.lua"] = "secrets/init.lua",
  ["safety/undo.lua"] = "undo/init.lua",
  ["tools/ask_user.lua"] = "ask_user.lua",
  ["tools/checks.lua"] = "checks/init.lua",
  ["tools/jobs.lua"] = "jobs/init.lua",
  ["tools/mcp.lua"] = "mcp/init.lua",
  ["tools/remember.lua"] = "memory/tools.lua",
  ["tools/repo_map.lua"] = "map/init.lua",
  ["tools/todos.lua"] = "todos/init.lua",
  ["tools/use_tool.lua"] = "deferred_tools/init.lua",
  ["tools/web.lua"] = "fetch/init.lua",
  ["user_packs.lua"] = "packs/init.lua",
}
---Scripts that were once part of another, and go when that one is disabled or replaced.
local SPLIT_OFF = {
  ["packs/install.lua"] = "commands/extend.lua",
  ["recovery/non_answers.lua"] = "providers/small_models.lua",
}
local MODULE_FOLDERS = {
  ["lib/acp/"] = "acp/",
  ["lib/agents/"] = "subagents/",
  ["lib/checks/"] = "checks/",
  ["lib/context/"] = "compaction/",
  ["lib/extend/"] = "extending/",
  ["lib/frontend/"] = "one_shot/",
  ["lib/hooks/"] = "hooks/",
  ["lib/map/"] = "map/",
  ["lib/markdown/"] = "skills/",
  ["lib/mcp/"] = "mcp/",
  ["lib/memory/"] = "memory/",
  ["lib/models/"] = "models/",
  ["lib/panel/"] = "panel/",
  ["lib/repl/"] = "repl/",
  ["lib/safety/"] = "permissions/",
  ["lib/secrets/"] = "secrets/",
  ["lib/session/"] = "sessions/",
  ["lib/shell/"] = "permissions/shell/",
  ["lib/skills/"] = "skills/",
  ["lib/ui/"] = "front/terminal/",
  ["lib/undo/"] = "undo/",
  ["lib/web/"] = "fetch/",
}
---The modules that did not move with their folder.
local MODULES = {
  ["lib/acp/child.lua"] = "acp/session_process.lua",
  ["lib/agents/child.lua"] = "subagents/run.lua",
  ["lib/child.lua"] = "std/child.lua",
  ["lib/completions.lua"] = "help/completion_scripts.lua",
  ["lib/config_edit.lua"] = "front/config_edit.lua",
  ["lib/context/goal.lua"] = "goals/goal.lua",
  ["lib/context/ladder.lua"] = "compaction/steps.lua",
  ["lib/deferred.lua"] = "deferred_tools/lookup.lua",
  ["lib/dotenv.lua"] = "secrets/dotenv.lua",
  ["lib/encoding.lua"] = "std/encoding.lua",
  ["lib/extend/checkout.lua"] = "packs/checkout.lua",
  ["lib/extend/install.lua"] = "packs/command.lua",
  ["lib/extend/pack_loader.lua"] = "packs/scripts.lua",
  ["lib/extend/packs.lua"] = "packs/store.lua",
  ["lib/front_matter.lua"] = "std/front_matter.lua",
  ["lib/frontend/subject.lua"] = "front/subject.lua",
  ["lib/git.lua"] = "std/git.lua",
  ["lib/help.lua"] = "help/text.lua",
  ["lib/jobs.lua"] = "jobs/tools.lua",
  ["lib/lists.lua"] = "std/lists.lua",
  ["lib/markdown/agent_type.lua"] = "subagents/from_markdown.lua",
  ["lib/markdown/index.lua"] = "skills/listing.lua",
  ["lib/mentions.lua"] = "front/mentions.lua",
  ["lib/mode.lua"] = "std/mode.lua",
  ["lib/models/other_names.lua"] = "recovery/other_names.lua",
  ["lib/models/text_calls.lua"] = "recovery/text_calls.lua",
  ["lib/news.lua"] = "prompt/sections.lua",
  ["lib/notice.lua"] = "std/notice.lua",
  ["lib/once.lua"] = "std/once.lua",
  ["lib/own_command.lua"] = "checks/own_command.lua",
  ["lib/panel/http.lua"] = "front/http.lua",
  ["lib/placeholders.lua"] = "secrets/placeholders.lua",
  ["lib/profile.lua"] = "std/profile.lua",
  ["lib/project_file.lua"] = "project/imports.lua",
  ["lib/repl/secrecy.lua"] = "front/secrecy.lua",
  ["lib/repl/shell.lua"] = "input/shell.lua",
  ["lib/rpc.lua"] = "std/rpc.lua",
  ["lib/safety/audit.lua"] = "permissions/audit_log.lua",
  ["lib/safety/egress.lua"] = "permissions/destinations.lua",
  ["lib/safety/news.lua"] = "permissions/mode_message.lua",
  ["lib/safety/permissions.lua"] = "permissions/command.lua",
  ["lib/safety/places.lua"] = "project/places.lua",
  ["lib/safety/sandbox.lua"] = "sandbox/confine.lua",
  ["lib/safety/watch.lua"] = "sandbox/watch.lua",
  ["lib/secret_command.lua"] = "secrets/command.lua",
  ["lib/secret_store.lua"] = "secrets/store.lua",
  ["lib/shell/repository.lua"] = "project/repository.lua",
  ["lib/shorten.lua"] = "std/shorten.lua",
  ["lib/slash.lua"] = "front/slash.lua",
  ["lib/text_file.lua"] = "std/text_file.lua",
  ["lib/todos.lua"] = "todos/list.lua",
  ["lib/tool_names.lua"] = "std/tool_names.lua",
  ["lib/types.lua"] = "types.lua",
  ["lib/ui/picker.lua"] = "questions/picker.lua",
  ["lib/ui/questions.lua"] = "questions/ask.lua",
  ["lib/undo/news.lua"] = "undo/announce.lua",
  ["lib/undo/tree.lua"] = "undo/format_1_tree.lua",
  ["lib/web/fetch.lua"] = "fetch/page.lua",
  ["lib/web/url.lua"] = "front/url.lua",
  ["lib/words.lua"] = "std/words.lua",
}
---Below docs/.
local PAGES = {
  ["context.md"] = "compaction.md",
  ["more-tools.md"] = "fetch.md",
  ["safety.md"] = "permissions.md",
  ["web.md"] = "panel.md",
}
local RESERVED = { packs = true, hooks = true, permissions = true, sandbox = true, secrets = true }
---Their functions have the first release's names, but take or need other things. So their first lines are new too.
local REDESIGNED = {
  ["map/rank.lua"] = true,
  ["map/render.lua"] = true,
  ["undo/restore.lua"] = true,
  ["models/route.lua"] = true,
  ["packs/command.lua"] = true,
  ["skills/find.lua"] = true,
  ["permissions/judge.lua"] = true,
  ["permissions/needs.lua"] = true,
  ["permissions/shell_needs.lua"] = true,
  ["permissions/shell/touched.lua"] = true,
}
---These have only gained functions, which an older copy borrows from ours.
local GROWN = {
  ["front/terminal/calls.lua"] = true,
  ["mcp/config.lua"] = true,
  ["mcp/server.lua"] = true,
  ["permissions/hidden.lua"] = true,
  ["permissions/shell/effects.lua"] = true,
  ["permissions/shell/wrappers.lua"] = true,
  ["project/places.lua"] = true,
  ["subagents/run.lua"] = true,
  ["todos/list.lua"] = true,
}

local old_names = {}

---@type table<string, string>
local old_paths = {}
for _, moved in ipairs({ SCRIPTS, MODULE_FOLDERS, MODULES }) do
  for old, new in pairs(moved) do
    old_paths[new] = old
  end
end

---@param option string such as "--max-turns" or "-m"
---@return boolean
function old_names.is_released_option(option)
  return FLAGS:find("%s" .. option:gsub("^%-+", ""):gsub("%-", "_") .. "%s") ~= nil
end

---@param name string
---@return boolean
function old_names.is_released_setting(name)
  return (FLAGS .. OTHER_SETTINGS):find("%s" .. name:gsub("%p", "%%%0") .. "%s") ~= nil
end

---@param old string a module's path, such as "lib/safety/rule.lua"
---@return string? path
function old_names.new_module(old)
  local folder, rest = old:match("^(lib/[^/]+/)(.+)")
  return MODULES[old] or MODULE_FOLDERS[folder] and MODULE_FOLDERS[folder] .. rest
end

---@param path string
---@return string? old
local function old_module(path)
  local old = old_paths[path]
  local folder = path:match("^.*/")
  while not old and folder do
    old = old_paths[folder] and old_paths[folder] .. path:sub(#folder + 1)
    folder = folder:match("^(.*/).")
  end
  local is_new = path:find("/api%.lua$") or path:find("/init%.lua$") or path:find("/settings%.lua$")
  return old and not is_new and old_names.new_module(old) == path and old or nil
end

---@param path string a script's, such as "undo/init.lua"
---@return string? old
function old_names.old_script(path)
  return SPLIT_OFF[path] or SCRIPTS[old_paths[path]] and old_paths[path]
end

---@param old string a file's name in the bundle, such as "lua/safety/undo.lua"
---@return string? name
function old_names.new_file(old)
  local top, path = old:match("^(%a+/)(.+)")
  local new = top == "docs/" and PAGES[path]
    or top == "lua/" and (SCRIPTS[path] or old_names.new_module(path))
  return new and top .. new or nil
end

---What a folder such as "lua/tools" held.
---@param folder string
---@param paths string[] of all that is now below lua/
---@return string[] paths below the folder, sorted
function old_names.files_in(folder, paths)
  local found = {}
  for _, path in ipairs(paths) do
    local old = "lua/" .. (old_paths[path] or old_module(path) or "")
    found[#found + 1] = old:sub(1, #folder + 1) == folder .. "/" and old:sub(#folder + 2) or nil
  end
  table.sort(found)
  return found
end

---Whether a pattern in `disable` needs "features/" before it to mean a feature. An old config file may hold it for
---the installed packs, or for a script that only some projects have, and must not switch off a guard elsewhere.
---@param pattern string
---@return boolean
function old_names.is_reserved(pattern)
  local name = (pattern .. "/"):match("^([%w_]+)[/.]")
  return not name or RESERVED[name] == true
end

---@param ours any
---@param theirs any
---@return string? lacking
local function what_is_lacking(ours, theirs)
  if type(theirs) ~= type(ours) then
    return ("does not return a %s"):format(type(ours))
  end
  local names = {}
  for name, member in pairs(type(ours) == "table" and ours or {}) do
    names[#names + 1] = type(member) == "function" and theirs[name] == nil and name or nil
  end
  table.sort(names)
  return names[1] and "lacks " .. table.concat(names, ", ")
end

---@param path string
---@param helper moonlet.Script
---@return boolean
local function has_our_heading(path, helper)
  local heading = assert(moonlet.fs.read("bundled:lua/" .. path)):match("[^\n]*")
  return (helper.source or moonlet.fs.read(helper.path) or ""):find(heading, 1, true) ~= nil
end

---A file of the user's at a module's old path takes its place, if it can do its work.
---@param path string the module's
---@param ours any what it returned
---@param helpers table<string, moonlet.Script> the user's, by their path below lua/
---@param their_require fun(name: string): any
---@return any module
function old_names.replacement(path, ours, helpers, their_require)
  local helper = helpers[old_module(path)]
  -- Names such as "git" and "lists" are what anyone calls a helper, so only a copy of ours is meant to replace it.
  if not helper or path:find("^std/") and not has_our_heading(path, helper) then
    return ours
  end
  local theirs = their_require((helper.name:match("^lib/(.*)%.lua$"):gsub("/", ".")))
  if GROWN[path] and type(theirs) == "table" and has_our_heading(path, helper) then
    setmetatable(theirs, { __index = ours })
  end
  local lacking = REDESIGNED[path] and not has_our_heading(path, helper) and "is not a copy of today's module"
    or what_is_lacking(ours, theirs)
  if lacking then
    local problem =
      "%s %s, so moonlet goes on with its own %s; if yours is only a helper, give it another name"
    warn(problem:format(helper.path or helper.name, lacking, path))
  end
  return lacking and ours or theirs
end

return old_names
