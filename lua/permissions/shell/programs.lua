-- The programs that only read, and the options with which they would do more.

---@class shell.Program
---@field short? string letters of the options that write, run something, follow links or name further files
---@field long? string the same for long options, between spaces
---@field valued? string letters of the options that take the next word
---@field sees? "names"|"tree"|"content"
---@field has_pattern? boolean not every operand is a path
---@field fits? fun(line: string, operands: string[]): any a further condition; `line` has a space before each word

local FIND_ACTIONS = { "exec", "ok", "delete", "fprint", "fls", "follow", "files0", "L" }
local CHECKSUM = { short = "c", long = "check" }
local GREP = { short = "fRS", long = "file dereference-recursive", valued = "ABCDdem", has_pattern = true }

---@type table<string, shell.Program>
return {
  cat = {},
  cd = {},
  cmp = {},
  comm = {},
  cut = {},
  head = {},
  nl = {},
  readlink = {},
  realpath = {},
  stat = {},
  tac = {},
  tail = {},
  md5sum = CHECKSUM,
  sha1sum = CHECKSUM,
  sha256sum = CHECKSUM,
  wc = { long = "files0-from" },
  file = { short = "CfmzZ", long = "compile files-from magic-file uncompress uncompress-noreport" },
  sort = { short = "oT", long = "output compress-program files0-from temporary-directory" },
  diff = { short = "lX", long = "paginate", sees = "content" },
  ls = { short = "L", long = "dereference", valued = "ITw", sees = "names" },
  du = { short = "LX", long = "dereference files0-from", valued = "Bdt", sees = "tree" },
  tree = { short = "loR", long = "fromfile fromtabfile", valued = "HILPT", sees = "tree" },
  grep = GREP,
  egrep = GREP,
  fgrep = GREP,
  rg = {
    short = "fLz",
    long = "file follow hostname-bin pre search-zip",
    valued = "ABCEMTdegjmrt",
    sees = "content",
    has_pattern = true,
  },
  find = {
    valued = "%a",
    sees = "tree",
    fits = function(line)
      for _, action in ipairs(FIND_ACTIONS) do
        if line:find(" %-[EHPXdsx]*" .. action) then
          return false
        end
      end
      return true
    end,
  },
  sed = {
    fits = function(line, operands)
      return line:find("^ %-n ") and (operands[1] or ""):find("^[%d,$]+p$") and not line:find(" %-", 3)
    end,
  },
  -- A second operand is its output.
  uniq = {
    fits = function(line, operands)
      return #operands <= 1 and not (line .. " "):find(" %-%-? ")
    end,
  },
  date = {
    fits = function(line, operands)
      return not line:find(" %-[^uIR]")
        and not line:find(" %-[uR]%S")
        and #operands <= 1
        and (operands[1] or "+"):find("^%+")
    end,
  },
  -- With -v, an array index is evaluated, and that can run commands.
  test = { short = "vR" },
  ["["] = { short = "vR" },
  ["[["] = {},
  -- Its other options change how later commands are read.
  set = {
    fits = function(line)
      return line:gsub("o pipefail$", ""):find("^ %-[eux]*$") or line:find("^ %-[eux]+ %-o pipefail$")
    end,
  },
}
