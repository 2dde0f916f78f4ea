-- Checking pictures. One that a provider refuses would fail every later request.

local native = require("native")

---What is 5 MiB in Base64, the lowest limit among the providers.
---A real JPEG has a few dozen before its frame. To walk millions would hold up all else.
local MAX_SEGMENTS = 10000
local MAX_BYTES = 3840 << 10
local MAX_SIDE = 8000
---How many times its size a picture takes on its way to the log.
local COPIES = 8

local image = {}

---As `string.unpack`, but gives nothing where the bytes end too soon.
---@param format string
---@param bytes string
---@param offset integer from 0, as the formats' specifications count
---@return integer? ...
local function numbers_at(format, bytes, offset)
  if offset + string.packsize(format) <= #bytes then
    return string.unpack(format, bytes, offset + 1)
  end
end

---By media type: the width and the height, if the file has both its header and its end.
---@type table<string, fun(bytes: string): integer?, integer?>
local SIDES = {}

SIDES["image/png"] = function(bytes)
  if bytes:sub(13, 16) == "IHDR" and bytes:find("IEND", 1, true) then
    return numbers_at(">I4I4", bytes, 16)
  end
end

SIDES["image/gif"] = function(bytes)
  if bytes:find("\0;", 1, true) then
    return numbers_at("<I2I2", bytes, 6)
  end
end

SIDES["image/webp"] = function(bytes)
  local form = bytes:sub(13, 16)
  if numbers_at("<I4", bytes, 4) + 8 > #bytes then
    return nil
  elseif form == "VP8 " then
    local width, height = numbers_at("<I2I2", bytes, 26)
    return width and width & 0x3fff, height and height & 0x3fff
  elseif form == "VP8L" then
    local bits = numbers_at("<I4", bytes, 21)
    return bits and (bits & 0x3fff) + 1, bits and (bits >> 14 & 0x3fff) + 1
  end
  local width, height = numbers_at("<I3I3", bytes, 24)
  return width and width + 1, height and height + 1
end

---@param marker integer of a JPEG segment
---@return boolean
local function starts_frame(marker)
  return marker & 0xfff0 == 0xffc0 and marker ~= 0xffc4 and marker ~= 0xffc8 and marker ~= 0xffcc
end

SIDES["image/jpeg"] = function(bytes)
  local offset, steps = 2, 0
  local marker, length = numbers_at(">I2I2", bytes, offset)
  while marker and not starts_frame(marker) do
    steps = steps + 1
    if steps > MAX_SEGMENTS then
      return nil
    end
    local is_padding = marker == 0xffff
    offset = offset + (is_padding and 1 or 2 + length)
    marker, length = numbers_at(">I2I2", bytes, offset)
  end
  if marker and bytes:find("\xff\xd9", offset + 1, true) then
    local height, width = numbers_at(">I2I2", bytes, offset + 5)
    return width, height
  end
end

---The picture as a model takes it, or the reason why none would.
---@param bytes string
---@return moonlet.Image?, string?
function image.load(bytes)
  local media_type = native.image_type(bytes)
  if not media_type then
    return nil, "it is not a PNG, JPEG, GIF or WebP image"
  elseif #bytes > MAX_BYTES then
    return nil, ("it is over the limit of %d bytes; make a smaller copy"):format(MAX_BYTES)
  end
  local width, height = SIDES[media_type](bytes)
  if not (width and height) or width == 0 or height == 0 then
    return nil, "it is damaged or cut short"
  elseif math.max(width, height) > MAX_SIDE then
    local problem = "at %dx%d it is over the limit of %d pixels a side; make a smaller copy"
    return nil, problem:format(width, height, MAX_SIDE)
  end
  local has_room, refusal = native.has_room(COPIES * #bytes)
  if not has_room then
    return nil, refusal
  end
  return { media_type = media_type, data = native.base64(bytes) }
end

---Adds the picture to what `read_file` has said of its file, or why it can't be shown.
---@param result moonlet.Result
---@param path string
function image.attach(result, path)
  local picture
  local bytes, why = native.read(path, 0, MAX_BYTES + 1)
  if bytes then
    picture, why = image.load(bytes)
  end
  if picture then
    result.images = { picture }
  else
    result.text, result.is_error = ("%s It cannot be shown: %s."):format(result.text, why), true
  end
end

return image
