import assert from "node:assert/strict";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const ORBIT = `//! Two-body orbits.

const G: f64 = 6.674e-11;

/// The time for one revolution, in seconds.
pub fn period(radius: f64, mass: f64) -> f64 {
    let cube = radius.powi(2);
    2.0 * std::f64::consts::PI * (cube / (G * mass)).sqrt()
}

pub fn describe(name: &str) -> String {
    format!("the orbit of {name}")
}
`;
const ANSWER = `The period was wrong because \`src/orbit.rs:7\` **squared** the radius, where the third law cubes it.

\`\`\`rust
let cube = radius.powi(3); // was 2
\`\`\`

| Body | Before | After |
|---|---|---|
| Moon | 121 s | 27.4 days |

1. Fixed the exponent
   - no caller had to change
2. Left README.md as it is`;
const PROJECT = { committed: { "src/orbit.rs": ORBIT, "README.md": "# Orbit\n" } };
const FIX = ["edit_file", { path: "src/orbit.rs", old_string: "powi(2)", new_string: "powi(3)" }];
const READ = ["read_file", { path: "src/orbit.rs" }];
const lastMessage = (model) => model.requests.at(-1).messages.at(-1).content;

for (const [look, options] of Object.entries({
  light: { colorScheme: "light" },
  dark: { colorScheme: "dark" },
  narrow: { viewport: { width: 390, height: 780 } },
})) {
  test(`a task from prompt to review: ${look}`, async (t) => {
    const files = { "notes.txt": "Check the units.\n", "moon.bin": "\0\x01" };
    const { page, send, see, press, read, idle, photograph } = await stage(t, { ...PROJECT, files, ...options });
    const todos = [
      { content: "Find the fault", status: "completed" },
      { content: "Fix the exponent", status: "in_progress" },
    ];
    await photograph(`${look}-empty`);
    await send(
      "The Moon's period comes out far too short. Why?",
      { think: "The exponent looks suspect.", say: "I will read the formula.", calls: [READ, ["todo_write", { todos }]] },
      { calls: [FIX] },
      { calls: [["bash", { command: "grep -n powi src/*.rs" }]] },
      { say: ANSWER },
    );
    await see("powi(3)", "#questions");
    await see("Fix the exponent", "#blocks");
    await photograph(`${look}-approval`);
    assert.equal(read("src/orbit.rs"), ORBIT);
    await press("Allow");
    await see("as it is");
    await idle();
    assert.match(read("src/orbit.rs"), /powi\(3\)/);
    assert.deepEqual(await page.locator("#items td").allTextContents(), ["Moon", "121 s", "27.4 days"]);
    assert.equal(await page.locator("#items ol > li > ul > li").textContent(), "no caller had to change");
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), true);
    const ground = await page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    assert.equal(ground === "rgb(255, 255, 255)", look !== "dark");
    await photograph(`${look}-answer`);

    await page.getByRole("link", { name: "src/orbit.rs:7" }).click();
    await page.locator("#view mark").waitFor();
    assert.equal(await page.locator("#view .keyword").first().textContent(), "const");
    await photograph(`${look}-file`);

    await press("Changes");
    await see("3 changed files");
    for (const name of ["src/orbit.rs", "moon.bin", "notes.txt"]) await page.locator("#view").getByText(name).click();
    await see("powi(3)", "#view .added");
    await see("This is a binary file.");
    await see("Check the units.");
    await photograph(`${look}-changes`);
  });
}

test("reasoning and calls fold, and stay as the user left them", async (t) => {
  const { page, send, see, idle } = await stage(t, PROJECT);
  await send("Look", { think: "Quiet thought.", calls: [READ] }, { say: "Seen." });
  await see("Seen.");
  await idle();
  assert.doesNotMatch(await page.locator("#items").innerText(), /Quiet thought|Two-body/);
  await page.getByText("Reasoning").click();
  await page.getByText("read_file").click();
  await page.reload();
  await see("Quiet thought.");
  await see("Two-body orbits.");
});

test("a reload keeps the reply under way, the draft, the open file and the open question", async (t) => {
  const { page, send, see, press, read } = await stage(t, PROJECT);
  const { promise: until, resolve } = Promise.withResolvers();
  await send("Go", { say: "Half of src/orbit.rs is", calls: [READ], until }, { calls: [FIX] }, { say: "Done." });
  await page.getByRole("link", { name: "src/orbit.rs" }).click();
  await page.getByLabel("Message").fill("half a thought");
  await page.reload();
  await see("Half of");
  await see("Two-body orbits.", "#view");
  assert.equal(await page.getByLabel("Message").inputValue(), "half a thought");
  resolve();
  await see("Allow edit_file?");
  await page.reload();
  await press("Allow");
  await see("powi(3)", "#view");
  assert.match(read("src/orbit.rs"), /powi\(3\)/);
});

test("the keyboard alone steers, stops, completes, denies and allows", async (t) => {
  const { page, model, send, see, read, idle } = await stage(t);
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  const { promise: until, resolve } = Promise.withResolvers();
  await send("Start", { say: "First.", until }, { say: "Second,", until: new Promise(() => {}) });
  await see("First.");
  await send("Use metres");
  await see("Use metres", "#waiting");
  resolve();
  await see("Second,");
  assert.equal(lastMessage(model), "Use metres");
  await send("Too late");
  await see("Too late", "#waiting");
  await keys("Escape");
  await see("Stopped.");
  await see("Not sent");
  await idle();

  await keys("/", "c", "o", "s", "Tab", "Enter");
  await see("hit rate");

  const write = { calls: [["write_file", { path: "a.txt", content: "a\n" }]] };
  await send("Write", write, { ...write, say: "Once more." }, { say: "Written." });
  await see("Allow write_file?");
  await keys("Shift+Tab", "Shift+Tab", "Shift+Tab", "Shift+Tab", "n", "o", "t", "Enter");
  await see("Once more.");
  assert.match(lastMessage(model), /refused this call: not/);
  await see("Allow write_file?");
  await keys("Shift+Tab", "Enter");
  await see("Written.");
  assert.equal(read("a.txt"), "a\n");
});

test("sessions, the model, the mode and the theme can be switched", async (t) => {
  const { page, model, send, see, press, idle } = await stage(t);
  await send("About comets", { say: "Icy." });
  await see("About comets", "#sessions");
  await see("Icy.");
  await idle();
  await press("New session");
  await see("This is a new session.");
  assert.doesNotMatch(await page.locator("#items").innerText(), /Icy/);
  await idle();
  await page.locator("#sessions").getByText("About comets").click();
  await see("Icy.");

  await page.getByLabel("Model").selectOption("scripted-large");
  await page.getByLabel("Mode", { exact: true }).selectOption("yolo");
  await see("Mode: yolo");
  await send("Go on", { calls: [["bash", { command: "touch made" }]] }, { say: "Ran unasked." });
  await see("Ran unasked.");
  assert.equal(model.requests.at(-1).model, "scripted-large");

  await press("Switch between light and dark");
  await page.reload();
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
});

test("a script's questions of each kind are answered", async (t) => {
  const script = `moonlet.command({ name = "survey", run = function()
    local function ask(event) return moonlet.call("ask", event).text end
    return ask({ kind = "confirm", question = "Ready?" })
      .. ask({ kind = "choice", question = "Which?", choices = { "Io", "Europa" } })
      .. #ask({ kind = "text", question = "Key?", secret = true })
  end })`;
  const { page, send, see, press } = await stage(t, { files: { ".moonlet/lua/survey.lua": script }, args: ["--trust"] });
  await send("/survey");
  await press("Yes");
  await press("Europa");
  await page.locator("input[type=password]").fill("12345");
  await press("Answer");
  await see("yesEuropa5");
});

test("text from the model, a file, a file's name and a fetched page stays text", async (t) => {
  const markup = `<img src=/picture onerror="document.title='ran'"><script>document.title='ran'</script>`;
  const name = `<img src=x onerror=alert(1)>.html`;
  const { page, model, send, see, press, idle, photograph } = await stage(t, {
    ...PROJECT,
    args: ["--allow", "WebFetch(domain:127.0.0.1)"],
    files: { [name]: markup },
    site: { "/guide": `<title>Kepler</title><h1>Third law</h1><p>${markup.replaceAll("<", "&lt;")}</p>${markup}` },
  });
  const picture = `${model.origin}/picture`;
  await send(
    markup,
    { calls: [["web_fetch", { url: model.origin + "/guide" }]] },
    { think: markup, say: `${markup}\n\n![moon](${picture}) [click](javascript:alert%281%29) The end.` },
  );
  await see("The end.");
  await idle();
  assert.deepEqual(await page.locator("#items .prose a[target]").evaluateAll((all) => all.map((a) => a.href)), [picture]);
  await see(markup, "#items .prose");
  await page.locator("#view").getByText(name).click();
  await see(markup, "#view");
  await page.getByRole("link", { name: "Open", exact: true }).click();
  await see(markup, "#view .source");
  assert.equal(await page.locator("img, body script:not(:last-child), [href^=javascript]").count(), 0);

  await press("Pages");
  const frame = page.frameLocator("iframe[sandbox='']");
  await frame.getByRole("heading", { name: "Third law" }).waitFor();
  await frame.getByText(markup).waitFor();
  assert.equal(await frame.locator("img, script").count(), 0);
  await photograph("light-page");
  assert.equal(await page.title(), "moonlet");
  assert.equal(model.visits.includes("/picture"), false);
});

test("an approval spells out characters that would hide a part of the command", async (t) => {
  const { send, see } = await stage(t);
  await send("Go", { calls: [["bash", { command: "touch a\u202e\rb" }]] });
  await see("touch a\\u{202e}\\u{d}b", "#questions dd");
});

test("when moonlet has ended the page says so, and keeps the draft", async (t) => {
  const { page, moonlet, send, see } = await stage(t);
  moonlet.kill();
  await see("connection to moonlet is lost");
  await send("Anyone there?");
  await page.waitForFunction(() => document.getElementById("draft").value === "Anyone there?");
});
