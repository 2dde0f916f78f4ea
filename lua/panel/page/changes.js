
// The Changes view. Its rows outlast a refresh, and so do their folds, the focus and a selection in them.
const SCOPES = {
  run: { label: "Last run", empty: "No change of the last run is left.", back: "as it was before the last run" },
  session: { label: "Session", empty: "No change of this session is left.", back: "as it was before this session" },
  commit: { label: "Since commit", empty: "Nothing has changed since the last commit.", back: "as it was last committed" },
};
const changesRoot = el("div.changes");
const scopeButtons = Object.entries(SCOPES).map(([scope, { label }]) =>
  Object.assign(button(".quiet", label, () => openSide({ scope })), { value: scope }),
);
const scopeBar = el("div.bar.scopes", scopeButtons, { role: "group", ariaLabel: "Which changes" });
let changeRows = new Map();

function changeRow(file, scope) {
  const summary = el("summary", [
    el("abbr." + file.status, file.status[0].toUpperCase(), { title: file.status }),
    el("span.subject", revealed(file.from ? `${file.from} → ${file.path}` : file.path)),
    counts(file) || el("span.faint", file.binary && "binary"),
    file.status !== "deleted" && fileLink("Open", `${state.workspace}/${file.path}`),
  ]);
  const takeBack = button("", "Take back", () => confirmTakeBack(file, scope));
  takeBack.ariaLabel = `Take back ${file.path}`;
  const [hint, body] = [el("span.faint"), el("div")];
  const row = el("details.change", [summary, el("div.row", [hint, takeBack]), body], { open: isUnfolded(file) });
  row.dataset.path = file.path;
  let loading;
  const load = async () => {
    const { diff, note } = await request("/diff", { path: file.path, scope }).catch((error) => {
      loading = undefined;
      return { note: error.message };
    });
    fill(hint, !note && "Pick a line to comment on it.");
    fill(body, note ? blank(note) : commentable(diffView(diff, file.path), file));
  };
  row.load = () => row.open && (loading ??= load());
  row.ontoggle = () => {
    place.unfolded = { ...place.unfolded, [file.path]: row.open || undefined };
    kept("place", place);
    row.load();
  };
  return row;
}

const isUnfolded = ({ path }) => place.unfolded[path] === true;

// Resolves to a function that puts the answer on the page, since a later drawing may overtake this one.
async function changesView() {
  const scope = place.scope ?? "commit";
  for (const choice of scopeButtons) choice.ariaPressed = choice.value === scope;
  const listing = await request("/changes", { scope }).catch((error) => ({ problem: error.message }));
  if (listing.problem) return () => arrange(changesRoot, [scopeBar, blank(listing.problem)]);
  const { branch, prompt, files, withheld, omitted, notes = [] } = listing;
  const rows = new Map();
  for (const file of files) {
    const key = JSON.stringify([scope, file]);
    rows.set(key, changeRows.get(key) ?? changeRow(file, scope));
  }
  await Promise.all([...rows.values()].map((row) => row.load()));
  const total = (key) => files.reduce((sum, file) => sum + (file[key] ?? 0), 0);
  const heading = el("div.row.totals", [
    scope === "commit" && el("span.tag", branch ?? "detached"),
    el("span.subject", [plural(files.length, "changed file"), prompt && ` · ${prompt}`]),
    counts({ added: total("added"), removed: total("removed") }),
  ]);
  return () => {
    // The user may have folded or unfolded a change, or moved into it, while its new row was being made.
    const focused = document.activeElement.closest(".change");
    const wasOpen = new Map([...changeRows.values()].map((row) => [row.dataset.path, row.open]));
    for (const row of rows.values()) row.open = wasOpen.get(row.dataset.path) ?? row.open;
    changeRows = rows;
    arrange(changesRoot, [
      scopeBar,
      heading,
      [...rows.values()],
      !files.length && !withheld && !notes.length && blank(SCOPES[scope].empty),
      withheld > 0 && blank(`Not shown, by the rules or for being outside the workspace: ${plural(withheld, "file")}.`),
      omitted > 0 && blank(`Too many to list: ${omitted} more.`),
      notes.map(blank),
    ]);
    if (focused && !focused.isConnected) rowOf(focused.dataset.path)?.firstChild.focus({ preventScroll: true });
    markCommentedLines();
    return changesRoot;
  };
}

const rowOf = (path) => [...changeRows.values()].find((row) => row.dataset.path === path);

// What came of the last action. It is below the view, where no drawing touches it.
const outcome = el("div.outcome", [], { role: "status" });
$("side").append(outcome);

function tellOutcome(text, isFailure) {
  const dismiss = button(".quiet", icon("close"), () => ($("view").focus(), tellOutcome()));
  dismiss.ariaLabel = "Dismiss";
  fill(outcome, text && [el(isFailure ? "p.error" : "p", text), dismiss]);
}

// Esc here must not reach the page, where it would close the side panel or stop the run.
function keepsEscape(node, onEscape) {
  node.tabIndex = -1;
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    if (!event.isComposing) onEscape?.();
  });
  return node;
}

function confirmTakeBack({ path, from, status, version, shared }, scope) {
  const isNew = status === "added" || status === "untracked";
  const effect = isNew ? "It will be removed." : `It will be ${from ? `${from} again, ` : ""}${SCOPES[scope].back}.`;
  const takeBack = async () => {
    dialog.close();
    await answerTo("/revert", { path, scope, version }).then(
      ({ text }) => tellOutcome(text),
      (error) => tellOutcome(error.message, true),
    );
    drawSide();
  };
  const parts = [
    el("h2", revealed(`Take back ${path}?`)),
    el("p", revealed(effect)),
    shared && el("p.warning", "Some of this change may be yours or someone else's. That goes too."),
    status !== "deleted" && el("p.faint", "What it holds now is kept, and you will be told where."),
    el("div.row", [button("", "Cancel", () => dialog.close()), button(".primary", "Take it back", takeBack)]),
  ];
  const dialog = keepsEscape(el("dialog.confirm", parts, { ariaLabel: `Take back ${path}?` }));
  dialog.onclose = () => {
    dialog.remove();
    if (document.activeElement === document.body) $("view").focus();
  };
  $("side").appendChild(dialog).showModal();
}
