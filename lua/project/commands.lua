-- The commands that test and lint a project, as its manifests show them. Nothing is run to find out.

local encoding = require("std.encoding")
local is_installed = require("project.is_installed")
local lists = require("std.lists")

local MAX_MANIFEST_BYTES = 256 * 1024

---@alias project.Commands { test?: string, lint?: string }
---@alias project.Names table<string, true?> those at the top of the workspace

---@param names project.Names
---@param name string
---@return string text empty unless it is a file
local function read(names, name)
  local is_file = names[name] and (moonlet.fs.stat(name) or {}).kind == "file"
  return encoding.plain(is_file and moonlet.fs.read(name, { limit = MAX_MANIFEST_BYTES }) or "")
end

---@param names project.Names
---@return project.Commands
local function node(names)
  local manifest = moonlet.json.decode(read(names, "package.json"), { lenient = true })
  local scripts = type(manifest) == "table" and manifest.scripts
  if type(scripts) ~= "table" then
    return {}
  end
  local named = tostring(manifest.packageManager):match("^(%l+)@")
  local manager = lists.set("npm pnpm yarn bun")[named or ""] and named
    or names["pnpm-lock.yaml"] and "pnpm"
    or names["yarn.lock"] and "yarn"
    or (names["bun.lock"] or names["bun.lockb"]) and "bun"
    or "npm"
  -- `npm init` writes a test script that only fails.
  local has_tests = type(scripts.test) == "string" and not scripts.test:find("no test specified")
  return {
    test = has_tests and manager .. (manager == "bun" and " run test" or " test") or nil,
    lint = scripts.lint and manager .. " run lint",
  }
end

---@param names project.Names
---@return project.Commands
local function python(names)
  local settings = {}
  for name in
    ("pyproject.toml setup.cfg setup.py tox.ini requirements.txt requirements-dev.txt"):gmatch("%S+")
  do
    table.insert(settings, read(names, name))
  end
  local text = table.concat(settings, "\n")
  ---@param program string
  ---@param is_configured any
  local function run(program, is_configured)
    if not (is_configured or text:find("%f[%w]" .. program .. "%f[%W]")) then
      return nil
    elseif names[".venv"] and moonlet.fs.stat(".venv/bin/" .. program) then
      return ".venv/bin/" .. program
    end
    local manager = names["uv.lock"] and "uv" or names["poetry.lock"] and "poetry"
    return manager and is_installed(manager) and manager .. " run " .. program or program
  end
  local ruff = run("ruff", names["ruff.toml"] or names[".ruff.toml"])
  return {
    test = run("pytest", names["pytest.ini"] or names["conftest.py"]),
    lint = ruff and ruff .. " check" or run("flake8", names[".flake8"]),
  }
end

---@param program string
---@param ... string the names that its file may have
---@return fun(names: project.Names): project.Commands
local function targets_of(program, ...)
  local files = { ... }
  return function(names)
    local text = "\n"
      .. read(names, lists.find(files, function(name)
        return names[name]
      end) or "")
      .. "\n"
    local function run(target)
      return text:find("\n" .. target .. "[ \t]*:[^=]") and program .. " " .. target or nil
    end
    return { test = run("test") or run("tests") or run("check"), lint = run("lint") }
  end
end

---@param name string
---@param test string
---@param lint? string
---@return fun(names: project.Names): project.Commands
local function implied_by(name, test, lint)
  return function(names)
    return names[name] and { test = test, lint = lint } or {}
  end
end

local DETECTORS = {
  implied_by("Cargo.toml", "cargo test", "cargo clippy"),
  implied_by("go.mod", "go test ./...", "go vet ./..."),
  node,
  python,
  targets_of("make", "GNUmakefile", "Makefile", "makefile"),
  targets_of("just", "justfile", "Justfile"),
  implied_by("pom.xml", "mvn test"),
  implied_by("gradlew", "./gradlew test"),
  implied_by("deno.json", "deno test", "deno lint"),
  implied_by("mix.exs", "mix test"),
  implied_by(".rspec", "bundle exec rspec"),
  implied_by("phpunit.xml", "vendor/bin/phpunit"),
  implied_by("build.zig", "zig build test"),
  implied_by("Package.swift", "swift test"),
}

---@param listed? string[] the names at the top of the workspace, if they are at hand
---@return { test: string[], lint: string[] } commands the likeliest first; a setting stands alone
return function(listed)
  local names, found = {}, { test = {}, lint = {} }
  for _, name in ipairs(listed or moonlet.fs.list(".") or {}) do
    names[name:gsub("/$", "")] = true
  end
  for _, detect in ipairs(DETECTORS) do
    for kind, command in pairs(detect(names)) do
      table.insert(found[kind], command)
    end
  end
  for kind in pairs(found) do
    local set = moonlet.settings[kind .. "_command"]
    if set and set ~= "" then
      found[kind] = { (set:gsub("{files?}", ".")) }
    end
  end
  return found
end
