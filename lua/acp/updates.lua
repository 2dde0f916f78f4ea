-- Calls, results and todos, in the shapes of ACP's session updates.

local json = moonlet.json

local TITLE_BYTES = 120
local MAX_DIFF_BYTES = 256 * 1024
local MAX_DEPTH = 32
local KINDS = {
  bash = "execute",
  read_file = "read",
  list_dir = "search",
  grep = "search",
  repo_map = "search",
  semantic_search = "search",
  write_file = "edit",
  edit_file = "edit",
  apply_patch = "edit",
  web_fetch = "fetch",
  web_search = "fetch",
  task = "think",
  todo_write = "think",
}

local updates = {}

---Editors render text as Markdown, which would rewrap output and tables.
---@param text string
---@return string
function updates.literal(text)
  local fence, body = "```", text:gsub("\n$", "")
  for run in body:gmatch("```+") do
    fence = #run >= #fence and run .. "`" or fence
  end
  return body:find("[\n`<*_\\[]") and ("%s\n%s\n%s"):format(fence, body, fence) or body
end

---@param text string
---@return table
function updates.text_content(text)
  return { type = "content", content = { type = "text", text = updates.literal(text) } }
end

---@param image moonlet.Image
---@return table
function updates.image(image)
  return { type = "image", data = image.data, mimeType = image.media_type }
end

---Editors want the text before and after, which each hunk of a writer's diff gives for its lines.
---@param details any
---@return table[] content
function updates.diffs(details)
  if type(details) == "table" and type(details.files) == "table" and details.diff then
    local content = {}
    for _, file in ipairs(details.files) do
      require("std.lists").extend(content, updates.diffs(file))
    end
    return content
  elseif
    not (type(details) == "table" and type(details.diff) == "string" and type(details.path) == "string")
  then
    return {}
  end
  local hunks, content, note = {}, {}, nil
  local diff = details.diff
  if #diff > MAX_DIFF_BYTES then
    diff = moonlet.text.clip(diff, MAX_DIFF_BYTES) .. "\n[The rest of the diff is left out.]\n"
  end
  for sign, line, after in diff:gmatch("([^\n])([^\n]*)\n()") do
    hunks[#hunks + 1] = sign == "@" and { old = {}, new = {} } or nil
    -- A backslash starts the note that the line before it has no ending.
    local hunk, text = hunks[#hunks], diff:sub(after, after) == "\\" and line or line .. "\n"
    if sign == "[" then
      note = updates.text_content((line:gsub("%]$", "")))
    elseif hunk then
      hunk.old[#hunk.old + 1] = (sign == " " or sign == "-") and text or nil
      hunk.new[#hunk.new + 1] = (sign == " " or sign == "+") and text or nil
    end
  end
  for index, hunk in ipairs(hunks) do
    content[index] = {
      type = "diff",
      path = moonlet.fs.resolve(details.path),
      oldText = details.created and json.null or table.concat(hunk.old),
      newText = table.concat(hunk.new),
    }
  end
  content[#content + 1] = note
  return content
end

---A running call has its real arguments, secrets included.
---@param value any
---@param depth integer
---@return any copy
local function masked(value, depth)
  if type(value) ~= "table" then
    return type(value) == "string" and moonlet.text.masked(value) or value
  elseif depth > MAX_DEPTH then
    return "…"
  end
  local copy = setmetatable({}, getmetatable(value))
  for key, inner in pairs(value) do
    copy[masked(key, depth)] = masked(inner, depth + 1)
  end
  return copy
end

---@param id string
---@param call { name: string, args?: table }
---@return table
function updates.call(id, call)
  local args, name = masked(type(call.args) == "table" and call.args or {}, 1), tostring(call.name)
  local subject = args.command or args.pattern or args.path or args.url or args.query or args.name
  local whole = type(subject) == "string" and name .. " " .. subject or name
  local title = moonlet.text.clip(whole:match("[^\n]*"), TITLE_BYTES)
  local has_path = type(args.path) == "string" and KINDS[name] and not args.path:find("%z")
  return {
    toolCallId = id,
    title = title == whole and title or title .. "…",
    name = name,
    kind = KINDS[name] or "other",
    rawInput = args,
    locations = has_path and { { path = moonlet.fs.resolve(args.path) } } or nil,
  }
end

---@param result moonlet.Result
---@return table changes to its call
function updates.result(result)
  local content = updates.diffs(result.details)
  content[#content + 1] = updates.text_content(result.text)
  for _, image in ipairs(result.images or {}) do
    content[#content + 1] = { type = "content", content = updates.image(image) }
  end
  return { status = result.is_error and "failed" or "completed", content = content }
end

---@param todos todos.Item[]
---@return table
function updates.plan(todos)
  local entries = json.array()
  for index, todo in ipairs(todos) do
    entries[index] =
      { content = moonlet.text.masked(todo.content), priority = "medium", status = todo.status }
  end
  return { sessionUpdate = "plan", entries = entries }
end

return updates
