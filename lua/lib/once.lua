-- Files are read again and again, but the user should hear of each trouble, and get each question, once.

moonlet.store.said = moonlet.store.said or {}
local said = moonlet.store.said

local once = {}

---@param text string
function once.warn(text)
  if not said[text] then
    said[text] = true
    warn(text)
  end
end

---Like `moonlet.trust`, but a no holds until moonlet ends, and comes with a notice of what it means.
---@param claim moonlet.TrustClaim
---@param consequence string
---@return boolean
function once.trust(claim, consequence)
  local notice = ("this project is not trusted, so %s; pass --trust, or agree when moonlet asks in a terminal"):format(
    consequence
  )
  claim.description = not said[notice] and claim.description or nil
  if moonlet.trust(claim) then
    return true
  end
  once.warn(notice)
  return false
end

return once
