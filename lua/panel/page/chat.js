
const SHORT_DIFF_ROWS = 24;
const NEAR_END_PIXELS = 60;
const LONGEST_CLICK_MS = 500;
// The feed's items by id, in order, and the node of each.
const items = new Map();
const nodes = new Map();
const undrawn = new Set();
// The element that holds the calls under a call, by that one's id.
const nests = new Map();
// The items whose change waits for the user to let go of a selection.
const outdated = new Set();
// What the user folded or unfolded, by the item's id.
const folds = kept("folds") ?? {};

const argumentList = (args) =>
  el(
    "dl",
    Object.entries(args).map(([name, value]) => {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      const shown = name === "path" ? pathLink(text) : highlight(revealed(text), name === "command" ? "sh" : "");
      return [el("dt", revealed(name)), el("dd", shown)];
    }),
  );

// The body is made only when it is seen.
function fold(spec, item, summary, makeBody, opensItself) {
  const node = el("details" + spec, el("summary", summary), { open: folds[item.id] ?? !!opensItself });
  const latest = () => items.get(item.id) ?? item;
  const draw = () => node.open && node.children.length === 1 && node.append(el("div.body", makeBody(latest())));
  node.ontoggle = draw;
  node.firstChild.onclick = (event) => {
    if (event.target.closest("a")) return;
    folds[item.id] = !node.open;
    kept("folds", folds);
  };
  draw();
  return node;
}

function subjectOf({ id, subject, args, url }) {
  const onclick = (event) => {
    event.preventDefault();
    openSide({ tab: "pages", page: id });
  };
  if (url) return el("a.path", subject, { href: "#", onclick });
  return subject === args.path ? pathLink(subject) : revealed(subject);
}

// That a call has started or read a job says nothing of how the job goes, so it gets no tick.
function markOf({ denied, status, job, exit_code }) {
  if (denied) return "denied";
  return status === "done" && job ? (exit_code ? "failed" : "job") : status;
}

function callBody(item) {
  const whole = () =>
    item.diff
      ? diffView(item.diff, item.args.path, SHORT_DIFF_ROWS)
      : [argumentList(item.args), item.text && el("pre", linked(item.text))];
  if (!item.rows) return whole();
  const raw = () => [argumentList(item.args), item.text && el("pre", item.text)];
  return [rowsView(item.rows), fold(".raw", { id: `${item.id} raw` }, "Arguments and output", raw)];
}

function callCard(item) {
  const status = item.denied ? "denied" : item.exit_code ? `exit ${item.exit_code}` : item.status;
  const summary = [
    icon(markOf(item)),
    item.agent && el("span.tag", item.agent),
    el("strong", item.name),
    el("span.subject", subjectOf(item)),
    item.note && el("span.faint.note", revealed(item.note)),
    counts(item) || el(["done", "running"].includes(status) ? "span.unseen" : "span.faint", status),
  ];
  const isTelling = item.diff || item.rows?.length || (item.status === "running" && item.text);
  return Object.assign(fold(".card", item, summary, callBody, isTelling), { hidden: !!item.hidden });
}

function thumbnails({ pictures }) {
  const thumbnail = (id) => {
    const toggle = button("", picture(id), () => (toggle.ariaExpanded = toggle.ariaExpanded !== "true"));
    return Object.assign(toggle, { title: "Enlarge or shrink", ariaExpanded: false });
  };
  return pictures && el("div.pictures", pictures.map(thumbnail));
}

function unsentBubble(item) {
  const withdraw = (label, edit) =>
    button(".quiet", label, () => post("/unsent", { id: item.id, edit }).then(() => draft.focus()));
  const controls = el("div.row", [el("span.faint", "Not sent"), withdraw("Discard", false), withdraw("Edit", true)]);
  return el("div.user.unsent", [thumbnails(item), item.text, controls]);
}

const DRAW = {
  user: (item) => el("div.user", [thumbnails(item), linked(item.text)]),
  unsent: unsentBubble,
  text: (item) => markdown(item.text),
  reasoning: (item) =>
    fold(".aside", item, item.status ? "Thinking…" : "Reasoning", ({ text }) => markdown(text), item.status),
  news: (item) => fold(".aside", item, `Told to the model: ${item.source}`, () => el("pre", item.text)),
  call: callCard,
  output: outputView,
  notice: (item) => el("p.notice" + ({ error: ".error", warning: ".warning" }[item.level] ?? ""), item.text),
};

const holdsSelection = (node) => !getSelection().isCollapsed && getSelection().containsNode(node, true);
document.addEventListener("selectionchange", () => {
  for (const id of outdated) if (!nodes.has(id) || !holdsSelection(nodes.get(id))) redraw(id);
});

// Changes a node in place where a new one would clear the selection. Returns whether that is all there is to do.
function update(node, item) {
  if (item.kind === "text") {
    updateMarkdown(node, item.text);
    return true;
  }
  const prose = item.kind === "reasoning" && node.querySelector(".body > *");
  if (prose) updateMarkdown(prose, item.text);
  if (item.kind === "reasoning" && item.status) return true;
  if (!node.matches("details") || !holdsSelection(node)) return false;
  const summary = DRAW[item.kind](item).firstChild;
  if (!holdsSelection(node.firstChild)) fill(node.firstChild, [...summary.childNodes]);
  outdated.add(item.id);
  return true;
}

function containerOf({ parent }) {
  if (!nests.has(parent) && nodes.has(parent)) {
    nests.set(parent, el("div.nest", [], { role: "group", ariaLabel: `Calls of ${items.get(parent)?.subject}` }));
    nodes.get(parent).after(nests.get(parent));
  }
  return nests.get(parent) ?? $("items");
}

function drawItem(id) {
  const [item, old] = [items.get(id), nodes.get(id)];
  outdated.delete(id);
  if (item && old && update(old, item)) return;
  const node = item && DRAW[item.kind]?.(item);
  const hadFocus = old?.contains(document.activeElement);
  nodes.delete(id);
  if (!node) return old?.remove();
  nodes.set(id, node);
  old ? old.replaceWith(node) : containerOf(item).append(node);
  if (hadFocus) node.querySelector("summary")?.focus({ preventScroll: true });
  if (item.status === "running") node.querySelector(".body > pre")?.scroll(0, 1e9);
}

let followsEnd = true;
let lastTop = 0;
$("scroller").onscroll = ({ target }) => {
  const isNearEnd = target.scrollHeight - target.scrollTop - target.clientHeight < NEAR_END_PIXELS;
  followsEnd = isNearEnd || (followsEnd && target.scrollTop >= lastTop);
  lastTop = target.scrollTop;
};
function keepEndInView() {
  if (followsEnd) $("scroller").scrollTop = $("scroller").scrollHeight;
}
new ResizeObserver(keepEndInView).observe($("scroller"));
$("items").addEventListener("load", keepEndInView, true);

// A node that is replaced between press and release would miss its click.
let heldUntil = 0;
$("items").onpointerdown = () => (heldUntil = performance.now() + LONGEST_CLICK_MS);
onpointerup = () => (heldUntil = 0);

function drawItems() {
  if (performance.now() < heldUntil) return requestAnimationFrame(drawItems);
  undrawn.forEach(drawItem);
  undrawn.clear();
  $("welcome").hidden = items.size > 0;
  keepEndInView();
}

// However fast an item changes, it is drawn once a frame.
function redraw(id) {
  if (!undrawn.size) requestAnimationFrame(drawItems);
  undrawn.add(id);
}

function setItem(id, item) {
  item ? items.set(id, item) : items.delete(id);
  redraw(id);
}

function setAllItems(list) {
  for (const collection of [items, nodes, nests, undrawn, outdated]) collection.clear();
  fill($("items"), []);
  for (const item of list) setItem(item.id, item);
  followsEnd = true;
  drawItems();
}
