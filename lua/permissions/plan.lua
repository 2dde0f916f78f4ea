-- Plan mode's way in and out.

local mode = require("std.mode")

local APPROVED = { text = "The user approved the plan. Carry it out.", source = "plan" }

local plan = {}

---Goes back to the mode from before.
---@param agent moonlet.Agent
---@return string
local function leave(agent)
  local previous = moonlet.store.mode_before_plan or "default"
  moonlet.store.mode_before_plan = nil
  mode.set(agent, previous)
  return ("Mode: %s"):format(previous)
end

---@param text string
---@param agent moonlet.Agent
---@return string|moonlet.Result
function plan.command(text, agent)
  local current = mode.of(agent)
  if text == "approve" and not agent:entries({ last = 1, brief = true })[1] then
    return { text = "there is no plan yet; ask for one with /plan TASK", is_error = true, kind = "usage" }
  elseif text == "approve" or text == "off" then
    local report = current == "plan" and leave(agent) or "Mode: " .. current
    return text == "off" and report or agent:run(APPROVED)
  end
  moonlet.store.mode_before_plan = current ~= "plan" and current or moonlet.store.mode_before_plan
  mode.set(agent, "plan")
  return text ~= "" and agent:run(text)
    or "Mode: plan. Nothing can change until you approve a plan, or type /plan off."
end

---Puts the agent's answer to the user. With nobody to ask, the plan is the result.
---@param agent moonlet.Agent
---@return moonlet.Message? next what to tell the agent, if it is approved
function plan.submit(agent)
  local answer = moonlet.call(
    "ask",
    { kind = "confirm", agent = agent, question = "Approve this plan, and carry it out?" }
  )
  if answer.is_error then
    return nil
  end
  local is_approved = answer.text == "yes"
  local report = is_approved and leave(agent)
    or "Still in plan mode. Say what to change, or type /plan approve or /plan off."
  require("std.notice")(agent, "%s", report)
  return is_approved and APPROVED or nil
end

return plan
