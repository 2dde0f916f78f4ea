
// What a command printed: a listing, or a diff of some files.

const MAX_UNFOLDED_LINES = 150;
const FOLDED_LINES = { first: 20, last: 8 };
const LINES_PER_UNFOLDING = 1000;
const MAX_UNFOLDED_DIFF_LINES = 60;
const DIFF_PARTS_AT_ONCE = 50;
const FILE_DIFF_ROWS = 500;
const GIT_HEADER = /^(diff --git |index |(new|deleted) file mode 100644)/;
// A very long line counts as several.
const OUTPUT_LINE = /\n|[^\n]{1,400}(?:\n|$)|[^\n]{200,400} |[^\n]{400}/gu;
// What a phone can show, in characters.
const NARROW_COLUMNS = 40;

// The last column wraps within itself. On a phone, one that begins far to the right goes below the others.
function listingLine(line) {
  const [, lead, last] = /^(.{0,60}  )(\S.{0,200}\n?)$/.exec(line) ?? [];
  if (!lead) return el("span.line", linked(line));
  const isCramped = lead.length > NARROW_COLUMNS / 2 && line.length > NARROW_COLUMNS && last.includes(" ");
  const column = el("span.column", linked(last));
  column.style.setProperty("--start", lead.length + "ch");
  const before = el(lead.trim() ? "span" : "span.indent", linked(lead));
  return el(isCramped ? "span.line.cramped" : "span.line", [before, column]);
}

function listingView(text, isVerbatim) {
  const lines = text.trimEnd().match(OUTPUT_LINE) ?? [];
  const draw = isVerbatim ? (line) => el("span.line", linked(line)) : listingLine;
  if (lines.length <= MAX_UNFOLDED_LINES) return el("pre.output", lines.map(draw));
  const first = inPortions(lines.slice(0, -FOLDED_LINES.last), draw, "line", FOLDED_LINES.first, LINES_PER_UNFOLDING);
  return el("pre.output", [first, lines.slice(-FOLDED_LINES.last).map(draw)]);
}

// Each part is a file, with its `path` and the `lines` of its hunks, or else the `lines` of other text.
function diffParts(text) {
  const lines = text.replace(/\n$/, "").split("\n");
  const parts = [];
  const pathIn = (header) => header.slice(4).replace(/\t.*/, "").replace(/^"(.*)"$/, "$1").replace(/^[ab]\//, "");
  // What is left of the hunk. Only by that can a removed "-- a" be told from the header of the next file.
  let [oldLeft, newLeft] = [0, 0];
  for (let at = 0; at < lines.length; at++) {
    const [line, part] = [lines[at], parts.at(-1)];
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (hunk) {
      [oldLeft, newLeft] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
      part?.path ? part.lines.push(line) : parts.push({ path: "Changes", lines: [line] });
    } else if (oldLeft + newLeft > 0 && /^[-+ ]|^$/.test(line)) {
      if (line[0] !== "+") oldLeft--;
      if (line[0] !== "-") newLeft--;
      part.lines.push(line || " ");
    } else if (line.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ")) {
      const [from, to] = [pathIn(line), pathIn(lines[++at])];
      // The card says all that git's own header would.
      while (part && !part.path && GIT_HEADER.test(part.lines.at(-1))) part.lines.pop();
      const status = from === "/dev/null" ? "added" : to === "/dev/null" && "deleted";
      parts.push({ path: status === "deleted" ? from : to, status, lines: [] });
    } else if (part?.path && /^(\\ |Binary file: |It is too large|Its backup is)/.test(line)) {
      part.lines.push(line);
    } else {
      oldLeft = newLeft = 0;
      part && !part.path ? part.lines.push(line) : parts.push({ lines: [line] });
    }
  }
  return parts.filter(({ path, lines }) => path || lines.some((line) => line.trim()));
}

function fileDiffView({ path, status, lines }, open) {
  const count = (sign) => lines.filter((line) => line[0] === sign).length;
  const summary = el("summary", [
    el("span.subject", revealed(path), { title: path }),
    status && el("span.tag", status),
    lines[0]?.startsWith("@@") && counts({ added: count("+"), removed: count("-") }),
  ]);
  const card = el("details.card.file-diff", summary, { open });
  const body = () => (lines.length ? diffView(lines.join("\n"), path, FILE_DIFF_ROWS) : blank("No line has changed."));
  card.ontoggle = () => card.open && card.children.length === 1 && card.append(el("div.body", body()));
  card.ontoggle();
  return card;
}

function diffsView(text) {
  const parts = diffParts(text);
  const isShort = parts.flatMap(({ lines }) => lines).length <= MAX_UNFOLDED_DIFF_LINES;
  const draw = (part) => (part.path ? fileDiffView(part, isShort) : listingView(part.lines.join("\n"), true));
  // The last part is always shown, since it may say that the diff was cut.
  return el("div.diffs", [inPortions(parts.slice(0, -1), draw, "file", DIFF_PARTS_AT_ONCE), parts.slice(-1).map(draw)]);
}

function outputView({ text, format }) {
  const isDiff = format === "diff" || /^@@ -\d[\d,]* \+\d[\d,]* @@|^--- .*\n\+\+\+ /m.test(text);
  return isDiff ? diffsView(text) : listingView(text, format === "verbatim");
}
