
function questionCard(question) {
  const { id, kind, choices, args } = question;
  const field = el("input", [], { type: question.secret ? "password" : "text", autocomplete: "off" });
  const answer = (fields) => post("/answer", { id, ...fields });
  // The second half of a double click must not answer the question that takes this one's place.
  const option = (spec, label, fields) => button(spec, label, (event) => event.detail < 2 && answer(fields()));
  const refusal = () => ({ text: "no", reason: field.value });
  const skip = option(".quiet", "Skip", () => ({}));
  let heading = question.question;
  let body, controls;

  if (kind === "approval") {
    heading = `Allow ${question.name}${question.agent ? " for " + question.agent : ""}?`;
    field.ariaLabel = field.placeholder = "Why not? (optional)";
    body = [
      el("div.body", question.diff ? [argumentList({ path: args.path }), diffView(question.diff, args.path)] : argumentList(args)),
      question.reason && el("p.faint", "Why it asks: " + revealed(question.reason)),
      question.rule && el("p.faint", ["“Always” saves the rule ", el("code", revealed(question.rule))]),
    ];
    controls = [
      field,
      option("", "Deny", refusal),
      question.rule && option("", "Always", () => ({ text: "always" })),
      option(".primary", "Allow", () => ({ text: "yes" })),
    ];
  } else if (kind === "confirm") {
    controls = [option("", "No", () => ({ text: "no" })), option(".primary", "Yes", () => ({ text: "yes" }))];
  } else if (choices) {
    body = el("div.choices", [...choices].map((text) => option("", text, () => ({ text }))));
    controls = skip;
  } else {
    field.ariaLabel = field.placeholder = "Your answer";
    controls = [field, skip, el("button.primary", "Answer")];
  }
  const onsubmit = (event) => {
    event.preventDefault();
    answer(kind === "approval" ? refusal() : { text: field.value });
  };
  return el("form.question", [el("h2", heading), body, el("div.row", controls)], { onsubmit, name: id });
}

// One at a time, oldest first. It never takes the focus, so a key that was meant for the draft can't answer it.
function drawQuestions() {
  const [question] = state.questions;
  if (question?.id === $("questions").firstChild?.name) return;
  if ($("questions").contains(document.activeElement)) $("draft").focus();
  fill($("questions"), question && questionCard(question));
}
