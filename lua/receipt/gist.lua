-- What a failed check said, without what would differ if it failed again in the same way.

---What differs from one run of a check to the next: durations, times, addresses, process ids, temporary names.
local INCIDENTAL = {
  "%d[%d.,]*%s?[mµnu]*s%f[%W]",
  "%d[%d.,]* ?%a*seconds?",
  "duration_ms:? [%d.]+",
  "%d+:%d%d:%d%d[%d.,_]*",
  "%d%d%d%d%-%d%d%-%d%dT[%d_:.]+",
  "0x%x%x%x%x%x%x+",
  "' %(%d+%) panicked",
  "%d+ Aborted",
  "%d+ Segmentation",
  "==%d+==",
  "%(node:%d+%)",
  "[Ss]eed[ :=]+%d+",
  "/tmp/[^%s/]+",
  "pytest%-%d+",
  "output%-%d+%-%d+",
}

---@param output string
---@return string
return function(output)
  for _, pattern in ipairs(INCIDENTAL) do
    output = output:gsub(pattern, "")
  end
  return output
end
