-- What several features need to know of the project. This folder declares nothing, and so is not in the index.

local paths = moonlet.paths

local api = {
  commands = require("project.commands"),
  imports = require("project.imports"),
  is_installed = require("project.is_installed"),
  places = require("project.places"),
  repository = require("project.repository"),
}

---@param options { folder: string, field: string, noun: string, check: fun(texts: string[]): any }
---@return project.SavedList
function api.saved_list(options)
  return require("project.saved_list").new(options)
end

---@param line string
---@param argv? string[]
---@return string[] names
---@return string fingerprint
function api.scripts_in(line, argv)
  return require("project.scripts_in")(line, argv)
end

---@return string[] folders from the repository's root down to the workspace
function api.folders()
  local folders = { paths.repo or paths.workspace }
  for name in paths.workspace:sub(#folders[1] + 1):gmatch("[^/]+") do
    folders[#folders + 1] = folders[#folders] .. "/" .. name
  end
  return folders
end

return api
