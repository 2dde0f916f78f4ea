// The Changes view: its scopes, taking a file back, and comments on lines.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const APP = "def greet(name):\n    print('Hello', name)\n    return name\n";
const EDITED = APP.replace("Hello", "Good day");
const PROJECT = { args: ["--yolo"], committed: { "src/app.py": APP, "moon.bin": "\0moon", "notes.md": "Notes.\n" } };
const CHANGED = { ...PROJECT, files: { "src/app.py": EDITED } };

async function review(t, options) {
  const scene = await stage(t, options);
  const { page, send, see, idle } = scene;
  const row = (path) => page.locator(`.change[data-path="${path}"]`);
  let runs = 0;
  return {
    ...scene,
    row,
    field: page.locator(".comments textarea"),
    unfold: (path) => row(path).locator("summary .subject").click(),
    async work(command) {
      const say = `Run ${++runs} is done.`;
      await send("Work", { calls: [["bash", { command }]] }, { say });
      await see(say);
      await idle();
    },
    // Waits until the view lists just these paths.
    lists: (...paths) =>
      page.waitForFunction((wanted) => {
        const shown = [...document.querySelectorAll(".change")].map(({ dataset }) => dataset.path);
        return document.querySelector(".totals") && String(shown) === String(wanted);
      }, paths),
    async tabTo(locator) {
      await locator.waitFor();
      for (let presses = 0; presses < 40; presses++) {
        if (await locator.evaluate((node) => node === document.activeElement)) return;
        await page.keyboard.press("Tab");
      }
      assert.fail(`Tab does not reach ${locator}`);
    },
  };
}

test("a binary file that was changed and undone, or only touched, has no row", async (t) => {
  const { work, send, lists } = await review(t, PROJECT);
  await work("echo more >> moon.bin");
  await lists("moon.bin");
  await send("/undo");
  await lists();
  await work("touch -t 200001010000 moon.bin; echo more >> notes.md");
  await lists("notes.md");
});

test("git mv is one row, and none after /undo", async (t) => {
  const { work, send, see, lists } = await review(t, PROJECT);
  await work("git mv src/app.py src/main.py");
  await lists("src/main.py");
  await see("src/app.py → src/main.py", "#view");
  await send("/undo");
  await lists();
});

test("a change among bytes that are not UTF-8 is shown, but not a secret among them", async (t) => {
  const latin = (text) => Buffer.from(text, "latin1");
  const files = { "old.txt": latin("caf\xe8\nuse p\xf6ssword7654321\n"), ".env": latin("PASSWORD=p\xf6ssword7654321\n") };
  const { page, see, unfold } = await review(t, { args: ["--yolo"], committed: { "old.txt": latin("caf\xe9\n") }, files });
  await page.evaluate(() => request("/file", { path: ".env" }));
  await unfold("old.txt");
  await see("caf\\xE9", "#view .removed");
  await see("caf\\xE8", "#view .added");
  await see("use [masked]", "#view .added");
});

test("a file that has something in its way is not taken back, and the page says what to do", async (t) => {
  const { page, work, see, press, unfold } = await review(t, PROJECT);
  await work("rm -r src notes.md; echo new > src; mkdir notes.md; echo new > notes.md/a");
  for (const path of ["src/app.py", "notes.md"]) {
    await unfold(path);
    await press(`Take back ${path}`);
    await press("Take it back");
    await see(RegExp(`^${path} can't be taken back: .* in its way`), ".outcome");
  }
  assert.equal(await page.locator(".change").count(), 4);
});

test("the scope is the last run, the session or the commit, and outlasts a reload", async (t) => {
  const { page, work, send, press, lists } = await review(t, CHANGED);
  await work("echo 1 > first");
  await work("echo 2 > second");
  await lists("src/app.py", "first", "second");
  await press("Session");
  await lists("first", "second");
  await press("Last run");
  await lists("second");
  await page.reload();
  await lists("second");
  await send("/undo");
  await lists("first");
  await send("/redo");
  await lists("second");
});

test("a change that is unfolded while the list is drawn again stays unfolded", async (t) => {
  const files = { "a.txt": "The first text.\n", "b.txt": "The second text.\n" };
  const { page, see, send, unfold } = await review(t, { ...PROJECT, files });
  await unfold("a.txt");
  await see("The first text.");

  // The new list waits for the diff of its open row, which is held back until another row has been unfolded.
  const held = Promise.withResolvers();
  await page.route(/\/diff/, held.resolve, { times: 1 });
  await send("!echo More of a. >> a.txt; echo More of b. >> b.txt", { say: "Seen." });
  const request = await held.promise;
  await unfold("b.txt");
  await see("The second text.");
  await request.continue();
  await see("More of a.", "#view");
  await see("More of b.", "#view");
});

test("a file is taken back only once that is confirmed, and only as it was shown", async (t) => {
  const { page, see, press, read, unfold, lists } = await review(t, CHANGED);
  await unfold("src/app.py");
  await press("Take back src/app.py");
  await press("Cancel");
  assert.equal(read("src/app.py"), EDITED);

  await press("Take back src/app.py");
  const workspace = await page.locator("#workspace").getAttribute("title");
  fs.writeFileSync(`${workspace}/src/app.py`, "Mine.\n");
  await press("Take it back");
  await see("has changed since it was shown", ".outcome");
  await see("Mine.", "#view");

  await press("Take back src/app.py");
  await press("Take it back");
  await lists();
  assert.equal(read("src/app.py"), APP);
  const [, folder] = /kept in (.*)/.exec(await page.locator(".outcome p").textContent());
  assert.equal(fs.readFileSync(`${folder}/src/app.py`, "utf8"), "Mine.\n");
});

test("comments on an old and a new line reach the model with their places", async (t) => {
  const { page, model, see, press, unfold, field } = await review(t, CHANGED);
  await unfold("src/app.py");
  await page.locator("#view .diff > .removed").click();
  await field.fill("This was fine.");
  await press("Add comment");
  await page.locator("#view .diff > .added").click();
  await field.fill("Too formal.");
  await field.press("Enter");
  model.script.push({ say: "Noted." });
  await press("Send");
  await see("Noted.");
  const message = JSON.stringify(model.requests.at(-1).messages.at(-1));
  for (const comment of [
    "On src/app.py:2 (a removed line, by its old number):\n>     print('Hello', name)\nThis was fine.",
    "On src/app.py:2:\n>     print('Good day', name)\nToo formal.",
  ]) {
    assert.ok(message.includes(JSON.stringify(comment).slice(1, -1)), message);
  }
});

test("a half-typed comment outlasts Esc, a refresh, another comment and a reload, and Esc stops no run", async (t) => {
  const { page, send, see, press, unfold, field, lists } = await review(t, CHANGED);
  const [call, end] = [Promise.withResolvers(), Promise.withResolvers()];
  const undoing = { calls: [["bash", { command: "git checkout src/app.py" }]], until: call.promise };
  await send("Work", { say: "Starting. ", ...undoing }, { say: "Not stopped.", until: end.promise });
  await see("Starting.");
  await unfold("src/app.py");
  await press("Take back src/app.py");
  await page.mouse.click(5, 5);
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });

  await page.locator("#view .diff > .added").click();
  await page.keyboard.type("Half a");
  await page.keyboard.press("Escape");
  await page.locator("#view .diff > .removed").click();
  await page.keyboard.type("Ano");
  call.resolve();
  await lists();
  await page.keyboard.type("ther");
  await page.keyboard.press("Escape");
  await page.reload();
  await lists();
  assert.deepEqual(await field.evaluateAll((fields) => fields.map(({ value }) => value)), ["Half a", "Another"]);
  assert.ok(await page.locator("#stop").isVisible());
  end.resolve();
});

for (const colorScheme of ["light", "dark"]) {
  const viewport = colorScheme === "dark" ? { width: 360, height: 600 } : { width: 1440, height: 900 };
  test(`all of it works by keyboard alone: ${colorScheme}, ${viewport.width} wide`, async (t) => {
    const options = { ...PROJECT, colorScheme, viewport };
    const { page, work, read, row, field, tabTo, lists, photograph } = await review(t, options);
    const named = (name) => page.getByRole("button", { name, exact: true });
    const use = (locator) => tabTo(locator).then(() => page.keyboard.press("Enter"));
    await work("sed -i 's/Hello/Good day/' src/app.py; mkdir documentation; mv notes.md documentation/release-notes.md");
    if (await page.locator("#side").isHidden()) await use(page.locator("#toggle-side"));
    await use(named("Last run"));
    await page.locator(".totals", { hasText: "Work" }).waitFor();
    await use(row("src/app.py").locator("summary"));
    await tabTo(page.locator(".lines"));
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await page.keyboard.type("Why?");
    await photograph(`comment-${colorScheme}`);
    await page.keyboard.press("Enter");
    assert.match(await page.locator("#draft").inputValue(), /app\.py:2:\n>.*Good day.*\nWhy\?/);
    assert.equal(await field.count(), 0);

    await use(named("Take back src/app.py"));
    await photograph(`confirm-${colorScheme}`);
    await use(named("Take it back"));
    await lists("documentation/release-notes.md");
    await photograph(`taken-back-${colorScheme}`);
    assert.equal(read("src/app.py"), APP);
    assert.ok(await page.locator("#side").evaluate((side) => side.contains(document.activeElement)));
  });
}

test("on a phone, a tap comments on a line, and all that it needs is on the screen", async (t) => {
  const phone = { viewport: { width: 360, height: 600 }, hasTouch: true, isMobile: true };
  const lines = Array.from({ length: 60 }, (_, index) => `Line ${index + 1} ${"wide ".repeat(20)}\n`);
  const files = { "long.txt": lines.join("") };
  const { page, row, field, photograph } = await review(t, { ...PROJECT, ...phone, files });
  await page.locator("#toggle-side").tap();
  await row("long.txt").locator(".subject").tap();
  const [line, add] = [page.locator('.diff > [data-new="60"]'), page.getByRole("button", { name: "Add comment" })];
  await line.tap();
  await field.fill("The last one.");
  await photograph("comment-phone");
  for (const part of [line, field, add]) {
    const isOnTop = (node) => {
      const { left, right, bottom } = node.getBoundingClientRect();
      return right <= innerWidth && node.contains(document.elementFromPoint((left + right) / 2, bottom - 2));
    };
    assert.ok(await part.evaluate(isOnTop), String(part));
  }
  await add.tap();
  assert.match(await page.locator("#draft").inputValue(), /long\.txt:60:\n> Line 60 .*\nThe last one\./);
});
