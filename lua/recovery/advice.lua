-- What to do about a request that has failed for good.

---@param model moonlet.Model
---@return string
local function on_a_refused_key(model)
  if not model.key_origin then
    return model.api_key and "check the key" or "no key was sent; pass --api-key or set LLM_API_KEY"
  end
  local advice = "the key came from " .. model.key_origin
  local _, hidden = require("models.api").overridden_key(model)
  if hidden then
    return ("%s, which overrides %s"):format(advice, hidden)
  elseif model.other_urls and not model.is_redirected then
    return ("%s; if it is for the provider's other region, pass --base-url %s"):format(
      advice,
      model.other_urls[1]
    )
  end
  return advice
end

---@param model moonlet.Model
---@param failure moonlet.Reply
---@param reported? moonlet.ServerError
---@return string?
return function(model, failure, reported)
  if failure.text:find("anthropic-workspace-id", 1, true) then
    return "set ANTHROPIC_WORKSPACE_ID to the workspace's id, which the Claude Console shows under Settings"
  elseif reported and reported.code == "1113" and not (model.base_url or ""):find("/coding/") then
    local origin = (model.base_url or ""):match("^https://open%.bigmodel%.cn")
    local flag = origin and ("--base-url %s/api/coding/paas/v4"):format(origin) or "--provider glm-coding"
    return "if this is the key of a GLM Coding Plan, pass " .. flag
  elseif failure.kind == "auth" then
    return on_a_refused_key(model)
  elseif not failure.text:find("HTTP 404%)?$") then
    return nil
  elseif model.provider == "ollama" and failure.text:find("model.* not found") then
    return ("run `ollama pull %s`, or see what it has with /model list"):format(model.name)
  end
  return ('check the model\'s name ("%s") and the base URL, which often ends in /v1'):format(model.name)
end
