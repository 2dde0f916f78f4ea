
// Markdown. marked only reads it into tokens. The nodes are made here, so no text is ever taken as HTML.

const MAX_LEXING_MS = 1000;
const MAX_MARKDOWN_DEPTH = 24;
const LONG_BLOCK_CHARACTERS = 4000;
const REST_PER_WORK = 4;

// A break after a long line, in the middle of a sentence, is only wrapping. Any other is meant.
const WRAPPING_BREAK = /\n(?<=.{71}[^\s\\]\n)(?:(?<=[\p{L},]\n)(?!\*\*)|(?=\p{Ll}))/gu;
const UNSPACED_SCRIPT = /[\u2e80-\ud7af\uff00-\uffef]/;
const PAIR_OF_MARKS = /(\*{1,3}|~~)[^\s*~](?:[^*~]{0,1000}[^\s*~])?\1(?![*~])/y;
const MARKS_OF_CODE = RegExp(
  [
    /(?<=[\w)])\*\*?(?=\d)/, // x**2
    /(?<=\/)\*\*?(?=[./])|\*(?=\.\w)/, // src/**/*.js
    /__?[a-z\d]\w{0,80}_(?=\.\w|[(/])|(?<=\w[./])_\w+/, // __init__.py, self.__dict__
    /__(?:init|main|name|file|all|dict|class|str|repr|call|enter|exit|eq|hash|len|iter|slots|future|pycache|proto)__/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "y",
);

const literalToken = (text) => ({ type: "escape", raw: text, text });

// `masked` is the whole paragraph with its code and links blanked out, and `rest` is what is still to be read of it.
function matchAhead(pattern, rest, masked) {
  pattern.lastIndex = masked.length - rest.length;
  return pattern.exec(masked);
}

// Where models mean something other than what GitHub's rules would make of it.
class ModelTokenizer extends marked.Tokenizer {
  html() {}

  tag(rest) {
    const [raw] = /^<br ?\/?>\n?/i.exec(rest) ?? [];
    return raw && { type: "br", raw };
  }

  // An address is kept whole here, and `linked` makes the link.
  url(rest) {
    const [address] = /^https?:/.test(rest) ? (rest.match(RegExp(WEB_ADDRESS, "uy")) ?? []) : [];
    return address && literalToken(address);
  }

  // A footnote looks like the definition of a link.
  def(rest) {
    return !rest.startsWith("[^") && super.def(rest);
  }

  emStrong(rest, masked, before) {
    const [code] = matchAhead(MARKS_OF_CODE, rest, masked) ?? [];
    return code ? literalToken(code) : this.unspacedPair(rest, masked, before) || super.emStrong(rest, masked, before);
  }

  // A single tilde is "about", a range or a home folder.
  del(rest, masked, before) {
    return rest.startsWith("~~") && (this.unspacedPair(rest, masked, before) || super.del(rest, masked, before));
  }

  // The rules want a space beside `**注意：**`, which Chinese, Japanese and Korean don't put there.
  unspacedPair(rest, masked, before) {
    const [pair, marks] = matchAhead(PAIR_OF_MARKS, rest, masked) ?? [];
    if (!pair || !UNSPACED_SCRIPT.test(before + rest.slice(0, pair.length + 1))) return;
    const [type, width] = { "**": ["strong", 2], "~~": ["del", 2] }[marks] ?? ["em", 1];
    const raw = rest.slice(0, pair.length);
    return { type, raw, tokens: this.lexer.inlineTokens(raw.slice(width, -width)) };
  }

  // A bar in a cell's code, or one too many, would push the end of the row out of the table.
  table(rest) {
    const table = super.table(rest);
    if (!table) return;
    const [head, rule, ...rows] = table.raw.split("\n");
    const escapeBars = (row) => {
      let borders = table.header.length - (/^\s*\|/.test(row) ? 0 : 1);
      const escape = (part) => (part === "|" && borders-- > 0 ? part : part.replace(/(?<!\\)\|/g, "\\|"));
      return row.replace(/`[^`]*`|\\.|\|(?!\s*$)/g, escape);
    };
    return { ...(super.table([head, rule, ...rows.map(escapeBars)].join("\n")) ?? table), raw: table.raw };
  }
}

class ModelLexer extends marked.Lexer {
  inlineTokens(text, tokens) {
    return super.inlineTokens(text.replace(WRAPPING_BREAK, " "), tokens);
  }
}

// Gives nothing for a text that takes too long, as thousands of unpaired marks do, or that overflows the stack.
function markdownTokens(text) {
  const deadline = performance.now() + MAX_LEXING_MS;
  const checkTime = () => {
    if (performance.now() > deadline) throw new RangeError("out of time");
  };
  const extensions = { block: [checkTime], inline: [checkTime] };
  try {
    return new ModelLexer({ gfm: true, tokenizer: new ModelTokenizer(), extensions }).lex(text);
  } catch {
    return null;
  }
}

// Only the browser has the list of entities. It is given one name at a time, and never the text around it.
const MAX_ENTITY_NAMES = 2000;
const entityCharacters = new Map();
const withoutEntities = (text) =>
  text.replace(/&[a-z][a-z\d]{1,31};/gi, (entity) => {
    if (!entityCharacters.has(entity) && entityCharacters.size < MAX_ENTITY_NAMES) {
      const found = new DOMParser().parseFromString(entity, "text/html").body.textContent;
      entityCharacters.set(entity, /.;$/.test(found) ? entity : found);
    }
    return entityCharacters.get(entity) ?? entity;
  });

// Each takes a token, a function that draws the tokens inside it, and one that draws plain text.
const TOKEN_VIEWS = {
  space: () => [],
  paragraph: ({ tokens }, draw) => el("p", draw(tokens)),
  heading: ({ depth, tokens }, draw) => el("h" + Math.min(depth + 1, 4), draw(tokens)),
  blockquote: ({ tokens }, draw) => el("blockquote", draw(tokens)),
  code({ text, lang = "" }) {
    // A fence may name more than its language, such as the file.
    const caption = /[^\w+#-]/.test(lang) && el("span.caption", [linked(lang), "\n"]);
    return el("pre", [caption, highlight(text.trimEnd(), lang.split(/[\s,{]/)[0])]);
  },
  hr: () => el("hr"),
  def: ({ raw }) => el("p.faint", linked(raw.trim())),
  list: ({ ordered, start, items }, draw) => (ordered ? el("ol", draw(items), { start }) : el("ul", draw(items))),
  list_item: ({ task, tokens }, draw) => el(task ? "li.task" : "li", draw(tokens)),
  checkbox: ({ checked }) =>
    el("input", [], { type: "checkbox", disabled: true, defaultChecked: checked, ariaLabel: "Done" }),
  table({ header, rows }, draw) {
    const cell = ({ header, align, tokens }) => el((header ? "th" : "td") + (align ? ".to-" + align : ""), draw(tokens));
    const row = (cells) => el("tr", cells.map(cell));
    return el("div.table", el("table", [el("thead", row(header)), el("tbody", rows.map(row))]));
  },
  text: ({ text, tokens }, draw) => (tokens ? el("p", draw(tokens)) : withoutEntities(text)),
  escape: ({ text }) => text,
  strong: ({ tokens }, draw) => el("strong", draw(tokens)),
  em: ({ tokens }, draw) => el("em", draw(tokens)),
  del: ({ tokens }, draw) => el("s", draw(tokens)),
  codespan: ({ text }, _, plain) => el("code", plain(text)),
  br: () => el("br"),
  link({ href, tokens }, draw, plain) {
    const label = () => (tokens.length ? draw(tokens, String) : href);
    return plain === linked ? linkedTo(withoutEntities(href), label) : el("span", label());
  },
  // A picture is only a link, so that nothing is loaded from outside.
  image: (...parts) => TOKEN_VIEWS.link(...parts),
};

function tokenNodes(tokens, plain = linked, depth = 0) {
  const draw = (inner, innerPlain = plain) => tokenNodes(inner, innerPlain, depth + 1);
  const parts = [];
  for (const token of tokens) {
    const part = (depth < MAX_MARKDOWN_DEPTH && TOKEN_VIEWS[token.type]?.(token, draw, plain)) || token.raw;
    // A path may have been read in pieces, as `pkg/__init__.py` is.
    if (typeof part === "string" && typeof parts.at(-1) === "string") parts[parts.length - 1] += part;
    else parts.push(part);
  }
  return parts.flatMap((part) => (typeof part === "string" ? plain(part) : part));
}

// The blocks that more text can't change. The last one may yet join the one before, as "2" does when it becomes "2. b".
function finishedBlocks(tokens, text) {
  const blocks = tokens.filter(({ type }) => type !== "space");
  const finished = blocks.length > 2 ? tokens.slice(0, tokens.indexOf(blocks.at(-2))) : [];
  const source = finished.map(({ raw }) => raw).join("");
  return text.startsWith(source) ? { source, count: Math.max(blocks.length - 2, 0) } : { source: "", count: 0 };
}

// Draws what follows the finished blocks, and returns how long that is.
function drawUnfinished(node, text) {
  const { progress } = node;
  if (!text.startsWith(progress.source)) Object.assign(progress, { source: "", count: 0 });
  const rest = text.slice(progress.source.length);
  const isGivenUp = progress.tooHard && text.startsWith(progress.tooHard);
  const tokens = isGivenUp ? null : markdownTokens(rest);
  // A link's definition counts for the whole text, so with one no block is ever finished.
  const hasDefinitions = tokens && Object.keys(tokens.links).length > 0;
  if (hasDefinitions && progress.source) {
    Object.assign(progress, { source: "", count: 0 });
    return drawUnfinished(node, text);
  }
  redrawChildren(node, tokens ? tokenNodes(tokens) : el("p", rest), progress.count);
  if (!tokens) {
    progress.tooHard = text;
  } else if (!hasDefinitions) {
    const { source, count } = finishedBlocks(tokens, rest);
    progress.source += source;
    progress.count += count;
  }
  return rest.length;
}

// One long block, such as a file in a fence, is read anew each time. So the longer that took, the longer the next waits.
function updateMarkdown(node, text) {
  const { progress } = node;
  const start = performance.now();
  clearTimeout(progress.timer);
  if (start < progress.restsUntil) {
    progress.timer = setTimeout(() => {
      updateMarkdown(node, text);
      keepEndInView();
    }, progress.restsUntil - start);
  } else if (drawUnfinished(node, text.replace(/\r\n?/g, "\n")) > LONG_BLOCK_CHARACTERS) {
    progress.restsUntil = performance.now() + REST_PER_WORK * (performance.now() - start);
  }
  return node;
}

function markdown(text) {
  const node = el("div.prose", [], { progress: { source: "", count: 0 } });
  drawUnfinished(node, text.replace(/\r\n?/g, "\n"));
  return node;
}
