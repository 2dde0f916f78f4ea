-- Telling a command that runs tests or a linter from any other.

local commands_in = require("permissions.api").commands_in
local lists = require("std.lists")

---Options, and the words that they take, before a runner's subcommand.
local OPTIONS = [[(?:[+-]\S+ (?:[^-\s]\S* )??)*]]
---The start of such a command, once the programs that only launch another are left out. "~" stands for options.
local RUNNERS = {
  test = [[py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|prove|bats|node (?:\S+ )*--test|]]
    .. [[(?:cargo|go|deno|dotnet|swift|mix|rake|zig build|mvnw?|gradlew?) ~(?:next)?test|]]
    .. [[(?:npm|pnpm|yarn|bun) ~(?:run )?(?:test\S*|t)|(?:make|just) ~(?:test\S*|check)|]]
    .. [[(?:\S*/)?(?:test_\w+|\w+[._]test|(?:run[_-])?tests?)\.(?:py|[cm]?js|sh|rb)]],
  lint = [[ruff check|flake8|pylint|mypy|pyright|eslint|tsc|golangci-lint|shellcheck|rubocop|luacheck|go vet|]]
    .. [[cargo ~(?:clippy|check)|(?:npm|pnpm|yarn|bun|deno|make|just) ~(?:run )?lint\S*]],
}
local LAUNCHERS =
  [[(?:(?:(?:uv|poetry|pdm|pipenv) run|bundle exec|pnpm(?: exec)?|yarn|npx|python[\d.]*|node|(?:ba)?sh|ruby) ~)*]]

---@type table<string, moonlet.Regex>
local regexes = {}
for kind, runners in pairs(RUNNERS) do
  regexes[kind] =
    assert(moonlet.regex((("(?-u)^%s(?:%s)(?: |$)"):format(LAUNCHERS, runners):gsub("~", OPTIONS))))
end

---@param line string
---@return "test"|"lint"|nil
return function(line)
  local commands = commands_in(line)
  for _, kind in ipairs({ "test", "lint" }) do
    local set = moonlet.settings[kind .. "_command"]
    local own = set and commands_in(set:match("^(.-)%s*['\"]?{files?}") or set) or {}
    local is_run = lists.find(commands, function(command)
      return regexes[kind]:find(command) or own[1] and (command .. " "):find(own[#own] .. " ", 1, true) == 1
    end)
    if is_run then
      return kind
    end
  end
end
