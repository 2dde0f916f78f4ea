-- Which hosts a command in the sandbox may reach: those that the user named, or agrees to when asked.

local lists = require("std.lists")
local mode = require("std.mode")
local patterns = require("sandbox.host_patterns")
local saved = require("sandbox.saved_hosts")

local MAX_REFUSALS = 5
local NOT_NAMED = "The sandbox refused a connection to %s%s. The option --sandbox-hosts %s allows it."
---The ranges for examples and benchmarks are not public, but some proxies and mirrors give them out for public hosts.
local STAND_INS = { "^192%.0%.2%.", "^198%.51%.100%.", "^203%.0%.113%.", "^198%.1[89]%." }
local USUAL_PORTS = { [80] = true, [443] = true }

---What holds while commands run.
---@class sandbox.Visit
---@field agent? moonlet.Agent the latest to start one
---@field running integer
---@field questions table<string, moonlet.Task> by host, those that are open
---@field answers table<string, true|string> by host: a yes, or what the user said against it
---@field refusals string[] that nobody has been told of

---@type sandbox.Visit
local visit = moonlet.store.sandbox_visit or { running = 0, questions = {}, answers = {}, refusals = {} }
moonlet.store.sandbox_visit = visit

local hosts = {}

---@return sandbox.Place[]
function hosts.named()
  local named = {}
  for _, text in ipairs(lists.extend({ table.unpack(saved:texts()) }, moonlet.settings.sandbox_hosts)) do
    named[#named + 1] = patterns.parse(text)
  end
  return named
end

---@return string clause for the model
function hosts.describe()
  local names = {}
  for index, place in ipairs(hosts.named()) do
    names[index] = patterns.spell(place)
  end
  if moonlet.settings.sandbox_network then
    return ""
  elseif not require("sandbox.support").is_isolated() then
    return ", and have no network"
  end
  return (", have their own localhost, and reach %s"):format(
    names[1] and table.concat(names, ", ") .. " through a proxy" or "other hosts only if the user agrees"
  )
end

---@return string[] sentences on what was refused since the last call
function hosts.take_refusals()
  local refusals = visit.refusals
  visit.refusals = {}
  return refusals
end

---@param place sandbox.Place
---@return string
local function spell_option(place)
  return patterns.spell({ host = place.host, port = not USUAL_PORTS[place.port] and place.port or nil })
end

---@param format string
---@param ... any
---@return nil
---@return string refusal
local function refuse(format, ...)
  local text = format:format(...)
  visit.refusals =
    lists.slice(lists.extend(lists.without(visit.refusals, { text }), { text }), 1, MAX_REFUSALS)
  return nil, text
end

---Answers hold from the start of a command to its end. A question that is open then is withdrawn.
---@param agent moonlet.Agent
---@param has_jobs boolean then the question may be a job's, and stays
---@return table attendance to close when its command ends
function hosts.attend(agent, has_jobs)
  visit.answers = visit.running == 0 and {} or visit.answers
  visit.agent, visit.running = agent, visit.running + 1
  return moonlet.defer(function()
    visit.running = visit.running - 1
    visit.answers = visit.running == 0 and {} or visit.answers
    for name, question in pairs(visit.running == 0 and not has_jobs and visit.questions or {}) do
      visit.questions[name] = nil
      question:cancel()
      refuse(NOT_NAMED, name, "", name)
    end
  end)
end

---@param name string
---@param agent moonlet.Agent
---@return true|string answer
local function ask(name, agent)
  local access = { readonly = true, reads = {}, writes = {}, commands = {}, hosts = { name } }
  local call = { id = "host-" .. moonlet.random(4), name = "network", args = { host = name } }
  call.agent, call.access = agent, access
  local verdict = {
    decision = "ask",
    reason = "a command in the sandbox wants to reach this host",
    rule = name .. " in this project",
    rules = {},
  }
  local answer = moonlet.call("ask", { kind = "approval", agent = agent, call = call, verdict = verdict })
  if answer.text == "always" and not answer.is_error then
    local is_saved, why = saved:set(name, true)
    if not is_saved then
      warn(("the host %s was not saved: %s"):format(name, why))
    end
  end
  local is_agreed = not answer.is_error and (answer.text == "yes" or answer.text == "always")
  return is_agreed or answer.reason and (" (the user says: %s)"):format(answer.reason) or ""
end

---Connections that come together share one question.
---@param place sandbox.Place
---@return true|string|nil answer nil if the question was withdrawn
local function answer_for(place)
  local name, agent = spell_option(place), visit.agent
  -- A client that can't reach a server of the sandbox's own has most likely started too early.
  if not agent or mode.of(agent) == "dont-ask" or patterns.is_loopback(place.host) then
    return ""
  elseif visit.answers[name] then
    return visit.answers[name]
  end
  visit.questions[name] = visit.questions[name]
    or moonlet.spawn(function()
      local answer = ask(name, agent)
      visit.questions[name], visit.answers[name] = nil, answer
      return answer
    end, { detached = true })
  return (visit.questions[name]:wait())
end

---@param place sandbox.Place
---@return boolean
local function is_named(place)
  return lists.find(hosts.named(), function(pattern)
    return patterns.covers(pattern, place)
  end) ~= nil
end

---@param ip string
---@return boolean
local function is_stand_in(ip)
  return lists.find(STAND_INS, function(range)
    return ip:find(range)
  end) ~= nil
end

---The name is looked up only once it is allowed, since a look-up could carry data out.
---@param place sandbox.Place with its port
---@param scheme "http"|"https"
---@return moonlet.Route? route with only the addresses that may be used
---@return string? why
---@return boolean? is_fault and not a refusal
function hosts.route(place, scheme)
  local name = spell_option(place)
  local answer = is_named(place) or answer_for(place)
  if not answer then
    return nil, "The question was withdrawn."
  elseif answer ~= true then
    return refuse(NOT_NAMED, name, answer, name)
  end
  local route, why = moonlet.route(("%s://%s"):format(scheme, patterns.spell(place)))
  if not route then
    return nil, why, true
  end
  local usable = lists.filter(route.addresses, function(address)
    return address.is_public
      or is_stand_in(address.ip)
      or patterns.is_address(place.host)
      or is_named({ host = address.ip, port = place.port })
  end)
  -- A proxy picks among the addresses by itself.
  local barred = (route.proxy or not usable[1]) and lists.without(route.addresses, usable)
  if barred and barred[1] then
    local address = lists.find(barred, function(found)
      return not found.ip:find(":")
    end) or barred[1]
    return refuse(
      "The sandbox refused a connection to %s, because it leads to the private address %s. The option --sandbox-hosts %s allows it.",
      name,
      address.ip,
      spell_option({ host = address.ip, port = place.port })
    )
  end
  route.addresses = usable
  return route
end

return hosts
