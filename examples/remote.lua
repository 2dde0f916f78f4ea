-- Runs the agent's commands elsewhere: `--remote ssh:HOST`, or `--remote docker:CONTAINER` for one that is running.
-- The file tools stay here, so the workspace must be at the same path there: a mount, or `-v "$PWD:$PWD"`.
-- The rules still judge each command. A timeout ends the local client; the far side may run on.

local remote = moonlet.setting {
  name = "remote",
  placeholder = "ssh:HOST|docker:NAME",
  description = "Where commands run",
  check = function(value)
    return value:match("^ssh:%w") or value:match("^docker:%w"), "must be ssh:HOST or docker:NAME"
  end,
}
if not remote then
  return
end
local kind, target = remote:match("^(%a+):(.*)$")

---@param word string
---@return string
local function quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

moonlet.on("process", function(process, proceed)
  if process.call then
    local words = {}
    for index, word in ipairs(process.argv) do
      words[index] = quote(word)
    end
    local line = ("cd %s && exec %s"):format(quote(process.cwd), table.concat(words, " "))
    process.argv = kind == "ssh" and { "ssh", "-o", "BatchMode=yes", target, line }
      or { "docker", "exec", "-i", target, "sh", "-c", line }
  end
  return proceed(process)
end)
