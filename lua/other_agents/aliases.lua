-- What Lion-Code, supa-agent, kuncode and xiaotie call the things that moonlet has too.

return {
  files = {
    ---Read beside AGENTS.md.
    memory = { "SUPA.md" },
    ---Folders of a project, and of the home folder, that hold Markdown of these kinds.
    skills = { ".supa" },
    agents = { ".supa" },
    commands = { ".xiaotie" },
  },
}
