-- What holds a model back on its server, and what the user can do about it.

---moonlet's own prompt, a file and a reply do not fit in less.
local TOO_SMALL = 8192

local remedies = {}

---@param model moonlet.Model
---@return string
function remedies.for_window(model)
  if moonlet.settings.context_window then
    return "raise --context-window, and the server's window with it"
  elseif model.is_ollama then
    return "restart Ollama with OLLAMA_CONTEXT_LENGTH=32768, or raise the context length in its app's settings"
  end
  return "raise it on the server, as with `llama-server -c 32768`, or choose another model"
end

---@param model moonlet.Model
---@param lack "model"|"tools"|"calls"
---@return string finding
---@return string remedy
function remedies.for_tools(model, lack)
  if lack ~= "model" then
    return ("the server's chat template drops %s"):format(lack),
      "start it with --jinja, and a template that has them in --chat-template-file"
  end
  local example = model.is_ollama and ", as with `ollama pull qwen3-coder`" or ""
  return model.name .. " has no tools", "use a model that has" .. example
end

---Says, once, what the server has told that the user would not expect.
---@param model moonlet.Model
function remedies.warn(model)
  local say = require("std.once").warn
  if model.lacks_tools then
    say(
      ("%s, so moonlet describes the tools in the prompt, which works less well; %s"):format(
        remedies.for_tools(model, model.lacks_tools)
      )
    )
  end
  if model.is_window_told and model.window < TOO_SMALL then
    local finding = "%s has a window of only %d tokens, which is too little for most tasks; %s"
    say(finding:format(model.name, model.window, remedies.for_window(model)))
  end
  if model.wanted_effort and model.wanted_effort ~= "none" and not model.effort then
    say(("%s takes no effort level, so none is sent"):format(model.name))
  end
end

return remedies
