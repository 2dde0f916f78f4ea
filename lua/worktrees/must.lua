-- Like `assert`, for failures that are no bug, such as a full disk: the message gets no file and line.

---@generic T
---@param value? T
---@param why? string
---@return T
return function(value, why)
  return value or error(why, 0)
end
