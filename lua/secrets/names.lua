-- Telling from a variable's name and value whether it holds a secret.
--
-- A masked value vanishes wherever it occurs, so whatever could be an ordinary word, path or number is left.

local MIN_LENGTH = 8
---Under these lengths, letters alone may be a word and digits alone a number.
local MIN_WORD_LENGTH, MIN_NUMBER_LENGTH = 12, 16

local SECRET_WORDS =
  " KEY KEYS APIKEY PASS PASSWD PASSPHRASE PWD PAT AUTH AUTHORIZATION CREDENTIAL CREDENTIALS COOKIE SALT DSN "
---As a name's last word, these say that the value only tells of a secret, or of something else.
local PUBLIC_WORDS = " FILE PATH DIR SOCK URL URI ENDPOINT HOST DOMAIN ID NAME USER USERNAME EMAIL TYPE METHOD"
  .. " MODE MODEL PROVIDER REGION VERSION ENV IMAGE TAG BUCKET HEADER COMMAND CMD "
local PROVIDERS = " LLM MOONLET ANTHROPIC OPENAI AZURE_OPENAI OPENROUTER GEMINI GOOGLE DEEPSEEK GROQ MISTRAL XAI"
  .. " TOGETHER FIREWORKS CEREBRAS MOONSHOT ZAI ZHIPU GLM LOGIN DASHSCOPE MINIMAX SILICONFLOW OLLAMA "

local IS_SECRET_WORD = {}
for word in SECRET_WORDS:gmatch("%u+") do
  IS_SECRET_WORD[word] = true
end

local names = {}

---@param words string
---@param word? string
---@return boolean
local function is_among(words, word)
  return word ~= nil and words:find(" " .. word .. " ", 1, true) ~= nil
end

---@param name string
---@return boolean
function names.is_public(name)
  return is_among(PUBLIC_WORDS, name:upper():match("^.*%f[%w](%w+)$"))
end

---@param name string
---@return boolean
function names.is_secret(name)
  -- This runs for every variable at every start, so patterns are spared where they can be.
  local words = name:upper()
  words = words == name and words or name:gsub("(%l)(%u)", "%1_%2"):upper()
  local says_so = words:find("SECRET", 1, true)
    or words:find("PASSWORD", 1, true)
    or words:find("TOKEN", 1, true) and words:find("TOKEN%f[%A]")
  for word in words:gmatch("%a+") do
    says_so = says_so or IS_SECRET_WORD[word]
  end
  return says_so ~= nil and name ~= "PWD" and not name:find("^GIT_CONFIG_KEY") and not names.is_public(name)
end

---@param name string
---@return boolean
function names.is_model_key(name)
  return name:sub(-8) == "_API_KEY" and is_among(PROVIDERS, name:sub(1, -9))
    or name == "ANTHROPIC_AUTH_TOKEN"
    or name == "ANTHROPIC_CUSTOM_HEADERS"
end

---@param value string
---@return boolean
local function is_ordinary(value)
  local is_path = value:find("^[~.]+/") or value:find("^/[%l%d_.-]+/") or value:find("^/%a+/[%w_.-]+/")
  return #value < MIN_LENGTH
    or (#value < MIN_WORD_LENGTH and value:find("^%a[%l_ -]*$") ~= nil)
    or (#value < MIN_NUMBER_LENGTH and value:find("^[%d.,:-]+$") ~= nil)
    or is_path ~= nil
end

---Masks the value if the name says so, and the password in a URL whatever the name.
---@param name string
---@param value string
---@param is_secret? boolean whatever the name
function names.mask_entry(name, value, is_secret)
  if #value < MIN_LENGTH then
    return
  end
  local password = value:find("://", 1, true) and value:match("^[%w+:]+://[^/@:]*:([^/]+)@")
  if password and not is_ordinary(password) then
    moonlet.mask(password)
  end
  if (is_secret or names.is_secret(name)) and not is_ordinary(value) then
    moonlet.mask(value)
  end
end

return names
