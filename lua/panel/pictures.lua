-- The pictures of messages. Items and drafts name them by id, so that the events stay small.

local http = require("front.http")

local MAX_IN_A_MESSAGE = 4
local MAX_KEPT_BYTES = 96 * 1024 * 1024

local pictures = {}

---@type table<string, moonlet.Image>
local by_id = setmetatable({}, { __mode = "v" })
---A draft's pictures are named again at every key, and a hash of megabytes takes time.
---@type table<moonlet.Image, string>
local id_of = setmetatable({}, { __mode = "k" })
---These stay in memory even if no unsent message holds them. The oldest comes first.
---@type moonlet.Image[]
local recent = {}
local recent_bytes = 0

---@param image moonlet.Image
---@return string id
function pictures.keep(image)
  local id = id_of[image] or moonlet.hash(image.data):sub(1, 16)
  id_of[image] = id
  if by_id[id] then
    return id
  end
  by_id[id], recent_bytes = image, recent_bytes + #image.data
  table.insert(recent, image)
  while recent_bytes > MAX_KEPT_BYTES do
    recent_bytes = recent_bytes - #table.remove(recent, 1).data
  end
  return id
end

---@param images? moonlet.Image[]
---@return string[]? ids unless there are none
function pictures.keep_all(images)
  local ids = {}
  for index, image in ipairs(images or {}) do
    ids[index] = pictures.keep(image)
  end
  return ids[1] and ids
end

---@param bytes? string
---@return { id: string }?, front.Refusal?
function pictures.add(bytes)
  local image, why = moonlet.text.image(bytes or "")
  if not image then
    return http.refuse(400, "the picture is not attached: " .. (bytes and why or '"data" must be Base64'))
  end
  return { id = pictures.keep(image) }
end

---@param id any
---@return moonlet.Image?, front.Refusal?
function pictures.find(id)
  if not by_id[id] then
    return http.refuse(404, "moonlet does not have that picture; attach it again")
  end
  return by_id[id]
end

---@param ids any from a request
---@param limit? integer by default, that of a message
---@return moonlet.Image[]?, front.Refusal?
function pictures.find_all(ids, limit)
  local images = {}
  limit = limit or MAX_IN_A_MESSAGE
  if type(ids or {}) ~= "table" or #(ids or {}) > limit then
    return http.refuse(400, ("a message takes a list of at most %d pictures; remove some"):format(limit))
  end
  for index, id in ipairs(ids or {}) do
    local image, refusal = pictures.find(id)
    if not image then
      return nil, refusal
    end
    images[index] = image
  end
  return images
end

return pictures
