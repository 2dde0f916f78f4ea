
const SHORT_DIFF_ROWS = 24;
const NEAR_END_PIXELS = 60;
const LONGEST_CLICK_MS = 500;
// The feed's items by id, in order, and the node of each.
const items = new Map();
const nodes = new Map();
const undrawn = new Set();
// What the user folded or unfolded, by the item's id.
const folds = kept("folds") ?? {};

const argumentList = (args) =>
  el(
    "dl",
    Object.entries(args).map(([name, value]) => {
      const text = revealed(typeof value === "string" ? value : JSON.stringify(value));
      const shown = name === "path" ? fileLink(text, value) : highlight(text, name === "command" ? "sh" : "");
      return [el("dt", revealed(name)), el("dd", shown)];
    }),
  );

// The body is made only when it is seen.
function fold(spec, item, summary, makeBody, opensItself) {
  const node = el("details" + spec, el("summary", summary), { open: folds[item.id] ?? !!opensItself });
  const draw = () => node.open && node.children.length === 1 && node.append(el("div.body", makeBody()));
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
  return subject === args.path ? fileLink(subject, subject) : revealed(subject);
}

function callCard(item) {
  const note = item.exit_code ? `exit ${item.exit_code}` : item.status;
  const summary = [
    icon(item.status),
    item.agent && el("span.tag", item.agent),
    el("strong", item.name),
    el("span.subject", subjectOf(item)),
    counts(item) || el(["done", "running"].includes(item.status) ? "span.unseen" : "span.faint", note),
  ];
  const body = () =>
    item.diff
      ? diffView(item.diff, item.args.path, SHORT_DIFF_ROWS)
      : [argumentList(item.args), item.text && el("pre", linked(item.text))];
  const isTelling = item.diff || (item.status === "running" && item.text);
  return fold(item.agent ? ".card.nested" : ".card", item, summary, body, isTelling);
}

const DRAW = {
  user: (item) => el("div.user", linked(item.text)),
  unsent: (item) =>
    el("div.user.unsent", [
      item.text,
      el("div.row", [el("span.faint", "Not sent"), button(".quiet", "Edit", () => addToDraft(item.text))]),
    ]),
  text: (item) => markdown(item.text),
  reasoning: (item) =>
    fold(".aside", item, item.status ? "Thinking…" : "Reasoning", () => markdown(item.text), item.status),
  news: (item) => fold(".aside", item, `Told to the model: ${item.source}`, () => el("pre", item.text)),
  // The checklist above the draft says all that there is to say.
  call: (item) => (item.name !== "todo_write" || item.status === "failed") && callCard(item),
  output: outputView,
  notice: (item) => el("p.notice" + ({ error: ".error", warning: ".warning" }[item.level] ?? ""), item.text),
};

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

// A node that is replaced between press and release would miss its click.
let heldUntil = 0;
$("items").onpointerdown = () => (heldUntil = performance.now() + LONGEST_CLICK_MS);
onpointerup = () => (heldUntil = 0);

function drawItems() {
  if (performance.now() < heldUntil) return requestAnimationFrame(drawItems);
  for (const id of undrawn) {
    const [item, old] = [items.get(id), nodes.get(id)];
    const node = item && DRAW[item.kind]?.(item);
    const hadFocus = old?.contains(document.activeElement);
    nodes.delete(id);
    if (!node) {
      old?.remove();
      continue;
    }
    nodes.set(id, node);
    old ? old.replaceWith(node) : $("items").append(node);
    if (hadFocus) node.querySelector("summary")?.focus({ preventScroll: true });
    if (item.status === "running") node.querySelector(".body > pre")?.scroll(0, 1e9);
  }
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
  for (const collection of [items, nodes, undrawn]) collection.clear();
  fill($("items"), []);
  for (const item of list) setItem(item.id, item);
  followsEnd = true;
  drawItems();
}
