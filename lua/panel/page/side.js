
// What the side panel shows: its `tab`, the `path` and `line` of a file, the id of a `page`, and the `scope`
// and the `unfolded` diffs of the changes.
const place = kept("place") ?? { tab: "changes", path: ".", unfolded: {} };
const REFRESH_DELAY_MS = 300;
const isNarrow = () => innerWidth < 900;
const blank = (text) => el("p.blank", text);
const bar = (children) => el("div.bar", children);
const byteCount = (size) => (size < 1024 ? plural(size, "byte") : `${Math.round(size / 1024).toLocaleString()} KiB`);

function sourceView({ text, path }) {
  const code = text.replace(/\n$/, "");
  const numbers = code.split("\n").map((_, index) => index + 1);
  const mark = place.line <= numbers.length && el("mark");
  if (mark) mark.style.setProperty("--line", place.line);
  return el("div.source", [mark, el("pre.numbers", numbers.join("\n")), el("pre", highlight(code, path))]);
}

async function filesView() {
  const back = fileLink("Back to the workspace", ".");
  const file = await request("/file", { path: place.path }).catch((error) => ({ problem: error.message }));
  if (file.problem) return [blank(file.problem), blank(back)];
  const names = file.path === "." ? [] : file.path.split("/");
  const within = (parts) => [".", ...parts].join("/");
  const crumbs = names.map((name, index) => [" / ", fileLink(name, within(names.slice(0, index + 1)))]);
  const entry = (name) => fileLink([icon(name.endsWith("/") ? "folder" : "file"), name], within([...names, name]));
  const views = {
    folder: () => el("div.entries", file.entries.toSorted((a, b) => b.endsWith("/") - a.endsWith("/")).map(entry)),
    text: () => (file.text ? sourceView(file) : !file.truncated && blank("This file is empty.")),
    image: () => el("img", [], { src: `data:${file.media_type};base64,${file.data}`, alt: file.path }),
    binary: () => blank("This is a binary file."),
  };
  const root = fileLink(state.workspace.split("/").pop() || "/", ".");
  return [
    bar([el("span.subject", [root, crumbs]), file.size >= 0 && el("span.faint", byteCount(file.size))]),
    views[file.kind](),
    file.truncated && blank("The rest is too long to show."),
  ];
}

// The frame has no scripts, no origin and no network.
function pagesView() {
  const pages = [...items.values()].filter((item) => item.url);
  const page = pages.find(({ id }) => id === place.page) ?? pages.at(-1);
  if (!page) return blank("Pages that the agent fetches appear here.");
  const options = pages.map(({ id, title, url }) => el("option", title || url, { value: id, selected: id === page.id }));
  const onchange = ({ target }) => openSide({ page: Number(target.value) });
  const article = markdown(page.text);
  for (const link of article.querySelectorAll("a")) link.removeAttribute("href");
  const style = document.querySelector("style");
  const sheet = style.cloneNode(true);
  sheet.setAttribute("nonce", style.nonce);
  const html = el("html.framed", [el("head", sheet), el("body", article)]);
  html.dataset.theme = document.documentElement.dataset.theme ?? "";
  return [
    bar([el("select.subject", options, { onchange, ariaLabel: "Page" }), webLink("Open the original", page.url)]),
    el("iframe", [], { sandbox: "", title: "The page, as the model read it", srcdoc: "<!doctype html>" + html.outerHTML }),
  ];
}

let latestDrawing = 0;
let refreshTimer;
async function drawSide(hasMoved) {
  clearTimeout(refreshTimer);
  if ($("side").hidden || !state.workspace) return;
  const drawing = ++latestDrawing;
  for (const tab of $("tabs").children) tab.ariaPressed = tab.value === place.tab;
  const make = async () => ({ changes: changesView, files: filesView, pages: pagesView })[place.tab]();
  const content = await make().catch((error) => blank(error.message));
  if (drawing !== latestDrawing) return;
  const view = $("view");
  const [top, left, hadFocus] = [view.scrollTop, view.scrollLeft, view.contains(document.activeElement)];
  arrange(view, content instanceof Function ? content() : content).scroll(hasMoved ? 0 : left, hasMoved ? 0 : top);
  if (hasMoved) view.querySelector("mark")?.scrollIntoView({ block: "center", inline: "start" });
  if (hadFocus && !view.contains(document.activeElement)) view.focus();
}

// After a call that may have changed what is shown. Calls that end close together cost one drawing.
function refreshSide(call) {
  if (place.tab === "pages" ? !call.url : !call.diff && call.name !== "bash") return;
  clearTimeout(refreshTimer);
  refreshTimer = setTimeout(drawSide, REFRESH_DELAY_MS);
}

// On a narrow screen a pane lies over the conversation, and Tab must not go where nothing can be seen.
const main = document.querySelector("main");
const markCovered = () => (main.inert = isNarrow() && !($("nav").hidden && $("side").hidden));
const uncover = () => ["nav", "side"].forEach((pane) => showPane(pane, false));
addEventListener("resize", markCovered);

function showPane(name, isShown) {
  const hadFocus = $(name).contains(document.activeElement);
  $(name).hidden = !isShown;
  markCovered();
  if (!isShown && hadFocus) $("toggle-" + name).focus();
  $("toggle-" + name).ariaExpanded = isShown;
  kept(name, isShown);
}

function openSide(changes) {
  kept("place", Object.assign(place, changes));
  showPane("side", true);
  if (!$("side").contains(document.activeElement)) $("view").focus();
  drawSide(true);
}

for (const tab of $("tabs").children) tab.onclick = () => openSide({ tab: tab.value });
$("refresh").onclick = () => drawSide();
// The user may be back from an editor.
addEventListener("focus", () => place.tab === "changes" && drawSide());
$("toggle-side").onclick = () => ($("side").hidden ? openSide({}) : showPane("side", false));
$("close-side").onclick = () => showPane("side", false);
