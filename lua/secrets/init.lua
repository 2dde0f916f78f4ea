-- What counts as a secret. The kernel keeps those from the model, the log and the screen.

local names = require("secrets.names")

local MARKER = "[masked]"
local CORE_WRITERS = { write_file = true, edit_file = true, apply_patch = true }
---Signs of a command that prints files which it does not name.
local SEARCHES = {
  "grep[^|]- %-%-?%a*[rR]",
  "%f[%w]rg ",
  "xargs ",
  " %-exec",
  "git grep",
  "git diff",
  "git show",
  "git log[^|]- %-p",
}

---What may stand between the lines of a key: in a file, in a string literal, or in a numbered listing.
local GAP = [[(?:[\s"',+>#-]|\\[nr]|[0-9]{1,7}[:\t])+]]
local KEY_END = "-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"
---A key that was cut short has no last line. A first line with no key after it, as in a parser, is no secret.
local PRIVATE_KEY = table.concat({
  [[-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:\\?[\sn][\w\s+/=:,.\\-]*?]] .. KEY_END,
  ("|(?:%s(?:Proc-Type|DEK-Info|Version|Comment): [ -~]*)*"):format(GAP),
  ("(?:%s[A-Za-z0-9+/=]{16,})+"):format(GAP),
  ("(?:%s[A-Za-z0-9+/=]*(?:%s%s|=))?)"):format(GAP, GAP, KEY_END),
})

---Each is an expression, then the texts of which a match must hold one. It is compiled when one is seen.
local SHAPES = {
  { [[\bsk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})]], "sk-" },
  {
    [[\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,})]],
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "b_pat_",
  },
  { [[\b(?:AKIA|ASIA)[A-Z0-9]{16}\b]], "AKIA", "ASIA" },
  { [[\b(?:AIza|glpat-|pypi-AgE)[\w-]{20,}]], "AIza", "glpat-", "pypi-AgE" },
  { [[\bxox[abprs]-[0-9][A-Za-z0-9-]{10,}]], "xox" },
  { [[\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}]], "k_live_", "k_test_" },
  { [[\b(?:npm_|hf_|gsk_|xai-)[A-Za-z0-9]{30,}]], "npm_", "hf_", "gsk_", "xai-" },
  { [[\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}]], ".eyJ" },
  { PRIVATE_KEY, "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----" },
}
for _, shape in ipairs(SHAPES) do
  moonlet.mask({ pattern = "(?-u)" .. shape[1], prefixes = { table.unpack(shape, 2) } })
end

---The variables that children don't inherit, and the values of all that may turn out to hold a model's key.
local withheld, candidates = {}, {}
for name, value in pairs(moonlet.env()) do
  names.mask_entry(name, value)
  if names.is_model_key(name) then
    withheld[name] = true
  elseif name:find("KEY", 1, true) or name:find("TOKEN", 1, true) then
    candidates[name] = value
  end
end

local paths = moonlet.paths
local repo = paths.repo ~= paths.workspace and paths.repo or nil
local folders = { paths.workspace, paths.config, repo }
if paths._stand_in then
  table.insert(folders, paths._stand_in.original.workspace)
  table.insert(folders, paths._stand_in.original_root)
end
for _, folder in ipairs(folders) do
  if moonlet.fs.stat(folder .. "/.env") then
    require("secrets.files").learn(folder .. "/.env")
  end
end

moonlet.on("choose", function(event, proceed)
  local model, why = proceed(event)
  for name, value in pairs(model and candidates or {}) do
    withheld[name] = withheld[name] or value == model.api_key or nil
  end
  return model, why
end, { order = "outer" })

moonlet.on("process", function(event, proceed)
  for _, provider in pairs(moonlet.settings.providers or {}) do
    for _, name in ipairs(provider.key_variables or {}) do
      withheld[name] = true
    end
    for name in tostring(provider.api_key):gmatch("%${env:([%w_]+)}") do
      withheld[name] = true
    end
  end
  for name in pairs(withheld) do
    event.env[name] = event.env[name] or false
  end
  return proceed(event)
end, { order = "inner" })

---A cheap first look, so that most calls load nothing.
---@param text string
---@return any
local function may_name_secrets(text)
  return text:find(".env", 1, true)
    or text:find("%.pem%f[%W]")
    or text:find("%.key%f[%W]")
    or text:find("%.[np][py][mp]i?rc")
    or text:find("credentials", 1, true)
end

---@param commands string
---@return boolean
local function may_search(commands)
  for _, sign in ipairs(SEARCHES) do
    if commands:find(sign) then
      return true
    end
  end
  return false
end

local has_learnt_stored = false

local function learn_stored()
  has_learnt_stored = true
  for _, path in ipairs({ paths.config .. "/config.json", paths.state .. "/secrets.json" }) do
    if moonlet.fs.stat(path) then
      require("secrets.files").learn_stored(path)
    end
  end
end

moonlet.on("execute", function(call, proceed)
  local access = call.access
  local commands = table.concat(access.commands, "\n")
  -- The core tools see to this themselves.
  local is_other_writer = access.writes[1] and not CORE_WRITERS[call.name]
  if
    commands:find(MARKER, 1, true)
    or is_other_writer and moonlet.json.encode(call.args):find(MARKER, 1, true)
  then
    local advice = "Take the value from its variable or file, or use edit_file on the text around it."
    return nil, ("Not run: %s stands for a secret, and is not its value. %s"):format(MARKER, advice)
  end
  if not has_learnt_stored then
    learn_stored()
  end
  local named =
    table.concat({ commands, table.concat(access.writes, "\n"), table.unpack(access.reads) }, "\n")
  local is_search = may_search(commands)
  if is_search or may_name_secrets(named) then
    require("secrets.files").learn_named(access, is_search)
  end
  local result = proceed(call)
  if call.name == "grep" and may_name_secrets(result.text) then
    require("secrets.files").learn_listed(result.text)
  elseif commands:find("git ", 1, true) and (may_name_secrets(commands) or may_name_secrets(result.text)) then
    require("secrets.files").learn_from_git(commands, result.text)
  end
  return result
end, { order = "inspect" })
