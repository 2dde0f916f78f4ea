
// Comments on the lines of a change. Each has the `path`, `side`, `number` and `quote` of its line, and its `text`.
const MAX_QUOTE = 500;
const LINE = ".diff > [data-old], .diff > [data-new]";
// They are below the view, where no drawing touches them.
const commentForms = $("side").appendChild(el("div.comments"));
const comments = () => [...commentForms.children].map((form) => form.comment);
const keepComments = () => kept("comments", comments().filter(({ text }) => text));
const isOnSameLine = (a, b) => ["path", "side", "number", "quote"].every((key) => a[key] === b[key]);

function anchorOf(line) {
  const { path, from } = line.closest(".lines").file;
  const side = line.dataset.new ? "new" : "old";
  const text = [...line.querySelectorAll(":scope > span")].at(-1).textContent;
  const quote = text.length > MAX_QUOTE ? text.slice(0, MAX_QUOTE).toWellFormed() + "…" : text;
  return { path, from, side, number: line.dataset[side], quote };
}

function lineOf(comment) {
  const line = rowOf(comment.path)?.querySelector(`.diff > [data-${comment.side}="${comment.number}"]`);
  return line && isOnSameLine(anchorOf(line), comment) ? line : undefined;
}

function markCommentedLines() {
  for (const line of changesRoot.querySelectorAll(".commented")) line.classList.remove("commented");
  for (const comment of comments()) lineOf(comment)?.classList.add("commented");
}

const placeOf = ({ path, from, side, number }) =>
  side === "new" ? `${path}:${number}` : `${from ?? path}:${number} (a removed line, by its old number)`;

function focusLine(line) {
  if (!line?.checkVisibility()) return $("view").focus();
  line.tabIndex = -1;
  line.focus({ preventScroll: true });
  line.scrollIntoView({ block: "nearest" });
}

function commentForm(comment) {
  const field = el("textarea", [], { value: comment.text, rows: 2, ariaLabel: `Comment on ${placeOf(comment)}` });
  const close = () => {
    form.remove();
    keepComments();
    markCommentedLines();
    focusLine(lineOf(comment));
  };
  const form = el("form", [
    el("p.faint", revealed(placeOf(comment))),
    el("pre.subject", comment.quote),
    field,
    el("div.row", [button(".quiet", "Discard", close), el("button.primary", "Add comment")]),
  ]);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!comment.text.trim()) return field.focus();
    addToDraft(`On ${placeOf(comment)}:\n> ${comment.quote}\n${comment.text.trim()}\n`);
    tellOutcome("The comment is in your next message.");
    close();
  };
  field.oninput = () => ((comment.text = field.value), keepComments());
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  keepsEscape(form, () => (comment.text ? focusLine(lineOf(comment)) : close()));
  return Object.assign(form, { comment, field });
}

function commentOn(line) {
  const anchor = anchorOf(line);
  const begun = [...commentForms.children].filter(({ comment }) => comment.text);
  const form = begun.find(({ comment }) => isOnSameLine(comment, anchor)) ?? commentForm({ ...anchor, text: "" });
  tellOutcome();
  arrange(commentForms, [begun, form]);
  markCommentedLines();
  line.scrollIntoView({ block: "nearest" });
  form.field.focus();
}

// A diff is one stop for Tab. The arrow keys move in it.
function commentable(diff, file) {
  const ariaLabel = `Lines of ${file.path}. The arrow keys pick one, and Enter comments on it.`;
  const lines = el("div.lines", diff, { file, tabIndex: 0, role: "group", ariaLabel });
  lines.onclick = ({ target }) => {
    const line = target.closest(LINE);
    if (line && (getSelection().isCollapsed || !getSelection().containsNode(line, true))) commentOn(line);
  };
  lines.onkeydown = (event) => {
    const all = [...lines.querySelectorAll(LINE)];
    const at = all.indexOf(event.target);
    const firstChange = all.findIndex((line) => !(line.dataset.old && line.dataset.new));
    const [up, down] = at < 0 ? [firstChange, firstChange] : [at - 1, at + 1];
    const to = { ArrowUp: up, ArrowDown: down, Home: 0, End: all.length - 1 }[event.key];
    if (event.target.matches("button") || (to === undefined && event.key !== "Enter")) return;
    event.preventDefault();
    if (to === undefined) commentOn(all[at] ?? all[firstChange]);
    else if (all[to]) focusLine(all[to]);
  };
  return lines;
}

fill(commentForms, (kept("comments") ?? []).map(commentForm));
