
// Links in plain text. An address is one at once. A path becomes one when moonlet has said that there is such a file.

const MAX_MENTIONS_IN_TEXT = 500;
const MAX_MENTIONS_IN_PAGE = 4000;
const MENTIONS_PER_REQUEST = 200;
const MAX_MENTION_CHARACTERS = 250;
const LINK_DELAY_MS = 100;

// Brackets count only in pairs, and the punctuation at the end belongs to the sentence.
const ADDRESS_CHARACTER = /[^\s<>"'`()[\]\u2010-\u2027\u3000-\u303f\uff00-\uffef]/u.source;
const WEB_ADDRESS = `https?://(?:${ADDRESS_CHARACTER}|[([]${ADDRESS_CHARACTER}*[)\\]]){1,2000}(?<![.,;:!?*_~|\\\\])`;
// Only the end of a path can be told by its looks: a name may have spaces, and Chinese puts none before it.
const PATH_END = [
  /\.(?=\d{0,3}[a-zA-Z])[\w-]{0,40}\w(?![\w/]|\.\w|\((?!\d))/u, // app.py
  /(?<=[^\s/])\/(?:[\w-]{1,80}|[\p{L}\p{N}]{0,80}(?![\p{L}\p{N}]))(?![\w/-]|\.\w)/u, // bin/run, docs/
  /\p{L}(?=:\d|#L\d)/u, // configure:2
  /\b(?:[A-Z][A-Za-z]{1,12}file|README|LICEN[CS]E|CHANGELOG|CODEOWNERS)(?![\w/-]|\.\w)/u,
].map(({ source }) => source);
const LINE_OF_PATH = /(?::L?|#L)(\d{1,9})(?:[:C]\d+)?(?:[-–]L?\d+(?:C\d+)?)?|(?=", line (\d{1,9})|\((\d{1,9})[,)])/.source;
const LINKABLE = RegExp(`(${WEB_ADDRESS})|(${PATH_END.join("|")})(?:${LINE_OF_PATH}|)`, "gu");
const LINK_TARGET = RegExp(`^(?:file://)?([^:#?]+)(?:${LINE_OF_PATH}|[#?].*)?$`);

// A mention is a few words that may end in a path. These are moonlet's answers, for those that do.
const mentionedFiles = new Map();
let checkedMentions = new Set();

function mentionEndingAt(text, end) {
  const clause = text.slice(Math.max(end - MAX_MENTION_CHARACTERS, 0), end).split(/[\n\t"`，。；、]|[,;] | {2}/).pop();
  return clause.split(" ").slice(-8).join(" ").toWellFormed();
}

function chooseFile({ written, paths, truncated }, line) {
  const dialog = el("dialog.which-file", [], { ariaLabel: "Which file?", onclose: () => dialog.remove() });
  fill(dialog, [
    el("p", ["Several files are called ", el("code", written), "."]),
    paths.map((path) => fileLink(path, path, line)),
    truncated && el("p.faint", "There are more."),
    el("button", "Close"),
  ]);
  // It closes before a link acts, since nothing else can take the focus until then.
  dialog.addEventListener("click", () => dialog.close(), { capture: true });
  // Esc must not stop the run as well.
  dialog.onkeydown = (event) => event.stopPropagation();
  document.body.append(dialog);
  dialog.showModal();
}

function mentionLink(label, found, line) {
  const link = Object.assign(fileLink(label, found.paths[0], line), { title: found.paths.join("\n") });
  if (found.paths.length === 1 && !found.truncated) return link;
  link.ariaHasPopup = "dialog";
  link.onclick = (event) => {
    event.preventDefault();
    chooseFile(found, line);
  };
  return link;
}

// A node that is drawn again whenever the answer for one of its mentions changes.
function mentioning(mentions, draw) {
  if (mentions.some((mention) => !checkedMentions.has(mention))) checkLinksSoon();
  return el("span.mentioning", draw(), { mentions, draw });
}

// From the end, so that a long path wins over a shorter one inside it.
function withLinks(text, places) {
  const parts = [];
  let rest = text.length;
  for (const { address, mention, pathEnd, end, line } of places.toReversed()) {
    const found = mentionedFiles.get(mention);
    if (end > rest || !(address || found)) continue;
    const start = address ? end - address.length : pathEnd - found.written.length;
    const label = text.slice(start, end);
    parts.push(text.slice(end, rest), address ? webLink(label, address) : mentionLink(label, found, line));
    rest = start;
  }
  return [text.slice(0, rest), parts.reverse()];
}

function linked(text) {
  const places = [];
  for (const match of text.matchAll(LINKABLE)) {
    const [whole, address, ending = "", ...lines] = match;
    const [pathEnd, end] = [match.index + ending.length, match.index + whole.length];
    places.push({ address, mention: ending && mentionEndingAt(text, pathEnd), pathEnd, end, line: lines.find(Boolean) });
    if (places.length === MAX_MENTIONS_IN_TEXT) break;
  }
  const mentions = places.map(({ mention }) => mention).filter(Boolean);
  return places.length ? mentioning(mentions, () => withLinks(text, places)) : text;
}

function withoutPercents(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

// For Markdown's `[label](target)`. What is neither a web address nor a file is only its label.
function linkedTo(target, drawLabel) {
  const [, written, ...lines] = LINK_TARGET.exec(target) ?? [];
  if (!written || written.length > MAX_MENTION_CHARACTERS) return el("span", webLink(drawLabel(), target));
  const path = withoutPercents(written).toWellFormed();
  return mentioning([path], () => {
    const found = mentionedFiles.get(path);
    return found?.written === path ? mentionLink(drawLabel(), found, lines.find(Boolean)) : drawLabel();
  });
}

// A call's path is whole, and with "./" before it no file is found by the end of its name.
const mentionOfPath = (path) => path.replace(/^(?!\/)/, "./").slice(0, MAX_MENTION_CHARACTERS).toWellFormed();

function pathLink(path) {
  const [mention, label] = [mentionOfPath(path), revealed(path)];
  return mentioning([mention], () => (mentionedFiles.get(mention)?.written === mention ? fileLink(label, path) : label));
}

const mentioningNodes = () => [...document.querySelectorAll(".mentioning")];

async function askAbout(mentions, fresh) {
  const { links } = await answerTo("/links", { mentions, fresh });
  const changed = new Set();
  mentions.forEach((mention, index) => {
    const found = links[index].written ? links[index] : undefined;
    if (JSON.stringify(found) !== JSON.stringify(mentionedFiles.get(mention))) changed.add(mention);
    found ? mentionedFiles.set(mention, found) : mentionedFiles.delete(mention);
    checkedMentions.add(mention);
  });
  for (const node of changed.size ? mentioningNodes() : []) {
    if (node.mentions.some((mention) => changed.has(mention))) redrawChildren(node, node.draw());
  }
}

// The latest mentions come first, and those that have left the page are forgotten.
async function checkLinks(mayHaveChanged) {
  const all = new Set(mentioningNodes().flatMap(({ mentions }) => mentions).reverse());
  const latest = [...all].slice(0, MAX_MENTIONS_IN_PAGE);
  for (const mention of mentionedFiles.keys()) if (!all.has(mention)) mentionedFiles.delete(mention);
  checkedMentions = new Set(mayHaveChanged ? [] : latest.filter((mention) => checkedMentions.has(mention)));
  const unchecked = latest.filter((mention) => !checkedMentions.has(mention));
  for (let start = 0; start < unchecked.length; start += MENTIONS_PER_REQUEST) {
    await askAbout(unchecked.slice(start, start + MENTIONS_PER_REQUEST), mayHaveChanged && start === 0);
  }
}

// One check runs at a time, and one more may wait. If it fails, the paths stay text until the next.
let linkChecks = Promise.resolve();
let waitingLinkCheck;
function checkLinksSoon(mayHaveChanged = false) {
  if (!waitingLinkCheck) {
    const check = (waitingLinkCheck = { mayHaveChanged });
    const run = async () => {
      await new Promise((resolve) => setTimeout(resolve, LINK_DELAY_MS));
      waitingLinkCheck = null;
      await checkLinks(check.mayHaveChanged);
    };
    linkChecks = linkChecks.then(run).catch(() => {});
  }
  waitingLinkCheck.mayHaveChanged ||= mayHaveChanged;
}

// Files come and go during a run, and while the user is in another window.
const checkLinksAtRest = () => document.body.dataset.activity !== "Working" && checkLinksSoon(true);
new MutationObserver(checkLinksAtRest).observe(document.body, { attributeFilter: ["data-activity"] });
addEventListener("focus", () => checkLinksSoon(true));
