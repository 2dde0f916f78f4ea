-- Reads text that is nothing but tool calls. Any word around them makes it prose.

---Past these, a reply stays text.
local MAX_BYTES, MAX_CALLS = 256 * 1024, 64
local ARGUMENT_KEYS = { "arguments", "parameters", "args", "input" }
local OTHER_KEYS = { name = true, tool = true, type = true, id = true }

---@param value any
---@return { name: string, args: table }?
local function from_object(value)
  if type(value) == "table" and type(value["function"]) == "table" then
    value = value["function"]
  end
  local name = type(value) == "table" and (value.name or value.tool)
  if type(name) ~= "string" then
    return nil
  end
  local args_key
  for _, key in ipairs(ARGUMENT_KEYS) do
    if value[key] then
      args_key = key
      break
    end
  end
  -- With more keys, it is data or a tool's definition.
  for key in pairs(value) do
    if key ~= args_key and not OTHER_KEYS[key] then
      return nil
    end
  end
  local args = args_key and value[args_key]
  if type(args) == "string" then
    args = moonlet.json.decode(args)
  end
  local is_object = type(args) == "table" and not getmetatable(args)
  return is_object and { name = name, args = args } or nil
end

---Qwen's form: `<function=NAME><parameter=KEY>VALUE</parameter></function>`.
---@param text string
---@return { name: string, args: table }?
local function from_tags(text)
  local name, position = text:match("^<function=([%w_.-]+)>%s*()")
  local args = {}
  while name and not text:find("^</function>$", position) do
    local key, value, after = text:match("^<parameter=([%w_-]+)>\n?(.-)\n?</parameter>%s*()", position)
    if not key then
      return nil
    end
    args[key] = value
    position = after
  end
  return name and { name = name, args = args }
end

---@param text string
---@return string
local function trim(text)
  return text:match("^.*%S", text:find("%S") or 1) or ""
end

---@param text string
---@return string text without a code fence or a tag around it, or a model's own marker before it
local function unwrap(text)
  local fenced = text:sub(-3) == "```" and text:sub(1, -4):match("^```[%w_]*(.*)")
  local tagged = text:match("^<tools>(.*)</tools>$") or text:match("^<function_call>(.*)</function_call>$")
  return trim(
    fenced or tagged or text:match("^%[TOOL_CALLS%](.*)") or text:match("^<|python_tag|>(.*)") or text
  )
end

---@param text string
---@param calls table[]
---@return boolean is_all_calls
local function gather(text, calls)
  local value = moonlet.json.decode(text)
  local items = type(value) == "table" and value[1] and value or { value or false }
  for _, item in ipairs(items) do
    local call = from_object(item) or from_tags(text)
    if not call or #calls == MAX_CALLS then
      return false
    end
    calls[#calls + 1] = call
  end
  return true
end

---@param text string
---@return { name: string, args: table }[]?
return function(text)
  if #text > MAX_BYTES then
    return nil
  end
  text = unwrap(trim(text))
  local calls, position = {}, 1
  if not text:find("^<tool_call>") then
    return gather(text, calls) and calls or nil
  end
  while position <= #text do
    local inside, after = text:match("^<tool_call>(.-)</tool_call>%s*()", position)
    if not (inside and gather(trim(inside), calls)) then
      return nil
    end
    position = after
  end
  return calls
end
