-- What an admitted request can do. docs/panel.md describes each route.

local encode = require("panel.encode")
local http = require("front.http")
local pictures = require("panel.pictures")

local json = moonlet.json

---Beside this file, so that a copy of the feature serves its own page.
local FOLDER = select(2, ...):match("^.*/") .. "page/"
if not moonlet.fs.stat(FOLDER) then
  FOLDER = "bundled:lua/panel/page/"
end
-- stylua: ignore
local PARTS = {
  style = { "page.css", "prose.css", "changes.css" },
  script = {
    "dom.js", "redraw.js", "marked.js", "code.js", "links.js", "markdown.js", "output.js",
    "chat.js", "live.js", "questions.js", "draft.js", "changes.js", "comments.js", "side.js", "app.js",
  },
}
local POLICY = "script-src 'nonce-N'; style-src 'nonce-N'; connect-src 'self'; img-src data:; "
  .. "base-uri 'none'; form-action 'none'"
local MAX_SESSIONS = 100
---The largest picture takes 5 MiB in Base64.
local BODY_MIB = { ["/picture"] = 6 }

---@param stream moonlet.Stream
local function send_page(stream)
  local parts = { nonce = moonlet.random(16) }
  for part, names in pairs(PARTS) do
    for _, name in ipairs(names) do
      parts[part] = (parts[part] or "") .. assert(moonlet.fs.read(FOLDER .. name))
    end
  end
  local body = assert(moonlet.fs.read(FOLDER .. "page.html")):gsub("{{(%l+)}}", parts)
  http.respond(stream, { type = "text/html", body = body, policy = POLICY:gsub("N", parts.nonce) })
end

---Routes that write their own response.
---@type table<string, fun(stream: moonlet.Stream, session: panel.Session)>
local STREAMS = {
  ["GET /"] = send_page,
  ["GET /events"] = function(stream, session)
    http.respond(stream, { type = "text/event-stream" })
    session.feed:follow(stream)
  end,
}

---Each is given the query of a GET or the body of a POST.
---@type table<string, fun(session: panel.Session, fields: table): table?, front.Refusal?>
local ROUTES = {
  ["POST /input"] = function(session, fields)
    local images, refusal = pictures.find_all(fields.pictures)
    if not images then
      return nil, refusal
    elseif type(fields.text) ~= "string" or not (fields.text:find("%S") or images[1]) then
      return http.refuse(400, '"text" must be a string that is not blank')
    end
    return session:submit(fields.text, images)
  end,
  ["POST /draft"] = function(session, fields)
    return session.drafts:replace(fields)
  end,
  ["POST /unsent"] = function(session, fields)
    return session.drafts:withdraw(fields)
  end,
  ["POST /picture"] = function(_, fields)
    return pictures.add(type(fields.data) == "string" and moonlet.text.from_base64(fields.data) or nil)
  end,
  ["GET /picture"] = function(_, fields)
    return pictures.find(fields.id)
  end,
  ["POST /stop"] = function(session)
    session:stop()
    return {}
  end,
  ["POST /answer"] = function(session, fields)
    return session.questions:answer(fields)
  end,
  ["GET /sessions"] = function()
    local found, total = require("sessions.api").list({ limit = MAX_SESSIONS })
    local sessions = json.array()
    for index, session in ipairs(found) do
      sessions[index] = { id = session.id, title = session.title, modified = session.modified }
    end
    return { sessions = sessions, total = total }
  end,
  ["GET /models"] = function(session)
    return { models = require("panel.facts").models(session.agent) }
  end,
  ["GET /file"] = function(session, fields)
    return require("panel.files").view(session.agent, fields.path or ".")
  end,
  ["POST /links"] = function(session, fields)
    return require("panel.links").resolve(session, fields)
  end,
  ["GET /changes"] = function(session, fields)
    return require("panel.review").changes(session, fields)
  end,
  ["GET /diff"] = function(session, fields)
    return require("panel.review").diff(session, fields)
  end,
  ["POST /revert"] = function(session, fields)
    return require("panel.review").revert(session, fields)
  end,
}

---@param stream moonlet.Stream
---@param request front.Request
---@return table?, front.Refusal?
local function read_fields(stream, request)
  if request.method == "GET" then
    return request.query
  end
  local body, refusal = http.read_body(stream, request, BODY_MIB[request.path])
  if not body then
    return nil, refusal
  end
  local fields, why = json.decode(body ~= "" and body or "{}")
  if type(fields) ~= "table" then
    return http.refuse(400, "the body must be a JSON object" .. (why and ": " .. why or ""))
  end
  return fields
end

local routes = {}

---@param stream moonlet.Stream
---@param request front.Request
---@param session panel.Session
---@return true?, front.Refusal?
function routes.serve(stream, request, session)
  local name = request.method .. " " .. request.path
  if STREAMS[name] then
    STREAMS[name](stream, session)
    return true
  elseif not ROUTES[name] then
    local method = ROUTES["POST " .. request.path] and "POST" or "GET"
    local meant = method .. " " .. request.path
    if ROUTES[meant] or STREAMS[meant] then
      return http.refuse(405, "use " .. meant)
    end
    return http.refuse(404, "there is no such route; `moonlet /help panel` lists them")
  end
  local answer
  local fields, refusal = read_fields(stream, request)
  if fields then
    answer, refusal = ROUTES[name](session, fields)
  end
  if not answer then
    return nil, refusal
  end
  http.respond(stream, { type = "application/json", body = encode(answer) })
  return true
end

return routes
