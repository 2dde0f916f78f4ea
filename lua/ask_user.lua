-- ask_user, which exists only when there is someone to ask.

if not moonlet.term.interactive then
  return
end

local OTHER = "Something else"

moonlet.tool({
  name = "ask_user",
  description = "Ask the user what only they can decide.",
  params = { question = "string", choices = "string[]?" },
  readonly = true,
  run = function(args, call)
    local answer = { text = OTHER }
    if args.choices and args.choices[1] then
      local choices = { table.unpack(args.choices) }
      choices[#choices + 1] = OTHER
      answer = moonlet.call(
        "ask",
        { kind = "choice", agent = call.agent, question = args.question, choices = choices }
      )
    end
    if answer.text == OTHER then
      answer = moonlet.call("ask", { kind = "text", agent = call.agent, question = args.question })
    end
    if answer.is_error or not answer.text:find("%S") then
      return nil, "The user gave no answer. Decide for yourself, and say what you assumed."
    end
    return answer.text
  end,
})
