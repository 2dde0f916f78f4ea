-- A URL's origin, spelled so that two can be compared.

---@param address front.Url
---@return string
return function(address)
  return address.origin:match("^(https:.*):443$") or address.origin:match("^(http:.*):80$") or address.origin
end
