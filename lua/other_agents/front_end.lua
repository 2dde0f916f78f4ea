-- The flags that choose a front end, turned into what moonlet's own command line would say.

local FRONT_ENDS = { "--inspect-session", "--repl", "--tui", "--web" }

---@param given table<string, any> the values, by flag
---@param event table of `main`, which is changed
---@return string? problem
return function(given, event)
  local chosen
  for _, flag in ipairs(FRONT_ENDS) do
    if given[flag] and chosen and not (chosen == "--repl" and flag == "--tui") then
      return ("%s and %s exclude each other; pass one"):format(chosen, flag)
    end
    chosen = given[flag] and flag or chosen
  end
  local words, wants_repl = event.words, given["--repl"] or given["--tui"]
  local is_web = chosen == "--web" or words[1] == "/web" and not words[2]
  if chosen and not wants_repl and (words[1] or (moonlet.settings.prompt or "") ~= "") then
    return ("%s takes no prompt or command; leave that out"):format(chosen)
  elseif chosen and moonlet.settings.literal == true then
    return ("%s and --literal exclude each other; pass one"):format(chosen)
  elseif given["--port"] and not is_web then
    warn("--port is passed over, since it counts only with --web")
  end
  if is_web then
    event.words = { "/web", given["--port"] }
  elseif given["--inspect-session"] then
    event.words = { "/inspect", given["--inspect-session"] }
  elseif wants_repl and not moonlet.term.interactive then
    warn(chosen, " is passed over, since the REPL needs a terminal")
  else
    event.wants_repl = wants_repl
  end
end
