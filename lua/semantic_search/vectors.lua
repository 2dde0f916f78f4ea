-- Vectors as they are stored: a byte for each dimension, after the float that scales them to a length of 1.

local ZERO, REACH = 128, 127
local SCALE_BYTES = 4

local vectors = {}

---@param numbers number[]
---@return number[] unit the same list, scaled to a length of 1 unless it is all zeros
function vectors.normalize(numbers)
  local squares = 0.0
  for _, value in ipairs(numbers) do
    squares = squares + 1.0 * value * value
  end
  local scale = squares > 0 and 1 / math.sqrt(squares) or 0.0
  for axis, value in ipairs(numbers) do
    numbers[axis] = value * scale
  end
  return numbers
end

---@param unit number[]
---@return string
function vectors.pack(unit)
  local largest = math.max(1e-9, math.max(table.unpack(unit)), -math.min(table.unpack(unit)))
  local bytes, step = {}, largest / REACH
  for axis, value in ipairs(unit) do
    bytes[axis] = (value / step + 0.5) // 1 + ZERO
  end
  return string.pack("<f", step) .. string.char(table.unpack(bytes))
end

---@param unit number[]
---@return fun(text: string, start: integer): number cosine with the packed vector that begins there
function vectors.comparer(unit)
  local dimensions, offset, byte = #unit, 0, string.byte
  -- A search spends its time here, so it takes eight bytes at once. Those past the end have no weight.
  local weights = table.move({ 0, 0, 0, 0, 0, 0, 0 }, 1, 7, dimensions + 1, { table.unpack(unit) })
  for _, value in ipairs(unit) do
    offset = offset - ZERO * value
  end
  return function(text, start)
    local bytes, sum =
      text:sub(start + SCALE_BYTES, start + SCALE_BYTES + dimensions - 1) .. "       ", offset
    for axis = 1, dimensions, 8 do
      local a, b, c, d, e, f, g, h = byte(bytes, axis, axis + 7)
      sum = sum + a * weights[axis] + b * weights[axis + 1] + c * weights[axis + 2] + d * weights[axis + 3]
      sum = sum
        + e * weights[axis + 4]
        + f * weights[axis + 5]
        + g * weights[axis + 6]
        + h * weights[axis + 7]
    end
    return sum * string.unpack("<f", text, start)
  end
end

return vectors
