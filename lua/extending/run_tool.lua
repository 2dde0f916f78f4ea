-- /tool: one call through the gate, with no model.

local run_tool = {}

---@param _ string
---@param agent moonlet.Agent
---@return string[]
function run_tool.complete(_, agent)
  local names = {}
  for index, tool in ipairs(agent:tools()) do
    names[index] = tool.name
  end
  return names
end

---@param text string
---@param agent moonlet.Agent
---@return table?
function run_tool.run(text, agent)
  local name, written = text:match("^([^%s{]+)%s*(.*)$")
  if not name then
    return nil
  end
  local args, why = moonlet.json.decode(written ~= "" and written or "{}", { lenient = true })
  if type(args) ~= "table" or written:find("^%[") then
    local tool = moonlet.find("tool", name)
    local problem = ("the arguments must be a JSON object%s; in a shell, put it in single quotes%s"):format(
      why and " (" .. why .. ")" or "",
      tool and "\nExpected: " .. moonlet.json.shape(tool.schema) or ""
    )
    return { text = problem, is_error = true, kind = "usage" }
  end
  local went_unanswered = false
  local _ <close> = moonlet.on("ask", function(question, proceed)
    local answer = proceed(question)
    if question.agent == agent and question.kind == "approval" and answer.is_error then
      went_unanswered = true
    end
    return answer
  end, { order = "observe" })
  local result = agent:call(name, args)
  local status = result.is_error and went_unanswered and "refused" or nil
  return { text = result.text, is_error = result.is_error, details = result.details, status = status }
end

return run_tool
