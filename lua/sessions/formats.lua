-- What an exported session looks like.

---@class sessions.Format
---@field mark string how a file begins, which tells an earlier export from the user's own work
---@field start fun(title: string): string
---@field words fun(heading: string, text: string): string
---@field data fun(heading: string, text: string): string

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;", ["'"] = "&#39;" }
local HTML_START = [[
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>%s</title>
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1rem; margin: 1.5rem 0 .25rem }
p, pre { white-space: pre-wrap; overflow-wrap: anywhere; margin: 0 }
pre { font-size: .85rem; padding: .5rem; background: #8882 }
summary { cursor: pointer; opacity: .7 }
</style>
<h1>%s</h1>
]]

---@param text string
---@return string
local function escape(text)
  return (text:gsub("[&<>\"']", ENTITIES))
end

---@type table<string, sessions.Format>
local formats = {}

formats.md = {
  mark = "<!-- A moonlet session -->\n",
  start = function(title)
    return ("# %s\n"):format(title)
  end,
  words = function(heading, text)
    return ("\n## %s\n\n%s\n"):format(heading, text)
  end,
  data = function(heading, text)
    local fence = "```"
    for run in text:gmatch("```+") do
      if #run >= #fence then
        fence = run .. "`"
      end
    end
    return ("\n### %s\n\n%s\n%s\n%s\n"):format(heading, fence, text, fence)
  end,
}

formats.html = {
  mark = "<!doctype html>\n<!-- A moonlet session -->\n",
  start = function(title)
    return HTML_START:format(escape(title), escape(title))
  end,
  words = function(heading, text)
    return ("<h2>%s</h2>\n<p>%s</p>\n"):format(escape(heading), escape(text))
  end,
  data = function(heading, text)
    return ("<details><summary>%s</summary><pre>\n%s</pre></details>\n"):format(escape(heading), escape(text))
  end,
}

return formats
