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
  local advice = "pass --trust, or agree when moonlet asks in a terminal"
  local notice = ("this project is not trusted, so %s; %s"):format(consequence, advice)
  if said[notice] then
    -- Without a description nobody is asked.
    claim.description = nil
  end
  if moonlet.trust(claim) then
    return true
  end
  once.warn(notice)
  return false
end

return once
