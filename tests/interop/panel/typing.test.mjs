// Nothing that is typed or pasted is lost.

import assert from "node:assert/strict";
import { test } from "node:test";
import { stage } from "./stage.mjs";

const FOREVER = new Promise(() => {});
const WRITE = { calls: [["write_file", { path: "a.txt", content: "a\n" }]] };
const withScript = (script) => ({ files: { ".moonlet/lua/own.lua": script }, args: ["--trust"] });
const draftIs = (page, text) => page.waitForFunction((text) => document.getElementById("draft").value === text, text);
const saved = (page, text) => page.waitForFunction((text) => JSON.stringify(state.draft).includes(text), text);
const unsent = (page) => page.locator(".unsent").evaluateAll((all) => all.map((node) => node.childNodes[0].textContent));
const imagesIn = ({ messages }) => [messages.at(-1).content].flat().filter(({ type }) => type === "image_url").length;

// Each is a colour, for a picture, or `{text, repeat}`, for a file that is none.
const give = (page, how, ...contents) =>
  page.evaluate(async ([how, contents]) => {
    const transfer = new DataTransfer();
    for (const content of contents) {
      const canvas = new OffscreenCanvas(120, 80);
      Object.assign(canvas.getContext("2d"), { fillStyle: content }).fillRect(0, 0, 120, 80);
      const bytes = content.text?.repeat(content.repeat) ?? (await canvas.convertToBlob());
      transfer.items.add(new File([bytes], "shot.png", { type: "image/png" }));
    }
    const init = { clipboardData: transfer, dataTransfer: transfer, bubbles: true, cancelable: true };
    document.getElementById("draft").dispatchEvent(new (how === "drop" ? DragEvent : ClipboardEvent)(how, init));
  }, [how, contents]);
const showsPictures = (page, within, count) =>
  page.waitForFunction(
    ([within, count]) => [...document.querySelectorAll(within + " img")].filter((img) => img.naturalWidth).length === count,
    [within, count],
  );

test("a draft and a message that is not sent outlast /retry, a switch of session and kill -9", async (t) => {
  const { page, send, see, press, idle, restart } = await stage(t);
  await send("About comets", { say: "Half", until: FOREVER });
  await see("Half");
  await send("Too late");
  await see("Too late", "#waiting");
  await press("Stop");
  await see("Not sent");
  await send("/retry", { say: "Icy." });
  await see("Icy.");
  await idle();
  await see("Too late", ".unsent");

  await page.getByLabel("Message").fill("half a thought");
  await press("New session");
  await see("This is a new session.");
  await idle();
  await page.locator("#sessions").getByText("About comets").click();
  await see("Icy.");
  await saved(page, "half a thought");
  await restart();
  await draftIs(page, "half a thought");
  assert.deepEqual(await unsent(page), ["Too late"]);

  await press("Edit");
  await draftIs(page, "half a thought\nToo late");
  await page.locator(".unsent").waitFor({ state: "detached" });
  await restart("-c");
  await draftIs(page, "half a thought\nToo late");
  assert.deepEqual(await unsent(page), []);
});

test("what waits at a failure or at kill -9 is marked, and can be discarded", async (t) => {
  const { page, send, see, restart } = await stage(t);
  const { promise: until, resolve } = Promise.withResolvers();
  await send("Go", { say: "Looking.", calls: [["list_dir", {}]], until }, { refuse: "bad key" });
  await see("Looking.");
  await send("/name First");
  await see("/name First", "#waiting");
  resolve();
  await see("Not sent");
  await send("Again", { say: "Waiting.", until: FOREVER });
  await see("Waiting.");
  await send("Use metres");
  await see("Use metres", "#waiting");
  await page.waitForFunction(() => state.draft.text === "");
  await restart("-c");
  await see("Use metres", ".unsent");
  assert.deepEqual(await unsent(page), ["/name First", "Use metres"]);
  await page.getByRole("button", { name: "Discard" }).first().click();
  await page.getByText("/name First").waitFor({ state: "detached" });
  assert.equal(await page.getByLabel("Message").inputValue(), "");
});

test("a reason outlasts Esc, a reload, the end of its question and a restart", async (t) => {
  const { page, model, send, see, press, idle, restart } = await stage(t);
  const reason = page.getByLabel("Why not?");
  await send("Write", WRITE, { ...WRITE, say: "Once more." });
  await reason.fill("wrong file");
  await page.keyboard.press("Escape");
  await page.reload();
  await page.waitForFunction(() => typedAnswer() === "wrong file");
  await reason.press("Enter");
  await see("Once more.");
  assert.match(model.requests.at(-1).messages.at(-1).content, /wrong file/);
  await see("denied", ".card");
  assert.doesNotMatch(await page.locator("#items").innerText(), /failed/);

  await reason.fill("still wrong");
  await press("Stop");
  await draftIs(page, "still wrong");
  await idle();
  await send("Write", WRITE);
  await reason.fill("never");
  await saved(page, "never");
  await restart();
  await draftIs(page, "never");
});

test("a secret is stored neither as a draft, nor while it waits, nor as an answer", async (t) => {
  const script = `moonlet.command({ name = "key", run = function()
    return #moonlet.call("ask", { kind = "text", question = "Key?", secret = true }).text
  end })`;
  const { page, send, see, press, stored } = await stage(t, withScript(script));
  await send("Hello", { say: "Hi." });
  await see("Hi.");
  await send("/key");
  await page.locator("input[type=password]").fill("hunter2-answer");
  await send("/secret set WAITING hunter2-waiting");
  await see("/secret set WAITING", "#waiting");
  await page.getByLabel("Message").fill("first\n/secret set DRAFT hunter2-draft");
  await saved(page, "DRAFT");
  await press("Stop");
  await see("Not sent");
  assert.match(stored(), /set DRAFT.*set WAITING/);
  assert.doesNotMatch(stored() + (await page.locator("#items").innerText()), /hunter2/);
  assert.equal(await page.getByLabel("Message").inputValue(), "first\n/secret set DRAFT hunter2-draft");
});

test("with --no-session the draft outlasts a reload, and nothing is stored", async (t) => {
  const { page, stored } = await stage(t, { args: ["--no-session"] });
  await page.getByLabel("Message").fill("private thought");
  await saved(page, "private thought");
  await page.evaluate(() => sessionStorage.clear());
  await page.reload();
  await draftIs(page, "private thought");
  assert.doesNotMatch(stored(), /private/);
});

test("tabs share the draft, and a script adds to it without losing keys that are on their way", async (t) => {
  const script = `moonlet.command({ name = "suggest", run = function()
    return require("std.ui").draft("Run the tests.")
  end })`;
  const { page } = await stage(t, withScript(script));
  const other = await page.context().newPage();
  await other.goto(page.url());
  await page.getByLabel("Message").pressSequentially("One");
  await draftIs(other, "One");

  const held = Promise.withResolvers();
  await page.route(/\/draft/, held.resolve, { times: 1 });
  await page.getByLabel("Message").pressSequentially(" two");
  const request = await held.promise;
  await other.evaluate(() => submit("/suggest"));
  await draftIs(other, "One\nRun the tests.");
  await request.continue();
  for (const tab of [page, other]) await draftIs(tab, "One two\nRun the tests.");
});

test("a message that a reload cuts off is back in the box, unless it has arrived", async (t) => {
  const { page, send, see } = await stage(t);
  const hold = () => new Promise((resolve) => page.route(/\/input/, resolve, { times: 1 }));
  let held = hold();
  await send("Cut off");
  await held;
  await page.reload();
  await draftIs(page, "Cut off");

  held = hold();
  await send("Arrived", { say: "Seen." });
  await (await held).fetch();
  await see("Seen.");
  await page.reload();
  await see("Seen.");
  assert.equal(await page.getByLabel("Message").inputValue(), "");
});

test("a draft is not doubled when a response is lost, and is saved when the connection is back", async (t) => {
  const { page } = await stage(t);
  const held = Promise.withResolvers();
  await page.route(/\/draft/, held.resolve, { times: 1 });
  await page.getByLabel("Message").fill("Hel");
  const request = await held.promise;
  await request.fetch();
  await saved(page, "Hel");
  await page.keyboard.type("lo");
  await request.abort();
  await saved(page, "Hello");
  assert.equal(await page.getByLabel("Message").inputValue(), "Hello");

  await page.waitForFunction(() => !isSaving);
  await page.route(/\/draft/, (route) => route.abort(), { times: 1 });
  await page.keyboard.type("!");
  await page.waitForFunction(() => !isSaving);
  await page.evaluate(() => (new EventSource(events.url).onmessage = events.onmessage));
  await saved(page, "Hello!");
});

test("a reason that one tab sends is not left over in another", async (t) => {
  const { page, send, see } = await stage(t);
  await send("Write", WRITE, { say: "As you wish." });
  await page.getByLabel("Why not?").fill("wrong file");
  await saved(page, "wrong file");
  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.waitForFunction(() => typedAnswer() === "wrong file");
  await page.getByLabel("Why not?").press("Enter");
  await see("As you wish.");
  await other.getByText("As you wish.").waitFor();
  assert.equal(await other.getByLabel("Message").inputValue(), "");
});

test("pictures are pasted, dropped, removed, kept, sent and steered with", async (t) => {
  const { page, model, send, see, press, idle, restart, photograph } = await stage(t);
  await give(page, "paste", "tomato", "teal");
  await give(page, "drop", "gold");
  await showsPictures(page, "#attached", 3);
  await see("Up to 4 pictures of 3.75 MiB");
  await press("Remove picture 2");
  await showsPictures(page, "#attached", 2);
  await page.getByLabel("Message").fill("Compare");
  await saved(page, "Compare");
  await restart();
  await showsPictures(page, "#attached", 2);
  await send("/cost");
  await see("hit rate");
  await idle();

  const { promise: until, resolve } = Promise.withResolvers();
  await send("Compare", { say: "Two colours.", until }, { say: "A third." });
  await see("Two colours.");
  assert.equal(imagesIn(model.requests[0]), 2);
  await showsPictures(page, "#attached", 0);
  await give(page, "paste", "navy");
  await showsPictures(page, "#attached", 1);
  await photograph("light-pictures");
  await press("Steer");
  await see("A picture", "#waiting");
  resolve();
  await see("A third.");
  assert.equal(imagesIn(model.requests[1]), 1);
  await showsPictures(page, ".user", 3);
  await idle();
  await restart("-c");
  await showsPictures(page, ".user", 3);
});

test("a picture that no model would take is refused, with the reason", async (t) => {
  const { page, see } = await stage(t);
  await give(page, "paste", { text: "words", repeat: 1 });
  await see("not a PNG, JPEG, GIF or WebP", "#problem");
  await give(page, "drop", { text: "x", repeat: 4_000_000 });
  await see("3.75 MiB", "#problem");
  await give(page, "paste", "red", "green", "blue", "black", "white");
  await see("Up to 4 pictures", "#problem");
  await showsPictures(page, "#attached", 4);
});
