-- What several features need to know of the project. This folder declares nothing, and so is not in the index.

local around = require("project.around")

local api = {
  commands = require("project.commands"),
  folders = around.in_repository,
  folders_around = around.all,
  imports = require("project.imports"),
  in_copy = around.in_copy,
  in_original = around.in_original,
  is_installed = require("project.is_installed"),
  original = around.original,
  other_settings = around.other_settings,
  other_shell = require("project.other_shell"),
  places = require("project.places"),
  repository = require("project.repository"),
  settings_folder = around.settings_folder,
}

---@param options { folder: string, field: string, noun: string, check: fun(texts: string[]): any }
---@return project.SavedList
function api.saved_list(options)
  return require("project.saved_list").new(options)
end

---@return boolean
function api.has_utf8()
  return require("project.has_utf8")()
end

---A log has U+FFFD for bytes that are not UTF-8. This puts back those that the workspace's own path has.
---@param path string
---@return string
function api.from_log(path)
  ---@type string?
  local folder = path:find("\u{FFFD}", 1, true) and moonlet.paths.workspace or nil
  while folder do
    local logged = assert(moonlet.text.decode(folder))
    if api.places.is_within(path, logged) then
      return folder .. path:sub(#logged + 1)
    end
    folder = folder:match("^(.+)/")
  end
  return path
end

---Only for a process that works in a worktree or a copy.
---@return table module `project.stand_in`
function api.stand_in()
  return (require("project.stand_in"))
end

---@param line string
---@param argv? string[]
---@param folder? string the project's, if the line takes another for that
---@return string[] names
---@return string fingerprint
function api.scripts_in(line, argv, folder)
  return require("project.scripts_in")(line, argv, folder)
end

return api
