
// Each repetition is bounded, so that no text can make a search take long.
const INLINE =
  /\\([^\w\s])|(?<!`)(`{1,3})(?!`)(.{1,2000}?)(?<!`)\2(?!`)|!?\[([^[\]\n]{0,500})\]\(([^\s)]{1,2000})\)|\*\*(?=\S)(.{1,1000}?)\*\*|~~(.{1,1000}?)~~|(?<![\w*/])([*_])(?=[^\s*_])(.{0,500}?\S)\8(?![\w*])/g;
const FENCE = /^( *)(`{3,}|~{3,}) *(?:([a-z][\w+#]{0,20})[^`]*)?$/i;
const HEADING = /^(#{1,6}) +(.*)/;
const BULLET = /^( *)([-*+]|\d{1,9}[.)]) +/;
const RULE = /^ {0,3}([-*_])( *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;
// A break after a short line is meant; one after a long line is only wrapping.
const WRAPPED = /\n(?<=.{72}\n)/g;
const MAX_NESTING = 8;

// Pictures become links, so that nothing is loaded from outside.
function inline(text, plain = linked) {
  const parts = split(text, INLINE, ([, escaped, , code, label, target, bold, struck, , italic]) => {
    if (target) {
      const [, path, line] = /^([^:#]+)(?:(?::|#L)(\d+).*|#.*)?$/.exec(target) ?? [];
      const words = inline(label || target, String);
      return path ? fileLink(words, path, line) : webLink(words, target);
    }
    if (code) return el("code", plain(code));
    if (escaped) return new Text(escaped);
    return el(bold ? "strong" : struck ? "s" : "em", inline(bold ?? struck ?? italic, plain));
  });
  return parts.flat().map((part) => (typeof part === "string" ? plain(part) : part));
}

function table(lines) {
  const cells = (line) => line.trim().replace(/^\||\|$/g, "").split(/(?<!\\)\|/);
  const row = (line, tag) => el("tr", cells(line).map((cell) => el(tag, inline(cell.trim()))));
  return el("div.table", el("table", [row(lines[0], "th"), lines.slice(2).map((line) => row(line, "td"))]));
}

function blocks(lines, depth) {
  const nodes = [];
  let at = 0;
  const takeWhile = (belongs) => {
    const start = at;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  const outdent = (line, width) => line.slice(Math.min(width, line.search(/[^ ]|$/)));
  const startsTable = () => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "");
  const startsBlock = (line) => [FENCE, HEADING, BULLET, RULE, QUOTE].some((start) => start.test(line));
  const list = ([, indent, first]) => {
    const isNumbered = (mark) => /\d/.test(mark);
    const entries = [];
    for (let bullet; (bullet = BULLET.exec(lines[at] ?? "")) && isNumbered(bullet[2]) === isNumbered(first); ) {
      const head = lines[at++].slice(bullet[0].length);
      const rest = takeWhile((line) => !line.trim() || line.startsWith(indent + "  "));
      entries.push(el("li", blocks([head, ...rest.map((line) => outdent(line, bullet[0].length))], depth + 1)));
    }
    return isNumbered(first) ? el("ol", entries, { start: parseInt(first) }) : el("ul", entries);
  };

  while (at < lines.length) {
    const line = lines[at];
    let match;
    if (!line.trim()) {
      at++;
    } else if ((match = FENCE.exec(line))) {
      at++;
      const body = takeWhile((next) => !next.trim().startsWith(match[2]) || /[^`~\s]/.test(next));
      at++;
      nodes.push(el("pre", highlight(body.map((next) => outdent(next, match[1].length)).join("\n"), match[3])));
    } else if ((match = HEADING.exec(line))) {
      at++;
      nodes.push(el("h" + Math.min(match[1].length + 1, 4), inline(match[2])));
    } else if (RULE.test(line)) {
      at++;
      nodes.push(el("hr"));
    } else if (depth < MAX_NESTING && QUOTE.test(line)) {
      const quoted = takeWhile((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      nodes.push(el("blockquote", blocks(quoted, depth + 1)));
    } else if (depth < MAX_NESTING && (match = BULLET.exec(line))) {
      nodes.push(list(match));
    } else if (startsTable()) {
      nodes.push(table(takeWhile((next) => next.includes("|"))));
    } else {
      at++;
      const rest = takeWhile((next) => next.trim() && !startsBlock(next) && !startsTable());
      nodes.push(el("p", inline([line, ...rest].join("\n").replace(WRAPPED, " "))));
    }
  }
  return nodes;
}

const markdown = (text) => el("div.prose", blocks(text.split(/\r?\n/), 0));

const updateMarkdown = (node, text) => fill(node, [...markdown(text).childNodes]);
