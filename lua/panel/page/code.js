
const MAX_HIGHLIGHTED = 300_000;
const MAX_DIFF_ROWS = 5000;
const KEYWORDS = `and as async await break case catch class const continue def defer do done elif else elseif end enum
  except export extends false False fi finally fn for from func function if impl import in interface is lambda let local
  loop match mod mut new nil None not null or package private pub public raise return self static struct switch then this
  throw trait true True try type use var void where while with yield`.split(/\s+/);
const QUOTED = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/.source;
const SLASHES = /\/\/.*|\/\*[^]*?(?:\*\/|$)/.source;
// Each is the names of some languages, their comments, and their strings.
const SYNTAXES = [
  ["rs rust", SLASHES, /"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'/.source],
  ["js mjs cjs jsx ts tsx javascript typescript go", SLASHES, QUOTED + "|`[^`]*`"],
  ["c h cc cpp hpp cs java kt swift zig php dart scala css scss json jsonc", SLASHES, QUOTED],
  ["py python toml", "#.*", '"""[^]*?(?:"""|$)|' + QUOTED],
  ["sh bash zsh shell rb ruby pl yml yaml ini nix makefile dockerfile", "(?<!\\S)#.*", QUOTED],
  ["lua sql hs", "--.*", QUOTED],
  ["html xml svg vue", "<!--[^]*?(?:-->|$)", '"[^"\\n]*"'],
].map(([names, comment, string]) => ({
  names: names.split(" "),
  pattern: RegExp(`(${comment})|(?<!\\\\)(${string})|\\b(?:(\\d[\\w.]*)|(${KEYWORDS.join("|")})\\b|(\\w+(?=!?\\()))`, "g"),
}));
const TOKEN_CLASSES = ["", "comment", "string", "number", "keyword", "callee"];
const DIFF_SIGNS = { "+": "added", "-": "removed", " ": "same" };

const diffLine = (line) => el("span.diff-line." + (/^(@@|--- |\+\+\+ )/.test(line) ? "hunk" : DIFF_SIGNS[line[0]]), line);

// `name` is a language or a path.
function highlight(text, name = "") {
  const language = name.toLowerCase().split(/[./]/).pop();
  if (text.length > MAX_HIGHLIGHTED) return text;
  if (["diff", "patch"].includes(language)) return split(text, /^(?:[-+]|@@).*/gm, ([line]) => diffLine(line));
  const syntax = SYNTAXES.find(({ names }) => names.includes(language));
  if (!syntax) return text;
  return split(text, syntax.pattern, (match) => el("span." + TOKEN_CLASSES[match.lastIndexOf(match[0])], match[0]));
}

// Characters that could hide or reorder what is around them are spelled out.
const revealed = (text) =>
  text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0).toString(16)}}`);

// Draws the `first` entries, and a button that puts `step` more in its place.
function inPortions(entries, draw, noun, first, step = first) {
  const [drawn, rest] = [entries.slice(0, first).map(draw), entries.slice(first)];
  if (!rest.length) return drawn;
  const label = rest.length > step ? `${step} more of ${plural(rest.length, noun)}` : plural(rest.length, "more " + noun);
  const more = button(".quiet.show-more", "Show " + label, () => {
    const portion = inPortions(rest, draw, noun, step);
    more.replaceWith(...portion);
    // The keyboard goes on from where the button was.
    Object.assign(portion[0], { tabIndex: -1 }).focus({ preventScroll: true });
  });
  return [...drawn, more];
}

// The row of a line has its numbers in `dataset.old` and `dataset.new`, and its text in its last span.
function diffView(diff, path, limit = MAX_DIFF_ROWS) {
  const lines = revealed(diff).replace(/\r?\n$/, "").split(/\r?\n/);
  let before, after;
  const draw = (line) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = DIFF_SIGNS[line[0]];
    if (!kind || before === undefined) return el("div.hunk", line);
    const numbers = { ...(kind !== "added" && { old: before++ }), ...(kind !== "removed" && { new: after++ }) };
    const gutter = [numbers.old, numbers.new].map((number) => el("i", String(number ?? "")));
    const row = el("div." + kind, [gutter, el("b", line[0]), el("span", highlight(line.slice(1), path))]);
    Object.assign(row.dataset, numbers);
    return row;
  };
  return el("div.diff", inPortions(lines, draw, "line", limit, MAX_DIFF_ROWS));
}

const counts = ({ added, removed }) =>
  added !== undefined && el("span.counts", [el("ins", `+${added}`), el("del", `−${removed ?? 0}`)]);
