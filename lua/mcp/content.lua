-- MCP's content blocks, which ACP shares, as text and pictures for a model.

local rpc = require("std.rpc")

local MAX_IMAGES = 20

---@param images moonlet.Image[]
---@param data any base64
---@return string? note if it is left out
local function add_image(images, data)
  local image, why = moonlet.text.image(moonlet.text.from_base64(rpc.string(data) or "") or "")
  if not image or #images >= MAX_IMAGES then
    return ("[An image is left out: %s.]"):format(why or ("it is over the limit of %d"):format(MAX_IMAGES))
  end
  images[#images + 1] = image
end

---@param block table
---@param images moonlet.Image[]
---@return string?
local function read_block(block, images)
  local resource = rpc.table(block.resource)
  local uri = rpc.string(block.uri) or rpc.string(resource.uri)
  local kind = rpc.string(block.mimeType)
    or rpc.string(resource.mimeType)
    or rpc.string(block.type)
    or "unknown"
  if block.type == "text" then
    return rpc.string(block.text)
  elseif block.type == "image" or resource.blob and kind:find("^image/") then
    return add_image(images, block.data or resource.blob)
  elseif block.type == "resource_link" then
    return ("[%s](%s)"):format(rpc.string(block.name) or "", uri or "")
  elseif rpc.string(resource.text) then
    return ('<resource uri="%s">\n%s\n</resource>'):format(uri or "", resource.text)
  end
  return ("[%s is left out: its type is %s.]"):format(uri or "A part", kind)
end

---@param blocks any
---@return { text: string, images?: moonlet.Image[] }
return function(blocks)
  local parts, images = { rpc.string(blocks) }, {}
  for _, block in ipairs(rpc.table(blocks)) do
    parts[#parts + 1] = read_block(rpc.table(block), images)
  end
  return { text = table.concat(parts, "\n"), images = images[1] and images }
end
