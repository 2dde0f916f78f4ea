// How text is shown: Markdown, links to files, and the output of commands.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const PHONE = { viewport: { width: 360, height: 600 } };
const source = (path) => fs.readFileSync(new URL(path, import.meta.url), "utf8");
const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1) + "\n").join("");
const selected = (page) => page.evaluate(() => getSelection().toString());
const fitsItsWidth = (locator) => locator.evaluate((node) => node.scrollWidth <= node.clientWidth);

test("the carried Markdown library is the package's own file, after its licence", () => {
  const carried = source("../../../lua/panel/page/marked.js");
  const [licence, build] = ["LICENSE", "lib/marked.umd.js"].map((name) => source("../node_modules/marked/" + name));
  assert.ok(carried === `/*\n${licence}*/\n${build}`, "see docs/panel-text.md for how to update it");
  // Either would derail the page's one inline script.
  assert.doesNotMatch(carried, /<\/?script/i);
});

// Markdown, and what is made of it. One that is alone must stay as it is.
const MARKDOWN = [
  ["__bold__ ***both*** _it_ ~~gone~~", "p(strong(bold) em(strong(both)) em(it) s(gone))"],
  ["**a *b* `c**`**", "p(strong(a em(b) code(c**)))"],
  ["[Foo](https://e.test/Foo_(bar)).", "p(a<https://e.test/Foo_(bar)>(Foo).)"],
  ["(see https://e.test/_a_/F_(b)).", "p((see a<https://e.test/_a_/F_(b)>(https://e.test/_a_/F_(b))).)"],
  ["**https://e.test/a**", "p(strong(a<https://e.test/a>(https://e.test/a)))"],
  ["见https://e.test/a。好", "p(见a<https://e.test/a>(https://e.test/a)。好)"],
  ["<https://e.test/?a&b>", "p(a<https://e.test/?a&b>(https://e.test/?a&b))"],
  [
    "[a][1]\n\nb\n\nc\n\nd\n\n[1]: https://e.test/",
    "p(a<https://e.test/>(a))p(b)p(c)p(d)p([1]: a<https://e.test/>(https://e.test/))",
  ],
  [
    "[![b](https://e.test/b.svg)](https://e.test/) ![](https://e.test/c)",
    "p(a<https://e.test/>(b) a<https://e.test/c>(https://e.test/c))",
  ],
  ["[a](javascript:alert(1)) [b](data:text/html,x) [c](//e.test/) [d](#top)", "p(a b c d)"],
  ["a[^1]\n\n[^1]: Note", "p(a[^1])p([^1]: Note)"],
  ["|a|b|\n|-|-:|\n|`x\\|y`|1\\|2<br>3|", "table(tr(th(a)th(b))tr(td(code(x|y))td(1|2br()3)))"],
  ["Text\n|a|b|\n|-|-|\n|`x || y`|1|2|", "p(Text)table(tr(th(a)th(b))tr(td(code(x || y))td(1|2)))"],
  ["- [x] done\n- [ ] open", "ul(li(☑p(done))li(☐p(open)))"],
  ["3. a\n   - b\n     ```sh\n     ls\n\n     ```\n\n4. c", "ol(li(p(a)ul(li(p(b)pre(ls))))li(p(c)))"],
  ["```diff\n-a\n+b\n c\n```", "pre(removed(-a)\nadded(+b)\n c)"],
  ["````md\n```\n*a*\n```\n````", "pre(```\n*a*\n```)"],
  ["```text title=a\nb\n```", "pre(text title=a\nb)"],
  ["Open:\n```\n# not *yet* closed", "p(Open:)pre(# not *yet* closed)"],
  ["# A\n> b\n> - c\n\n---", "h2(A)blockquote(p(b)ul(li(p(c))))hr()"],
  ["&lt;b&gt; &amp;lt; &rarr; &#35; &#60; &nothing; `&lt;` AT&T", "p(<b> &lt; → # < &nothing; code(&lt;) AT&T)"],
  ["<details>\n**a** Vec<T>\n</details>", "p(<details>\nstrong(a) Vec<T>\n</details>)"],
  ["**注意：**这是**“引用”**的*斜体。*和~~删除。~~了", "p(strong(注意：)这是strong(“引用”)的em(斜体。)和s(删除。)了)"],
  ["用**`a`**和***b：***吧", "p(用strong(code(a))和em(strong(b：))吧)"],
  [`${"word ".repeat(15)}and\nso on.\nNext`, `p(${"word ".repeat(15)}and so on.\nNext)`],
  ["**__init__.py**", "p(strong(__init__.py))"],
  ["snake_case_name, __init__.py, pkg/__about__.py, a.__doc__ and __main__"],
  ["2*3*4, x**2 + y**2, a * b, src/**/*.js and lib/*.ts"],
  ["~/a and ~/b take 1~2 or 3~4 days"],
  ['<script>alert(1)</script> <!-- a --> <img src="x">'],
];

test("Markdown is drawn as models mean it", async (t) => {
  const { page } = await stage(t);
  const outlines = await page.evaluate((cases) => {
    const outline = (node) => {
      if (node instanceof Text) return node.data;
      if (node.matches("input")) return node.checked ? "☑" : "☐";
      const inside = [...node.childNodes].map(outline).join("");
      if (node.matches(".added, .removed")) return `${node.classList[1]}(${inside})`;
      if (node.matches("div, span, thead, tbody")) return inside;
      return `${node.localName}${node.href ? `<${node.href}>` : ""}(${inside})`;
    };
    return cases.map(([text]) => outline(markdown(text)));
  }, MARKDOWN);
  assert.deepEqual(outlines, MARKDOWN.map(([text, expected]) => expected ?? `p(${text})`));
});

test("any Markdown is drawn with none of its words lost, and the same whether it streams or not", async (t) => {
  const { page } = await stage(t);
  const wrong = await page.evaluate((cases) => {
    const pieces = ["\n", "\n", "\n\n", "\n\n", " ", "  ", "\t", "\r\n", "- ", "1. ", "> ", "# ", "`", "\n```\n"];
    pieces.push("*", "**", "_", "|", "\n|-|\n", "[", "]", "~~", "\\", "<b>", "中", "\n==\n");
    let seed = 1;
    const random = (count) => (seed = (seed * 48271) % 2147483647) % count;
    const texts = Array.from({ length: 1500 }, () =>
      Array.from({ length: 30 }, () => (random(4) ? pieces[random(pieces.length)] : " Ω ")).join(""),
    );
    const words = (text) => text.split("Ω").length;
    const streamsAlike = (text) => {
      const node = markdown("");
      for (let end = 1; end < text.length; end += 1 + random(8)) updateMarkdown(node, text.slice(0, end));
      return updateMarkdown(node, text).isEqualNode(markdown(text));
    };
    return {
      lost: texts.filter((text) => words(markdown(text).textContent) !== words(text)).slice(0, 3),
      differing: [...texts.slice(0, 500), cases.join("\n\n"), ...cases].filter((text) => !streamsAlike(text)).slice(0, 3),
    };
  }, MARKDOWN.map(([text]) => text));
  assert.deepEqual(wrong, { lost: [], differing: [] });
});

test("text that would take minutes to read as Markdown is shown as it is", async (t) => {
  const { page } = await stage(t);
  for (const piece of ["> ", "- ", "[", "*", "`", "a/", "a.", "|", " ", "**a ", "http://a(", "&a1;"]) {
    const text = piece.repeat(200_000 / piece.length) + "Ω b**";
    assert.match(await page.evaluate((text) => markdown(text).textContent.slice(-9), text), /Ω/, piece);
  }
  const nested = await page.evaluate(() => markdown("> ".repeat(500) + "Ω").querySelectorAll("blockquote").length);
  assert.equal(nested, 24);
});

test("a long reply is not read again from its start as it grows", async (t) => {
  const { page } = await stage(t);
  const { read, length, isRight } = await page.evaluate(() => {
    const text = "## Step\n\nSome **bold** words.\n\n- one\n- two\n\n```js\nlet a = 1;\n```\n\n".repeat(200);
    const { lex } = marked.Lexer.prototype;
    let read = 0;
    marked.Lexer.prototype.lex = function (part) {
      read += part.length;
      return lex.call(this, part);
    };
    const node = markdown("");
    for (let end = 0; end < text.length; end += 100) updateMarkdown(node, text.slice(0, end));
    return { read, length: text.length, isRight: updateMarkdown(node, text).isEqualNode(markdown(text)) };
  });
  assert.ok(isRight && read < 2 * length, `${read} characters were read for ${length}`);
});

test("one long block is drawn less often than it grows, and whole in the end", async (t) => {
  const { page } = await stage(t);
  const drawn = await page.evaluate(() => {
    window.growing = markdown("");
    const lengths = new Set();
    for (let lines = 1000; lines <= 2000; lines++) {
      lengths.add(updateMarkdown(growing, "```js\n" + "let a = 1;\n".repeat(lines)).firstChild.childNodes.length);
    }
    return lengths.size;
  });
  assert.ok(drawn < 500, `drawn ${drawn} times`);
  await page.waitForFunction(() => growing.querySelectorAll(".keyword").length === 2000);
});

async function doubleClickOn(page, word) {
  const { x, y } = await page.locator("#items .prose").evaluate((prose, word) => {
    const [range, start] = [new Range(), prose.textContent.indexOf(word)];
    range.setStart(...placeAfter(prose, prose.textContent.slice(0, start + 1)));
    return range.getBoundingClientRect().toJSON();
  }, word);
  await page.mouse.dblclick(x, y + 5);
}

for (const [where, word, say, rest] of [
  ["an earlier paragraph", "first", "The first one.\n\nThen", " more.\n\nAnd\n\nmore.\n\nEnd."],
  ["the growing paragraph", "growing", "It is growing", " still. End."],
  ["words that turn bold", "strong", "Some **very strong words", "** here. End."],
  ["words that turn into a link", "notes", "See docs/my notes", ".md:2 now. End."],
  ["a row that turns into a table", "Second", "| First | Second |", "\n|-|-|\n| a | End. |"],
  ["code that turns into a string", "quoted", '```js\nlet a = "some quoted', ' text";\n```\nEnd.'],
]) {
  test(`a selection outlasts the stream, in ${where}`, async (t) => {
    const { page, send, see, idle } = await stage(t, { files: { "docs/my notes.md": "a\nb\n" } });
    const { promise: until, resolve } = Promise.withResolvers();
    await send("Go", { say, until, rest });
    await see(say.split("\n").at(-1), "#items .prose");
    await doubleClickOn(page, word);
    assert.equal(await selected(page), word);
    resolve();
    await see("End.");
    await idle();
    if (word === "notes") await page.getByRole("link", { name: "docs/my notes.md:2" }).waitFor();
    assert.equal(await selected(page), word);
  });
}

test("a selection can be dragged on while its paragraph changes", async (t) => {
  const { page, send, see } = await stage(t);
  const { promise: until, resolve } = Promise.withResolvers();
  await send("Go", { say: "**One two three", until, rest: "** four." });
  await see("three");
  const { x, y, width } = await page.locator("#items .prose p").boundingBox();
  await page.mouse.move(x + 1, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 60, y + 10, { steps: 3 });
  resolve();
  await see("four.");
  await page.mouse.move(x + width - 5, y + 10, { steps: 3 });
  await page.mouse.up();
  assert.equal(await selected(page), "One two three four.");
});

const FILES = ["src/app.py", "docs/my notes.md", "Makefile", "a.py", "文档/说明.md", "pkg/__init__.py", "bin/run"];
FILES.push(".gitignore", "app/(shop)/[id]/page.tsx", "one/util.py", "two/util.py", "vault/key.txt", "last.txt");
const PROJECT = {
  files: Object.fromEntries(FILES.map((path) => [path, numbered(300, (line) => `# ${line} of ${path}`)])),
  args: ["--deny", "Read(./vault/**)"],
};

test("paths link to the files that exist, and nothing else does", async (t) => {
  const { page, send, see, idle } = await stage(t, PROJECT);
  const workspace = await page.evaluate(() => state.workspace);
  // What is written, the words of its link, and the file.
  const mentions = [
    ["In app.py:212, it fails.", "app.py:212", "src/app.py"],
    ["Read the docs/my notes.md:2 too", "docs/my notes.md:2", "docs/my notes.md"],
    ["`my notes.md`", "my notes.md", "docs/my notes.md"],
    ["(Makefile:2)", "Makefile:2", "Makefile"],
    [`At ${workspace}/src/app.py:3:7.`, `${workspace}/src/app.py:3:7`, "src/app.py"],
    ["**a.py#L2**", "a.py#L2", "a.py"],
    ["./a.py:2-5", "./a.py:2-5", "a.py"],
    ['File "src/app.py", line 9', "src/app.py", "src/app.py"],
    ["请看文档/说明.md:4的内容", "文档/说明.md:4", "文档/说明.md"],
    ["修改了app.py文件。", "app.py", "src/app.py"],
    ["[the notes](docs/my%20notes.md#L7)", "the notes", "docs/my notes.md"],
    ["[that one](a.py:8)", "that one", "a.py"],
    ["pkg/__init__.py", "pkg/__init__.py", "pkg/__init__.py"],
    ["`app/(shop)/[id]/page.tsx`", "app/(shop)/[id]/page.tsx", "app/(shop)/[id]/page.tsx"],
    ["Run bin/run.", "bin/run", "bin/run"],
    ["Under docs/ it is", "docs/", "docs"],
    ["In .gitignore", ".gitignore", ".gitignore"],
    ["Node.js, e.g. `os.path`, v1.2, and/or pp.py, lib/app.py, app.py.bak, [gone](b/a.py), vault/key.txt, key.txt, ../a.py"],
    ["last.txt", "last.txt", "last.txt"],
  ];
  await send("Go", { say: mentions.map(([written]) => written).join("\n\n") });
  await idle();
  await page.getByRole("link", { name: "last.txt" }).waitFor();
  const links = await page.locator("#items a").evaluateAll((all) => all.map((link) => [link.textContent, link.title]));
  assert.deepEqual(links, mentions.filter(([, label]) => label).map(([, ...link]) => link));

  for (const [index, line] of [[0, 212], [1, 2], [4, 3], [5, 2], [7, 9], [8, 4], [10, 7], [11, 8]]) {
    await page.locator("#items a").nth(index).click();
    await see(`# 1 of ${mentions[index][2]}`, "#view");
    await page.locator(`#view mark[style*="--line: ${line};"]`).waitFor();
  }
});

test("a name that several files have asks which, by keyboard too", async (t) => {
  const { page, send, see, photograph } = await stage(t, { ...PROJECT, ...PHONE });
  await send("Go", { say: "See util.py:5 now", until: new Promise(() => {}) });
  const stops = [];
  page.on("request", (request) => request.url().includes("/stop") && stops.push(request));
  await page.getByRole("link", { name: "util.py:5" }).press("Enter");
  assert.deepEqual(await page.getByRole("dialog").getByRole("link").allTextContents(), ["one/util.py", "two/util.py"]);
  await photograph("which-file");
  await page.keyboard.press("Escape");
  await page.locator(".which-file").waitFor({ state: "detached" });
  for (const key of ["Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  await see("# 5 of two/util.py", "#view");
  assert.deepEqual(stops, []);
});

test("a path is a link from when its file is made until it is deleted", async (t) => {
  const { page, send, see } = await stage(t, { files: { "old.txt": "" }, args: ["--yolo"] });
  await send("Go", { say: "I will replace old.txt by new.txt soon." });
  const link = (name) => page.locator("#items .prose").getByRole("link", { name });
  await link("old.txt").waitFor();
  assert.equal(await link("new.txt").count(), 0);
  await send("Do so", { calls: [["bash", { command: "mkdir deep && mv old.txt deep/new.txt" }]] }, { say: "Moved." });
  await see("Moved.");
  await link("new.txt").waitFor();
  await link("old.txt").waitFor({ state: "detached" });
});

test("the path of a call is a link only while there is such a file", async (t) => {
  const { page, send, see, press } = await stage(t, { files: { "src/app.py": "" } });
  const reads = ["app.py", "src/app.py"].map((path) => ["read_file", { path }]);
  await send("Go", { calls: [...reads, ["write_file", { path: "new", content: "a\n" }]] }, { until: new Promise(() => {}) });
  await see("Allow write_file?");
  await page.getByRole("link", { name: "src/app.py" }).waitFor();
  assert.deepEqual(await page.locator("main a").allTextContents(), ["src/app.py"]);
  await press("Allow");
  await page.locator("#items").getByRole("link", { name: "new" }).waitFor();
});

test("hundreds of paths are asked about in a few requests", async (t) => {
  const names = Array.from({ length: 450 }, (_, index) => `f${index}.txt`);
  const { page } = await stage(t, { files: Object.fromEntries(names.map((name) => ["deep/" + name, ""])) });
  const sizes = [];
  page.on("request", (request) => request.url().includes("/links") && sizes.push(request.postDataJSON().mentions.length));
  await page.evaluate((text) => $("items").append(markdown(text)), names.join("\n\n"));
  await page.getByRole("link", { name: "f0.txt" }).waitFor();
  assert.deepEqual(sizes.slice(0, 3), [200, 200, 50]);
  assert.equal(await page.locator("#items a").count(), 450);
});

test("/diff is styled by file, and folded when it is long", async (t) => {
  const committed = { "a.sql": "-- a/old\nkept\n", "gone.txt": "x\n" };
  const { page, send, see, idle, press } = await stage(t, { committed, args: ["--yolo"] });
  const run = async (command, say) => {
    await send("Go", { calls: [["bash", { command }]] }, { say });
    await see(say);
    await idle();
    await send("/diff");
  };
  await run("printf '++ b/new\\nkept\\n' > a.sql; rm gone.txt; printf '\\0' > c.bin", "Small.");
  await see("Binary file", ".diffs");
  const small = page.locator(".diffs").first();
  assert.deepEqual(await small.locator("summary").allTextContents(), ["a.sql+1−1", "c.binadded", "gone.txtdeleted+0−1"]);
  assert.deepEqual(await small.locator(".removed > span").allTextContents(), ["-- a/old", "x"]);
  assert.deepEqual(await small.locator(".added[data-new='1'] > span").allTextContents(), ["++ b/new"]);

  await run("seq 39000 | sed 's/^/row /' > big.txt", "Large.");
  const large = page.locator(".diffs").nth(1);
  await large.getByText(/not shown/).waitFor();
  assert.equal(await large.locator(".diff").count(), 0);
  await large.locator("summary").press("Enter");
  await large.getByText("row 499", { exact: true }).waitFor();
  assert.equal(await large.locator(".diff > div").count(), 500);
  await press(/^Show 5000 more of/);
  assert.equal(await large.locator(".diff > div").last().getAttribute("data-new"), "5499");

  await send("!git diff");
  await page.locator(".diffs").nth(2).waitFor();
  assert.deepEqual(await page.locator(".diffs").nth(2).locator("summary .subject").allTextContents(), ["a.sql", "gone.txt"]);
});

test("a huge output shows its two ends, and unfolds in portions", async (t) => {
  const script = `moonlet.command({ name = "flood", run = function(text)
    return text == "wide" and ("x"):rep(200000) .. " tail" or ("a line of it\\n"):rep(39000)
  end })`;
  const { page, send, see, press } = await stage(t, { files: { ".moonlet/lua/flood.lua": script }, args: ["--trust"] });
  await send("/flood");
  await see(/not shown/, ".output");
  assert.equal(await page.locator(".output .line").count(), 28);
  await press(/^Show 1000 more of \d+ lines/);
  assert.equal(await page.locator(".output .line").count(), 1028);
  await send("/flood wide");
  await see("tail", ".output");
  assert.ok((await page.locator(".output").last().textContent()).length < 20_000);
});

test("/help wraps on a phone, and keeps its columns where there is room", async (t) => {
  const { page, send, see } = await stage(t, PHONE);
  await send("/help");
  await see("/model", ".output");
  const output = page.locator(".output");
  const lefts = () => output.locator(".cramped .column").evaluateAll((all) => all.map((node) => node.offsetLeft));
  assert.ok(await fitsItsWidth(output));
  assert.ok(await fitsItsWidth(page.locator("#scroller")));
  assert.ok(Math.max(...(await lefts())) < 60);
  await page.setViewportSize({ width: 1440, height: 900 });
  const wide = await lefts();
  assert.ok(await fitsItsWidth(output));
  assert.ok(wide.length > 10 && wide[0] > 150 && new Set(wide).size === 1, String(wide));
});
