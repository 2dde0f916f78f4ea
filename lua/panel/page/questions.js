
const FILTERED_FROM_CHOICES = 8;
// Another tab may hold a copy of the answer, and must not take it for one that is left over.
const sentAnswers = new BroadcastChannel("answers");
sentAnswers.onmessage = ({ data }) => data.startsWith(typedAnswer()) && restoreAnswer("");

// A long list gets a filter, in which Enter takes the first match. The arrows move through any list.
function choiceList(buttons) {
  const list = el("div.choices", buttons);
  const label = `Filter ${buttons.length} choices`;
  const filter = buttons.length >= FILTERED_FROM_CHOICES && el("input.filter", [], { ariaLabel: label, placeholder: label });
  const none = el("p.faint", "Nothing matches.", { hidden: true });
  const shown = () => buttons.filter((choice) => !choice.hidden);
  const oninput = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    for (const choice of buttons) choice.hidden = !words.every((word) => choice.textContent.toLowerCase().includes(word));
    none.hidden = shown().length > 0;
  };
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const takesFirst = event.key === "Enter" && event.target === filter;
    if (event.isComposing || !(step || takesFirst)) return;
    event.preventDefault();
    const stops = [filter, ...shown()].filter(Boolean);
    if (step) stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    else if (filter.value.trim()) shown()[0]?.click();
  };
  // Tab passes over a long list, which might else take hundreds of presses.
  if (filter) for (const stop of [list, ...buttons]) stop.tabIndex = -1;
  return el("div.picker", [filter, list, none], { oninput, onkeydown });
}

function questionCard(question) {
  const { id, kind, choices, args, diff } = question;
  const field = el("input.answer", [], { type: question.secret ? "password" : "text", autocomplete: "off" });
  field.oninput = saveDraft;
  // The card may go before the response comes, and must not then take a text that was sent for one that is left over.
  const answer = async (fields) => {
    const text = fields.reason ?? (choices ? "" : fields.text);
    if (text) field.value = "";
    if (text && !question.secret) sentAnswers.postMessage(text);
    if ((await post("/answer", { id, ...fields })) || !text) return saveDraft();
    if (field.isConnected) field.value = text;
    else if (!question.secret) addToDraft(text);
  };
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
      el("div.body", [argumentList(diff ? { path: args.path } : args), diff && diffView(diff, args.path)]),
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
    body = choiceList([...choices].map((text) => option("", text, () => ({ text }))));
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

const answerField = () => document.querySelector("#questions .answer[type=text]");
const typedAnswer = () => answerField()?.value ?? "";

// Returns whether there is a field for it.
function restoreAnswer(text) {
  drawQuestions();
  return answerField() && (answerField().value = text);
}

// One at a time, oldest first. It never takes the focus, so a key that was meant for the draft can't answer it.
function drawQuestions() {
  const [question] = state.questions;
  if (question?.id === $("questions").firstChild?.name) return;
  if ($("questions").contains(document.activeElement)) $("draft").focus();
  const leftOver = typedAnswer();
  fill($("questions"), question && questionCard(question));
  if (leftOver.trim()) addToDraft(leftOver);
}
