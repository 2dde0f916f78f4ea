-- What Lion-Code, supa-agent, kuncode and xiaotie call the things that moonlet has too.

---@class other_agents.Flag
---@field [1] string as it is typed
---@field stands_for? string one of moonlet's own options, perhaps with its value
---@field value? string a placeholder, if it takes one
---@field does? string if no option of moonlet's does the same; `front_end.lua` and `whole_replies.lua` do it

return {
  ---@type other_agents.Flag[]
  flags = {
    { "--api-base", value = "URL", stands_for = "--base-url" },
    { "--inspect-session", value = "ID", does = "Same as /inspect ID" },
    { "--json", stands_for = "--format=json" },
    { "--no-browser", does = "Nothing, since /web opens no browser" },
    { "--no-stream", does = "Show each reply only once it is whole" },
    { "--no-thinking", stands_for = "--effort=none" },
    { "--port", value = "N", does = "The port for --web" },
    { "--repl", does = "Start the REPL, with the prompt if there is one" },
    { "--thinking", value = "LEVEL", stands_for = "--effort" },
    { "--trust-project", stands_for = "--trust" },
    { "--tui", does = "Same as --repl" },
    { "--web", does = "Same as /web" },
  },
  ---Each names a model. The first that is set counts.
  model_variables = { "LION_CODE_MODEL", "KUNCODE_MODEL", "DEEPSEEK_MODEL" },
  files = {
    ---Read beside AGENTS.md.
    memory = { "SUPA.md" },
    ---Folders of a project, and of the home folder, that hold Markdown of these kinds.
    skills = { ".supa" },
    agents = { ".supa" },
    commands = { ".xiaotie" },
  },
}
