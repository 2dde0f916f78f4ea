-- Whether a file parses, found out without running any of the project's code.

local MAX_BYTES = 1024 * 1024
local MAX_REPORT = 2000
local TIMEOUT = 10

---@param parse string a Python statement that reads `source`
---@return string[]
local function python(parse)
  local program = "import sys; sys.tracebacklimit = 0; source = sys.stdin.buffer.read(); " .. parse
  return { "python3", "-I", "-S", "-W", "ignore", "-c", program }
end

---Each program reads the file on its standard input. Only a complaint that `says` matches is about the file:
---a version manager's stub for a tool that isn't installed fails too.
---@type table<string, { argv: string[], says: string }>
local CHECKERS = {
  py = { argv = python("compile(source, '<stdin>', 'exec')"), says = "line %d+" },
  toml = {
    argv = python("import tomllib; tomllib.loads(source.decode('utf-8-sig'))"),
    says = "TOMLDecodeError",
  },
  js = { argv = { "node", "--check", "--input-type=module" }, says = "SyntaxError" },
  cjs = { argv = { "node", "--check", "--input-type=commonjs" }, says = "SyntaxError" },
  sh = { argv = { "bash", "--norc", "-O", "extglob", "-n" }, says = "line %d+" },
  rb = { argv = { "ruby", "--disable=gems,rubyopt", "-c" }, says = "%-:%d+" },
  php = { argv = { "php", "-n", "-l" }, says = "on line %d+" },
  go = { argv = { "gofmt", "-e", "-l" }, says = "input>:%d+" },
  rs = { argv = { "rustfmt", "--edition=2021", "--color=never" }, says = "<stdin>:%d+" },
}
CHECKERS.mjs, CHECKERS.bash = CHECKERS.js, CHECKERS.sh

---A file need only parse in one of its language's dialects.
local OTHER_DIALECT = {
  js = CHECKERS.cjs,
  rs = { argv = { "rustfmt", "--edition=2024", "--color=never" }, says = CHECKERS.rs.says },
}

---JSON files whose readers take comments.
local WITH_COMMENTS = "{[tj]sconfig*.json,.eslintrc.json,devcontainer.json,*.jsonc}"

---@param checker { argv: string[], says: string }
---@param source string
---@return string? complaint
local function run(checker, source)
  -- Away from the project, so that none of its settings picks a toolchain or a plugin.
  local finished = require("std.child").run({
    argv = checker.argv,
    cwd = "/",
    env = { NODE_OPTIONS = false, BASH_ENV = false },
    input = source,
    stderr = "pipe",
    timeout = TIMEOUT,
  })
  if not finished or (finished.code or 0) == 0 then
    return nil
  end
  for _, complaint in ipairs({ finished.errors, finished.output }) do
    if complaint:find(checker.says) then
      -- Node ends with a stack trace of its own.
      return (complaint:gsub("\n%s+at .*", ""))
    end
  end
end

---@param path string
---@param extension string
---@param source string
---@return string? complaint
local function check(path, extension, source)
  if extension == "lua" then
    return select(2, load(source:gsub("^#[^\n]*", ""), "=<stdin>", "t"))
  elseif extension == "json" or extension == "jsonc" then
    local lenient = moonlet.text.glob(WITH_COMMENTS, path:match("[^/]*$"))
      or path:find("/%.?moonlet/")
      or path:find("/%.vscode/")
    return select(2, moonlet.json.decode(source, { lenient = lenient and true }))
  end
  local complaint = run(CHECKERS[extension], source)
  if not complaint then
    return nil
  end
  local is_jsx = extension == "js" and complaint:find("token '<'")
  local dialect = OTHER_DIALECT[extension]
  if is_jsx or (dialect and not run(dialect, source)) then
    return nil
  end
  return complaint
end

---@param path string
---@return string? complaint nil if it parses, or if nothing here can tell
return function(path)
  local extension = path:lower():match("%.(%w+)$") or ""
  local is_known = CHECKERS[extension] or extension == "lua" or extension:find("^jsonc?$")
  local source = is_known and moonlet.fs.read(path, { limit = MAX_BYTES + 1 })
  if not source or #source > MAX_BYTES or source:find("\0", 1, true) or not source:find("%S") then
    return nil
  end
  -- Python reads a file's own declaration of its encoding. To the others, a character's second byte may be a backslash.
  source = extension == "py" and source or require("std.encoding").of_file(source)
  local complaint = check(path, extension, (source:gsub("^\xEF\xBB\xBF", "")))
  return complaint and (moonlet.text.clip(moonlet.text.masked(complaint), MAX_REPORT):gsub("%s+$", ""))
end
