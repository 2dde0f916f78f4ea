-- Whether the locale says that the terminal takes UTF-8.

---@return boolean
return function()
  for _, variable in ipairs({ "LC_ALL", "LC_CTYPE", "LANG" }) do
    local locale = os.getenv(variable) or ""
    if locale ~= "" then
      return locale:lower():find("utf%-?8") ~= nil
    end
  end
  -- With no locale at all, as in most containers, it nearly always does.
  return true
end
