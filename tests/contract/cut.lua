moonlet.on("show", function() end)

local function outline(agent)
  local texts = {}
  for index, message in ipairs(agent:entries()) do
    texts[index] = message.text
  end
  return table.concat(texts, "|")
end

local function try(path, bytes)
  -- Overwriting makes some file systems wait for the disk.
  os.remove(path)
  local file = assert(io.open(path, "wb"))
  file:write(bytes)
  file:close()
  local first = assert(moonlet.agent({ resume = path }))
  first:append({ type = "user", text = "after the cut" })
  local expected = outline(first)
  first:close()
  local second <close> = assert(moonlet.agent({ resume = path }))
  assert(outline(second) == expected and expected:find("after the cut$"), expected)
  return expected, assert(moonlet.fs.read(path))
end

moonlet.command({
  name = "cut",
  run = function(source, agent)
    local whole, path = assert(moonlet.fs.read(source)), source:gsub("fixture", "cut")
    local kept, expected, cuts = nil, nil, 0
    for size = 0, #whole do
      -- A line that lacks only its line end is whole.
      local is_boundary = size == 0 or whole:sub(size + 1, size + 1) == "\n"
      local found, log = try(path, whole:sub(1, size))
      if is_boundary then
        kept, expected = whole:sub(1, size), found
      end
      assert(found == expected and log:sub(1, #kept) == kept, "cut at " .. size)
      for line in log:sub(#kept + 1):gmatch("[^\n]+") do
        assert(moonlet.json.decode(line), "cut at " .. size)
      end
      if is_boundary or size % 50 == 0 then
        local report = moonlet.find("command", "inspect").run("cut", agent)
        assert(not report.is_error, report.text)
      end
      cuts = cuts + 1
    end
    return tostring(cuts)
  end,
})
