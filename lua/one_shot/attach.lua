-- --attach: files that go along with the first prompt. Like piped text they are the user's own input, and pass no gate.

local lists = require("std.lists")
local read_given = require("one_shot.given_file")

---@param message { attachments: string[], images: moonlet.Image[] }
---@param file string
---@return string? problem
local function add(message, file)
  local bytes, path_or_why = read_given(file)
  if not bytes then
    return path_or_why
  end
  local path = path_or_why
  local picture, fault = moonlet.text.image(bytes)
  local text = picture and "(a picture)" or require("std.encoding").plain(bytes)
  if text:find("\0", 1, true) then
    return ("%s: it is not text, and can't go as a picture: %s"):format(path, fault)
  end
  local name = moonlet.json.encode(require("project.api").places.shown(path))
  table.insert(message.attachments, ("<file path=%s>\n%s\n</file>"):format(name, (text:gsub("\n$", ""))))
  message.images[#message.images + 1] = picture
end

---@param files string[]
return function(files)
  -- They are read when the session opens and sent once, whatever reloads come between.
  moonlet.on("open", function(event, proceed)
    local message = { attachments = {}, images = {} }
    for _, file in ipairs(files) do
      local problem = add(message, file)
      if problem then
        return nil, "--attach " .. problem
      end
    end
    moonlet.store.to_attach = message
    return proceed(event)
  end, { order = "outer" })

  -- Not on `input`, since a command such as /review starts its run by itself.
  moonlet.on("run", function(event, proceed)
    local message = moonlet.store.to_attach
    if message and event.text and not event.agent.options.parent then
      moonlet.store.to_attach = nil
      event.text = event.text .. "\n\n" .. table.concat(message.attachments, "\n\n")
      event.images = message.images[1] and lists.extend(lists.extend({}, event.images or {}), message.images)
        or event.images
    end
    return proceed(event)
  end, { order = "outer" })
end
