-- What scripts have asked of std/ui.lua, checked and bounded, so that a front end need only draw it.

local json = moonlet.json

local MAX_LIVE, MAX_ROWS, MAX_ROW_BYTES = 20, 200, 1000
local STYLES = { faint = true, strong = true, accent = true, good = true, bad = true, warning = true }

---@class front.Block
---@field title string
---@field rows ui.Row[]
---@field folded? boolean

---@class front.Look
---@field subject? string
---@field note? string
---@field rows? ui.Row[]
---@field is_hidden? boolean

local looks = {}

---@param value any
---@param what string
---@return string
local function text_of(value, what)
  if type(value) ~= "string" and type(value) ~= "number" then
    error(("%s must be a text, not %s"):format(what, value == nil and "nil" or "a " .. type(value)), 0)
  end
  return moonlet.text.clip(moonlet.text.masked(tostring(value)), MAX_ROW_BYTES)
end

---@param given any
---@return ui.Row
local function row_of(given)
  given = type(given) == "table" and given or { text = given }
  local action = given.action
  if given.style and not STYLES[given.style] then
    error(('"%s" is no style; use faint, strong, accent, good, bad or warning'):format(given.style), 0)
  end
  return {
    text = text_of(given.text, "a row"),
    style = given.style,
    action = action
      and { label = text_of(action.label, "an action's label"), input = text_of(action.input, "its input") },
  }
end

---@param given any
---@return ui.Row[]
local function rows_of(given)
  if type(given) ~= "table" then
    error('"rows" must be a list, not a ' .. type(given), 0)
  end
  local rows = json.array()
  for index = 1, math.min(#given, MAX_ROWS) do
    rows[index] = row_of(given[index])
  end
  if #given > MAX_ROWS then
    rows[#rows + 1] = { text = ("and %d more"):format(#given - MAX_ROWS), style = "faint" }
  end
  return rows
end

---A script that fails to draw costs only its own part of the screen.
---@param name string the function of std.ui that it used
---@param make function
---@return any made
local function guarded(name, make)
  local is_made, made = pcall(make)
  if not is_made then
    require("std.once").warn(("ui.%s: %s"):format(name, made))
  end
  return is_made and made or nil
end

---@param agent moonlet.Agent
---@return string[] status what joins the status line
---@return front.Block[] blocks
function looks.live(agent)
  local event, status, blocks = { agent = agent, draws = {} }, json.array(), json.array()
  moonlet.call("ui.live", event)
  for _, draw in ipairs(event.draws) do
    guarded("live", function()
      local drawn = #status + #blocks < MAX_LIVE and draw(agent)
      if type(drawn) == "table" then
        local title, rows = text_of(drawn.title, "a block's title"), rows_of(drawn.rows or {})
        table.insert(blocks, { title = title, rows = rows, folded = drawn.folded and true or nil })
      elseif drawn and drawn ~= "" then
        table.insert(status, text_of(drawn, "a status"))
      end
    end)
  end
  return status, blocks
end

---A look gets copies, so that nothing that it does can reach the model or the log.
---@param value any
---@return any
local function copy(value)
  return value and json.decode(json.encode(value))
end

---The look of the latest script that has one for this call. Approvals must never use it.
---@param call { id?: string, name: string, args?: table, agent?: moonlet.Agent }
---@param result? moonlet.Result nil while it runs
---@return front.Look look whose missing fields keep the usual look
function looks.of(call, result)
  local event = { agent = call.agent, name = call.name, draws = {} }
  moonlet.call("ui.look", event)
  for _, draw in ipairs(event.draws) do
    local look = guarded("look", function()
      local drawn = draw(
        { id = call.id, name = call.name, args = copy(call.args or {}), agent = call.agent },
        result and { text = result.text, is_error = result.is_error, details = copy(result.details) }
      )
      if drawn == false then
        -- A failure must not go unseen.
        return { is_hidden = not (result and result.is_error) or nil }
      elseif drawn ~= nil and type(drawn) ~= "table" then
        error("a look is a table with subject, note or rows, not a " .. type(drawn), 0)
      end
      return drawn
        and {
          subject = drawn.subject and text_of(drawn.subject, '"subject"'),
          note = drawn.note and text_of(drawn.note, '"note"'),
          rows = drawn.rows and rows_of(drawn.rows),
        }
    end)
    if look then
      return look
    end
  end
  return {}
end

return looks
