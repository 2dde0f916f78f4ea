-- The `.origin` file, by which the kernel finds the project that the trees beside it stand for.

local exact_path = require("worktrees.exact_path")
local must = require("worktrees.must")

---Raises on failure.
---@param folder string that holds worktrees or copies
---@param root string of the tree that they are made from
---@param trust? moonlet.TrustSoFar for the moonlets that work there for this one
return function(folder, root, trust)
  local origin = { root = exact_path.encode(require("project.api").in_original(root)), trust = trust }
  must(moonlet.fs.write(folder .. "/.origin", moonlet.json.encode(origin) .. "\n", { private = true }))
end
