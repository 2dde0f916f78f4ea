-- Who gets a name that several files want.

---The strongest file has the plain name. One of a pack that can't have it is called `pack:name`.
---@param scan skills.Scan
---@param is_built_in? fun(name: string): any
---@return skills.Definition[] definitions
---@return string[] passed_over
return function(scan, is_built_in)
  local named, passed_over, holders = {}, {}, {}
  for _, problem in ipairs(scan.problems) do
    table.insert(passed_over, problem.text)
    if not (problem.folder.pack or {}).is_reported then
      require("std.once").warn(problem.text)
    end
  end
  -- Packs come last, but no other file can have their long names.
  for _, definition in ipairs(scan.definitions) do
    local full_name = definition.pack and definition.pack.name .. ":" .. definition.name
    if full_name and not holders[full_name] then
      holders[full_name], definition.full_name = definition, full_name
    end
  end
  for _, definition in ipairs(scan.definitions) do
    local name, pack = definition.name, definition.pack
    local holder = holders[pack and pack.name .. ":" .. name or name]
    if holder and holder ~= definition then
      table.insert(passed_over, ("%s: %s has its name"):format(definition.path, holder.path))
    else
      definition.name = pack and (holders[name] or is_built_in and is_built_in(name)) and definition.full_name
        or name
      definition.other_name = pack and pack.other_name and pack.other_name .. ":" .. name
      holders[definition.name], named[#named + 1] = definition, definition
    end
  end
  return named, passed_over
end
