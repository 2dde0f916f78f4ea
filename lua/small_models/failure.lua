-- A failed check's output, cut down to what a small model needs. It reads some 60 tokens a second.

local lists = require("std.lists")
local shorten = require("std.shorten")

local MAX_BYTES = 1500
local MAX_LINE_BYTES = 240
---Frames inside a run-time or a library, rulers, and the runners' own chatter.
local NOISE = assert(moonlet.regex(table.concat({
  [[node:|site-packages|/lib/python\d|/rustc/|RUST_BACKTRACE|Node\.js v\d]],
  [[^\s+\d+: \S*::|^stack backtrace:|^note: Some details]],
  [[^\W*$|^\W*(?:duration_ms|failureType|generatedMessage|operator|stack|code|type|diff|name: ')\b]],
  [[^(?:TAP version|Ran \d+ tests?|Traceback \(|running \d+ test|platform |rootdir:|plugins:|collected \d)]],
  [[^ok \d+ |^\s*location: |^(?:#|ℹ) (?:Subtest|tests|suites|pass|fail|cancelled|skipped|todo)|^1\.\.\d+$|^[.FEs]+$]],
  [[^\s*(?:Compiling|Finished|Running|throw) |^\[Exit code \d+\.\]$|^npm (?:ERR|error)|test session starts]],
}, "|")))

---pytest prints all of each test that fails, and the model is shown that anyway.
local PYTEST_GIST = assert(moonlet.regex([[^(?:E |> |_+ |\S+:\d+: )]]))

---Most runners give only the number of the line that failed, and a model can't count lines.
---@param line string
---@param output string
---@param files small_models.File[]
---@return string line with the code that it points to, unless the output has that already
local function with_code(line, output, files)
  for _, file in ipairs(files) do
    local number = line:match("%f[%w_]" .. file.path:match("[^/]*$"):gsub("%p", "%%%0") .. ":(%d+)")
    local code = (file.lines[tonumber(number or "")] or ""):match("%S.*")
    if code and not output:find(code, 1, true) then
      return ("%s\n    %s"):format(line, code)
    end
  end
  return line
end

---@param output string
---@param files? small_models.File[]
---@return string
return function(output, files)
  local workspace = moonlet.paths.workspace:gsub("%p", "%%%0")
  local seen, is_pytest = {}, output:find("\nE   ")
  local lines = lists.filter(lists.lines((output:gsub(workspace .. "/", ""))), function(line)
    local is_new = not seen[line] or #line < 20
    seen[line] = true
    return is_new and not NOISE:find(line) and (not is_pytest or PYTEST_GIST:find(line))
  end)
  for index, line in ipairs(lines) do
    lines[index] = moonlet.text.clip(with_code(line, output, files or {}), MAX_LINE_BYTES)
  end
  return shorten.to_both_ends(lines[1] and table.concat(lines, "\n") or output, MAX_BYTES)
end
