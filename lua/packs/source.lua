-- Where a pack is taken from: a git repository, or a plain folder.

local checkout = require("packs.checkout")

local fs = moonlet.fs

---@class packs.Source
---@field url string or an absolute path
---@field ref? string the branch, tag or commit that was asked for
---@field path? string the folder within it

---A source's files, on this machine.
---@class packs.Tree
---@field top string no link may lead out of this
---@field folder string
---@field commit? string

local source = {}

---@param text string
---@return string? url if it is `owner/repo`
function source.on_github(text)
  return text:find("^%w[%w_-]*/[%w_.-]+$") and ("https://github.com/%s.git"):format(text:gsub("%.git$", ""))
    or nil
end

---@param address string
---@return packs.Source
---@return boolean is_in_full it is no short form
function source.parse(address)
  local url, ref = address:match("^(.+)#([^#]+)$")
  if not url or fs.stat(address) then
    url, ref = address, nil
  end
  if fs.stat(url) then
    return { url = fs.resolve(url):gsub("/%.claude%-plugin/%a+%.json$", ""), ref = ref }, true
  end
  -- The address of a folder, as a browser shows it.
  local repository, branch, path = url:match("^(https://github%.com/[^/]+/[^/]+)/tree/([^/]+)/?(.-)/?$")
  if repository then
    return { url = repository .. ".git", ref = ref or branch, path = path ~= "" and path or nil }, false
  end
  local short, tag = url:match("^([^@:]+)@([^@:]+)$")
  local on_github = source.on_github(short or url)
  return { url = on_github or url, ref = ref or on_github and tag }, not on_github
end

---@param from packs.Source
---@return string? name
function source.name_of(from)
  local path = from.path or from.url:gsub("/+$", ""):gsub("/?%.git$", "")
  return ("/" .. path):match("[/:]%.?([^/:]+)$")
end

---@param url string
---@return boolean
function source.is_plain_folder(url)
  local is_repository = fs.stat(url .. "/.git") or fs.stat(url .. "/HEAD") and fs.stat(url .. "/objects")
  return url:find("^/") ~= nil and (fs.stat(url) or {}).kind == "folder" and not is_repository
end

---@param from packs.Source
---@return string? note if it is a repository on this machine whose work is not all committed
function source.uncommitted_in(from)
  local has_work_tree = from.url:find("^/") and not from.ref and fs.stat(from.url .. "/.git")
  local status = has_work_tree
    and require("std.git").run({ args = { "status", "--porcelain" }, cwd = from.url })
  return status and status.output ~= "" and "what is not committed in " .. from.url or nil
end

---@param folder string real
---@param path string as a manifest has it
---@return string? real nil if it leads out of the folder
function source.inside(folder, path)
  local real = fs.resolve(folder .. "/" .. path:gsub("\\", "/"))
  return require("project.api").places.is_within(real, folder) and real or nil
end

---@param scratch string a folder for the clones
---@return fun(from: packs.Source): packs.Tree?, string? fetch which clones each repository once
function source.fetcher(scratch)
  local clones, count = {}, 0
  return function(from)
    local top = from.url
    local commit, why
    if source.is_plain_folder(top) then
      why = from.ref and top .. " is no git repository, so it has no branches or tags"
    else
      local key = from.url .. "#" .. (from.ref or "")
      if not clones[key] then
        count = count + 1
        local folder = ("%s/clone-%d"):format(scratch, count)
        clones[key] = { folder, checkout(from.url, from.ref, folder) }
      end
      top, commit, why = table.unpack(clones[key], 1, 3)
    end
    top = fs.resolve(top)
    local folder = not why and source.inside(top, from.path or ".")
    if not (folder and (fs.stat(folder) or {}).kind == "folder") then
      return nil, why or ("%s is not a folder of it"):format(from.path)
    end
    return { top = top, folder = folder, commit = commit }
  end
end

return source
