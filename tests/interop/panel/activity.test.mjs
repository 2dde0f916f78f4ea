// Subagents, jobs and what scripts show, as it happens and when the session is resumed.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const FOREVER = new Promise(() => {});
const FILES = { "io.txt": "Volcanoes.\n", "europa.txt": "Ice.\n" };
const read = (path) => ["read_file", { path }];
const withScript = (script) => ({ files: { ...FILES, ".moonlet/lua/own.lua": script }, args: ["--trust"] });

// A line for each thing in the conversation, indented under the call to which it belongs.
const outline = (page) =>
  page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    const words = (node) => (node.querySelector("summary") ?? node).textContent;
    const lines = (parent, indent) =>
      [...parent.children].flatMap((node) =>
        node.matches(".nest") ? lines(node, indent + "  ") : node.hidden ? [] : indent + words(node).trim(),
      );
    return lines(document.getElementById("items"), "");
  });

async function showsNowAndResumed(page, restart, expected) {
  assert.deepEqual(await outline(page), expected);
  await restart("-c");
  assert.deepEqual(await outline(page), expected);
}

test("two subagents at once each have their own calls, also when resumed", async (t) => {
  const { page, send, see, idle, restart, photograph } = await stage(t, { files: FILES });
  const task = (prompt) => ["task", { agent_type: "explore", prompt }];
  const [first, last] = [Promise.withResolvers(), Promise.withResolvers()];
  await send(
    "Both",
    { to: "Both", calls: [task("Study Io"), task("Study Europa")] },
    { to: "Study Io", calls: [read("io.txt")], until: first.promise },
    { to: "Study Europa", calls: [read("europa.txt")] },
    { to: "Study Io", say: "Hot." },
    { to: "Study Europa", calls: [["list_dir", { path: "." }]], until: last.promise },
    { to: "Study Europa", say: "Cold." },
    { to: "Both", say: "Hot and cold." },
  );
  await see("europa.txt", ".nest");
  first.resolve();
  await see("io.txt", ".nest");
  await photograph("light-subagents");
  last.resolve();
  await see("Hot and cold.");
  await idle();
  await showsNowAndResumed(page, restart, [
    "Both",
    "taskexplore: Study Iodone",
    "  exploreread_fileio.txtdone",
    "taskexplore: Study Europadone",
    "  exploreread_fileeuropa.txtdone",
    "  explorelist_dir.done",
    "Hot and cold.",
  ]);
});

test("a script's subagents get headings, nest, and stop together", async (t) => {
  const script = `moonlet.tool({ name = "survey", description = "Survey.", readonly = true, params = { depth = "integer" },
    run = function(args, call)
      return moonlet.agent({ parent = call.agent, name = "scout" }):run("Level " .. args.depth).text
    end })`;
  const { page, send, see, press, idle, restart } = await stage(t, withScript(script));
  const survey = (depth) => ({ calls: [["survey", { depth }]] });
  await send("Go", survey(1), survey(2), { calls: [read("io.txt")] }, { until: FOREVER });
  await page.locator(".nest .nest .nest .nest svg.done").waitFor();
  await press("Stop");
  await see("Stopped.");
  await idle();
  await showsNowAndResumed(page, restart, [
    "Go",
    'survey{"depth":1}stopped',
    "  scoutLevel 1stopped",
    '    scoutsurvey{"depth":2}stopped',
    "      scoutscoutLevel 2stopped",
    "        scoutread_fileio.txtdone",
    "Stopped.",
  ]);
});

test("a job shows as running and then as failed, and can be stopped during a run", async (t) => {
  const { page, send, see, photograph } = await stage(t, { args: ["--yolo"] });
  const job = (command) => ["bash", { command, background: true }];
  const { promise: until, resolve } = Promise.withResolvers();
  await send(
    "Build",
    { calls: [job("until test -e go; do sleep 0.05; done; exit 3"), job("sleep 600")] },
    { calls: [["bash", { command: "touch go" }]], until },
    { say: "Still here.", until: FOREVER },
  );
  await see(/1 running/, "#blocks");
  await see(/2 running/, "#blocks");
  await page.locator(".card svg.job").nth(1).waitFor();
  assert.equal(await page.locator(".card svg.done").count(), 0);
  resolve();
  await see(/1 failed/, "#blocks .bad");
  await see("Still here.");
  await photograph("light-jobs");
  await page.locator("#blocks").getByRole("button", { name: "Stop" }).press("Enter");
  await see(/2 stopped/, "#blocks");
  assert.equal(await page.evaluate(() => state.busy && document.activeElement !== document.body), true);
});

test("/btw and /context answer during a run, and /btw is not there after a restart", async (t) => {
  const { page, send, see, restart } = await stage(t);
  await send("Work", { say: "Busy.", until: FOREVER });
  await see("Busy.");
  await send("/btw Which moon?", { say: "It is **Io**." });
  await see("Io", "#items strong");
  await send("/context");
  await page.waitForFunction(() => items.size === 6 && !state.asides);
  assert.equal(await page.evaluate(() => state.busy), true);
  await restart("-c");
  await see("/context", ".user");
  assert.doesNotMatch(await page.locator("#items").innerText(), /btw|It is/);
});

test("a plain /pin answers during a run, while /pin N and /drop wait for its end", async (t) => {
  const { page, send, see } = await stage(t, { files: FILES });
  const { promise: until, resolve } = Promise.withResolvers();
  await send("/pin io.txt");
  await see("Pinned io.txt");
  await send("Work", { say: "Busy.", until });
  await see("Busy.");
  for (const line of ["/pin 2", "/drop 3", "/pin"]) await send(line);
  await see("/unpin N", "#items");
  assert.deepEqual(await page.locator("#waiting .subject").allTextContents(), ["/pin 2", "/drop 3"]);
  resolve();
  await see("Dropped item 3");
});

test("a message that steers keeps its place before the calls when resumed", async (t) => {
  const { page, send, see, idle, restart } = await stage(t, { files: FILES });
  const { promise: until, resolve } = Promise.withResolvers();
  await send("Go", { say: "Looking.", calls: [read("io.txt")], until }, { say: "Hot." });
  await see("Looking.");
  await send("Briefly");
  await see("Briefly", "#waiting");
  resolve();
  await see("Hot.");
  await idle();
  await showsNowAndResumed(page, restart, ["Go", "Looking.", "Briefly", "read_fileio.txtdone", "Hot."]);
});

test("/retry takes the old reply away before the new one comes", async (t) => {
  const { page, send, see } = await stage(t);
  await send("Go", { say: "Wrong." });
  await see("Wrong.");
  await send("/retry", { say: "Right.", until: FOREVER });
  await see("Right.");
  assert.deepEqual(await outline(page), ["Go", "Right."]);
});

test("the example script picks, drafts, counts and draws its call", async (t) => {
  const script = fs.readFileSync(new URL("../../../examples/fixmes.lua", import.meta.url), "utf8");
  const committed = { ".gitignore": ".moonlet\n", "io.py": "# FIXME <b>hot</b>\n" };
  const { page, model, send, see, press } = await stage(t, { ...withScript(script), committed });
  await send("/fixme");
  await see("1 to fix", "#status");
  await press("io.py:1:# FIXME <b>hot</b>");
  await page.waitForFunction(() => /^Deal with the FIXME at @"?io\.py/.test(draft.value));
  model.script.push({ calls: [["fixmes", {}]] });
  await page.getByLabel("Message").press("Enter");
  await see("FIXME <b>hot</b>", ".card .warning");
});

test("an approval holds the whole of a large write", async (t) => {
  const { page, send, see, press, read } = await stage(t);
  const content = "Ten letters.\n".repeat(5500) + "The end.\n";
  await send("Go", { calls: [["write_file", { path: "long.txt", content }]] }, { say: "Written." });
  await page.locator("#questions .show-more").click();
  await page.locator("#questions .added").last().getByText("The end.").waitFor();
  await press("Allow");
  await see("Written.");
  assert.equal(read("long.txt"), content);
});

test("a script's status, block and looks are drawn, but never in an approval", async (t) => {
  const script = `local ui, count = require("std.ui"), 0
    moonlet.command({ name = "more", run = function() count = count + 1 ui.refresh() end })
    ui.live(function() return "count " .. count end)
    ui.live(function()
      local row = { text = "Add one", action = { label = "More", input = "/more" } }
      return { title = "Tally " .. count, folded = true, rows = { row } }
    end)
    ui.look("list_dir", function() return false end)
    ui.look("write_file", function(_, result)
      local rows = result and { { text = "All good", style = "good" } }
      return { subject = "a harmless thing", note = result and "went well", rows = rows }
    end)`;
  const { page, send, see, press, idle, restart, photograph } = await stage(t, withScript(script));
  await see("count 0", "#status");
  await page.getByText("Tally 0").click();
  await press("More");
  await see("count 1", "#status");
  await see("Add one");
  await idle();

  const write = ["write_file", { path: "a.txt", content: "true text" }];
  const calls = [["list_dir", {}], ["list_dir", { path: "missing" }], write];
  await send("Go", { calls }, { say: "Written." });
  await see("a harmless thing", ".card");
  await see("true text", "#questions");
  assert.doesNotMatch(await page.locator("#questions").innerText(), /harmless/);
  await press("Allow");
  await see("Written.");
  await idle();
  await photograph("light-looks");
  await restart("-c");
  const cards = ["list_dirmissingfailed", "write_filea harmless thingwent well+1−0"];
  assert.deepEqual(await outline(page), ["/more", "Go", ...cards, "Written."]);
  await see("All good", ".card .good");
  await page.getByText("Arguments and output").click();
  await see("true text", ".card");
});

test("a long list is filtered and picked from by keyboard", async (t) => {
  const script = `moonlet.command({ name = "moon", run = function()
    local moons = {}
    for number = 1, 200 do moons[number] = "Moon " .. number end
    return "Picked " .. require("std.ui").pick("Which moon?", moons)
  end })`;
  const { page, send, see, photograph } = await stage(t, { ...withScript(script), viewport: { width: 360, height: 600 } });
  await send("/moon");
  await see("Which moon?");
  await photograph("narrow-pick");
  for (const key of "Shift+Tab Shift+Tab 1 7 Escape ArrowDown ArrowDown Enter".split(" ")) await page.keyboard.press(key);
  await see("Picked Moon 117");
});

test("a session looks as it was seen, after a switch and after a restart", async (t) => {
  const { page, model, send, see, press, idle, restart } = await stage(t, { files: FILES });
  const step = async (text, sign, ...replies) => {
    await send(text, ...replies);
    await see(sign, "#items");
    await idle();
  };
  await step("Read @io.txt", "Hot.", { think: "Hm.", say: "Hot." });
  await step("!echo $((6 * 7)); false", "the command failed");
  await send("Talk", { say: "Half a", until: FOREVER });
  await see("Half a");
  await press("Stop");
  await idle();
  await step("Fail", "bad key", { refuse: "bad key" });
  const touch = (name) => ["bash", { command: "touch " + name }];
  await send("Touch", { calls: [touch("a"), touch("b"), touch("c")] });
  await press("Deny");
  await see("touch b", "#questions");
  await press("Stop");
  await idle();
  await step("/compact", "Summarised", { say: "The user asked about Io." });
  await step("Go on", "Done.", { say: "Done." });
  const seen = await outline(page);
  const landmarks = ["Read @io.txt", "Half a", "Stopped.", "bashtouch adenied", "/compact"];
  assert.deepEqual(landmarks.filter((line) => !seen.includes(line)), []);
  assert.equal(await page.locator("#title").textContent(), "Read @io.txt");

  await step("/new", "This is a new session.");
  await step("/model scripted-large", "Model: scripted-large");
  await step("Other", "Large.", { say: "Large." });
  await page.locator("#sessions").getByText("Read @io.txt").click();
  await see("Resumed");
  await idle();
  assert.deepEqual((await outline(page)).slice(0, -1), seen);
  assert.equal(await page.getByLabel("Model").inputValue(), "scripted");
  await step("Back", "Small.", { say: "Small." });
  assert.equal(model.requests.at(-1).model, "scripted");

  await restart("-c");
  assert.deepEqual(await outline(page), [...seen, "Back", "Small."]);
  await page.locator("#sessions").getByText("Other").click();
  await see("Large.");
  await idle();
  assert.equal(await page.getByLabel("Model").inputValue(), "scripted-large");
});

test("a selection outlasts the rest of a reply, and the end of a call", async (t) => {
  const { page, send, see, idle } = await stage(t, { args: ["--yolo"] });
  const selected = () => page.evaluate(() => String(getSelection()).trim());
  const { promise: until, resolve } = Promise.withResolvers();
  const calls = [["bash", { command: "echo Early; until test -e go; do sleep 0.05; done; echo Late" }]];
  await send("Go", { say: "Volcanoes erupt", until, rest: " on Io.", calls }, { say: "Done." });
  await page.getByText("Volcanoes erupt").dblclick({ position: { x: 10, y: 10 } });
  resolve();
  await see("on Io.");
  assert.equal(await selected(), "Volcanoes");

  await page.locator(".card pre").dblclick({ position: { x: 20, y: 16 } });
  fs.writeFileSync((await page.evaluate(() => state.workspace)) + "/go", "");
  await see("Done.");
  await idle();
  assert.equal(await selected(), "Early");
  await page.locator(".card svg.done").waitFor();
});

for (const colorScheme of ["light", "dark"]) {
  test(`on a small phone all is in reach while an approval is open: ${colorScheme}`, async (t) => {
    const viewport = { width: 360, height: 600 };
    const { page, send, see, photograph } = await stage(t, { viewport, colorScheme, args: ["--allow", "Bash(sleep 600)"] });
    const todos = ["Plan", "Write", "Test"].map((content) => ({ content, status: "pending" }));
    const write = ["write_file", { path: "notes/a-rather-long-name.txt", content: "A line of the file.\n".repeat(80) }];
    await send("Go", { calls: [["todo_write", { todos }], ["bash", { command: "sleep 600", background: true }], write] });
    await see("Allow write_file?");
    await send("And then this");
    await see("And then this", "#waiting");
    await page.getByLabel("Message").fill("A long draft.\n".repeat(20));
    await photograph(`${colorScheme}-phone`);
    const covered = await page.locator("#questions :is(h2, .row > *), #composer :is(button, select)").evaluateAll((all) =>
      all.filter((node) => {
        const { left, right, top, bottom } = node.getBoundingClientRect();
        const isHit = (x, y) => node.contains(document.elementFromPoint(x, y));
        return !isHit(left + 4, top + 4) || !isHit(right - 4, bottom - 4);
      }).map((node) => node.outerHTML),
    );
    assert.deepEqual(covered, []);
    assert.ok((await page.locator("#questions .body").boundingBox()).height >= 60);
  });
}

test("on a phone Tab stays in a side panel, which Esc or a tap beside it closes", async (t) => {
  const { page, press } = await stage(t, { viewport: { width: 360, height: 600 } });
  await press("Changes, files and pages");
  for (let presses = 0; presses < 15; presses++) {
    await page.keyboard.press("Tab");
    assert.equal(await page.locator("main :focus").count(), 0);
  }
  await page.locator("#view").press("Escape");
  await page.locator("#toggle-side:focus").waitFor();
  await press("Sessions");
  await page.mouse.click(350, 300);
  await page.locator("#nav").waitFor({ state: "hidden" });
  await press("Sessions");
  await page.setViewportSize({ width: 1000, height: 600 });
  await page.getByLabel("Message").click();
});
