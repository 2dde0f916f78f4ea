
const OTHER_MODEL = "Another model…";
let models = [];

onkeydown = (event) => {
  if (event.key !== "Escape" || event.isComposing || event.target.matches("#questions input")) return;
  if (main.inert) uncover();
  else if (document.activeElement.closest("nav, aside")) draft.focus();
  else if (state.busy || state.asides) post("/stop");
};
$("stop").onclick = () => post("/stop").then(() => draft.focus());

function drawMenus() {
  const offer = (select, names, current) =>
    fill(select, [...new Set([current, ...names])].map((name) => el("option", name, { selected: name === current })));
  offer($("mode"), state.modes ?? [], state.mode).dataset.mode = state.mode;
  offer($("model"), [...models, OTHER_MODEL], state.model || "No model: type /login");
}
for (const name of ["mode", "model"]) {
  $(name).onchange = ({ target: { value } }) => {
    drawMenus();
    if (value === OTHER_MODEL && !draft.value) return setDraft("/model ");
    const chosen = value === OTHER_MODEL ? prompt("Which model?") : value;
    if (chosen) submit(`/${name} ${chosen}`);
  };
}

function age(seconds) {
  const minutes = (Date.now() / 1000 - seconds) / 60;
  if (minutes >= 24 * 60) return new Date(seconds * 1000).toLocaleDateString([], { month: "short", day: "numeric" });
  return minutes < 1 ? "now" : minutes < 60 ? `${Math.floor(minutes)} min` : `${Math.floor(minutes / 60)} h`;
}

function switchSession(command) {
  if (state.busy) return complain("Stop the run first, or wait for it to end.");
  if (isNarrow()) showPane("nav", false);
  if (command) submit(command);
  draft.focus();
}

async function drawSessions() {
  const { sessions, total } = await request("/sessions");
  const rows = sessions.map(({ id, title, modified }) => {
    const label = [el("span.subject", title || id), el("span.faint", age(modified))];
    const row = button(".quiet", label, () => switchSession(id !== state.session && `/resume ${id}`));
    return Object.assign(row, { title, ariaCurrent: id === state.session });
  });
  fill($("sessions"), [rows, total > rows.length && blank(`${total - rows.length} older ones: see /sessions`)]);
  fill($("title"), sessions.find(({ id }) => id === state.session)?.title || "New session");
}
$("new").onclick = () => switchSession("/new");

function drawActivity() {
  const activity = state.questions.length ? "Waiting for you" : state.busy || state.asides ? "Working" : "";
  document.title = (activity && activity + " · ") + "moonlet";
  document.body.dataset.activity = activity;
  fill($("announcer"), activity || "Ready");
  fill($("send"), state.busy ? "Steer" : "Send");
  $("stop").hidden = !state.busy && !state.asides;
  draft.placeholder = state.busy ? "Add a message for the next step" : "Describe a task, or type / for commands";
}

function drawUsage() {
  const { context, usage } = state;
  const cost = usage.cost_usd ? ` · $${usage.cost_usd.toFixed(usage.cost_usd < 0.1 ? 3 : 2)}` : "";
  fill($("usage"), `${Math.round((100 * context.tokens) / context.window)}% context${cost}`);
}

// What to draw when a field of the state changes. A lost connection is reported once, by the event stream.
const quietly = (promise) => promise.catch(() => {});
const DRAW_STATE = {
  busy() {
    drawActivity();
    quietly(drawSessions());
    if (!state.busy) drawSide();
  },
  questions() {
    drawActivity();
    drawQuestions();
  },
  session: () => quietly(drawSessions()),
  workspace: () => (fill($("workspace"), state.workspace.split("/").pop()).title = state.workspace),
  waiting() {
    const row = (text) => el("p.row", [el("span.tag", "Next"), el("span.subject", text || "A picture")]);
    fill($("waiting"), state.waiting.map(row));
  },
  omitted: () => ($("omitted").hidden = !state.omitted),
  context: drawUsage,
  asides: drawActivity,
  draft: takeDraft,
  blocks: drawBlocks,
  status: () => (fill($("status"), state.status.join(" · ")).title = state.status.join("\n")),
  mode: drawMenus,
  model: drawMenus,
};

function applyState(changes) {
  const changed = Object.keys(changes).filter((key) => JSON.stringify(state[key]) !== JSON.stringify(changes[key]));
  Object.assign(state, changes);
  for (const key of changed) DRAW_STATE[key]?.();
}

const EVENTS = {
  snapshot(event) {
    complain("");
    setAllItems(event.items);
    applyState(event.state);
    // Keys may have been typed while there was no connection.
    saveDraft();
    drawSide();
  },
  state: (event) => applyState(event.state),
  item({ item }) {
    setItem(item.id, item);
    // The call may have made its file.
    if (item.diff && item.args.path) checkedMentions.delete(mentionOfPath(item.args.path));
    if (item.name && item.status !== "running") refreshSide(item);
  },
  append({ id, text }) {
    if (items.has(id)) items.get(id).text += text;
    redraw(id);
  },
  remove: ({ id }) => setItem(id),
};

for (const node of document.querySelectorAll("[data-icon]")) node.prepend(icon(node.dataset.icon));
$("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  kept("theme", (dataset.theme = isDark ? "light" : "dark"));
  drawSide();
};
$("toggle-nav").onclick = () => {
  showPane("nav", $("nav").hidden);
  $("new").focus();
};
document.body.onpointerdown = ({ target }) => void (main.inert && target === document.body && uncover());
$("close-nav").onclick = () => showPane("nav", false);
document.documentElement.dataset.theme = kept("theme") ?? "";
showPane("nav", kept("nav") ?? !isNarrow());
showPane("side", kept("side") ?? innerWidth >= 1280);
setDraft(beforeReload.text);

const events = new EventSource(address("/events"));
events.onmessage = ({ data }) => {
  const event = JSON.parse(data);
  EVENTS[event.type]?.(event);
};
events.onerror = () =>
  complain(
    events.readyState === EventSource.CLOSED
      ? "moonlet refused this page. Reload it, or open the address that moonlet printed last."
      : "The connection to moonlet is lost. If it has ended, moonlet -c /web goes on with this session.",
  );
events.onopen = async () => {
  ({ models } = (await quietly(request("/models"))) ?? { models });
  drawMenus();
};
