-- Facts: the list items of the project's AGENTS.md, and of the private notes.

local places = require("memory.places")

local MAX_FACT_BYTES = 1000

local facts = { SCOPES = { "project", "private", "global", "user" } }

---@param scope string one of `SCOPES`
---@return string path
function facts.path(scope)
  if scope == "private" or scope == "global" then
    return places.notes(scope)
  elseif scope == "user" then
    return moonlet.paths.config .. "/AGENTS.md"
  end
  local nearest = moonlet.paths.project
  for _, folder in ipairs(require("project.api").folders()) do
    if moonlet.fs.stat(folder .. "/AGENTS.md") then
      nearest = folder
    end
  end
  return nearest .. "/AGENTS.md"
end

---@param scope string
---@return string? bytes empty if there is no file yet
---@return string path_or_why
local function read(scope)
  local path = facts.path(scope)
  if not moonlet.fs.stat(path) then
    return "", path
  end
  local bytes, why = moonlet.fs.read(path)
  if bytes and (not utf8.len(bytes) or bytes:find("\0", 1, true)) then
    return nil, path .. " is not UTF-8, so it was left as it is; save it as UTF-8"
  end
  return bytes, why or path
end

---@param scope string
---@param fact string
---@return string?, string?
function facts.add(scope, fact)
  fact = moonlet.text.masked(fact):gsub("%s+", " "):gsub("^ ?%- ", ""):match("%S.*%S")
  if not fact or #fact > MAX_FACT_BYTES then
    return nil, ("a fact is a sentence or two, of at most %d bytes"):format(MAX_FACT_BYTES)
  end
  local old, path = read(scope)
  if not old then
    return nil, path
  elseif ("\n" .. old:gsub("\r", "") .. "\n"):find("\n- " .. fact .. "\n", 1, true) then
    return "That is already in " .. path
  end
  local newline = old:find("\r\n", 1, true) and "\r\n" or "\n"
  local line = (old:find("[^\n]$") and newline or "") .. "- " .. fact .. newline
  local written, why = moonlet.fs.write(path, line, { append = true, private = scope ~= "project" })
  return written and "Remembered in " .. path, why
end

---The list items that hold the text, or only the first that is exactly it.
---@param text string
---@return { fact: string, path: string, bytes: string, start: integer, stop: integer }[]
local function find(text)
  local matches = {}
  for _, scope in ipairs(facts.SCOPES) do
    local bytes, path = read(scope)
    for start, line, stop in (bytes or ""):gmatch("()([^\n]+)\n?()") do
      local fact = line:match("^%s*[-*] +(.*%S)")
      if fact and fact:lower():find(text:lower(), 1, true) then
        local match = { fact = fact, path = path, bytes = bytes, start = start, stop = stop }
        if fact == text then
          return { match }
        end
        table.insert(matches, match)
      end
    end
  end
  return matches
end

---Removes the one list item that holds `text`.
---@param text string
---@return string?, string?
function facts.forget(text)
  local matches = find(text)
  local match = matches[1]
  if not match then
    return nil, ('no remembered fact holds "%s"'):format(text)
  elseif matches[2] then
    local lines = { ('%d facts hold "%s", so none was forgotten; give more of one:'):format(#matches, text) }
    for index, other in ipairs(matches) do
      lines[index + 1] = "- " .. other.fact
    end
    return nil, table.concat(lines, "\n")
  end
  local written, why =
    moonlet.fs.write(match.path, match.bytes:sub(1, match.start - 1) .. match.bytes:sub(match.stop))
  return written and ("Forgot, from %s: %s"):format(match.path, match.fact), why
end

return facts
