
// The message box. moonlet keeps a copy of it, since the browser's storage does not outlast a change of port.
const MAX_HINTS = 8;
const MAX_PICTURES = 4;
const MAX_PICTURE_BYTES = 3840 * 1024;
const PICTURE_LIMIT = `Up to ${MAX_PICTURES} pictures of 3.75 MiB each`;
const SAVE_PAUSE_MS = 100;
const AUTHOR = String(Math.random());
const draft = $("draft");
// The last keys before a reload may not have reached moonlet.
const beforeReload = kept("typed") ?? { text: "", base: "" };
// The ids of the draft's pictures.
let attached = [];
// The last copy that moonlet and this page both had.
let agreed;
// What must come before the draft is saved or sent: uploads, and a message on its way.
let pending = Promise.resolve();
let isSaving = false;
// The messages on their way, each with the id of the item that it comes `after`. A reload may cut them off.
const sending = [];

const joined = (first, second) => first + (/[^\n]$/.test(first) && second ? "\n" : "") + second;
const contentOf = ({ text, pictures, answer }) => JSON.stringify([text, pictures, answer]);
const typed = () => ({ text: draft.value, pictures: attached, answer: typedAnswer() });

// Keeps both sides' changes to `base`.
function merged(base, ours, theirs) {
  if (ours === base || ours === theirs) return theirs;
  return joined(ours, theirs.startsWith(base) ? theirs.slice(base.length).replace(/^\n/, "") : theirs);
}

const hasArrived = ({ text, after }) =>
  text && (state.waiting?.includes(text) || [...items.values()].some((item) => item.id > after && item.text === text));

// Takes in what a script, another tab or an earlier run of moonlet has put in the draft.
function takeDraft() {
  const theirs = { pictures: [], ...state.draft };
  if (isSaving || theirs.revision <= agreed?.revision) return;
  // Then it is an earlier state of this very box, from before a reload or a lost response.
  const isOurs = theirs.author && theirs.author === (agreed ? AUTHOR : beforeReload.author);
  let text = isOurs ? draft.value : merged(agreed?.text ?? beforeReload.base, draft.value, theirs.text);
  for (const message of beforeReload.sending?.splice(0).reverse() ?? []) {
    if (!hasArrived(message)) text = joined(message.text, text);
  }
  const known = (isOurs && agreed ? theirs : agreed)?.pictures ?? [];
  attached = [...new Set([...attached, ...theirs.pictures])].filter(
    (id) => !known.includes(id) || (attached.includes(id) && theirs.pictures.includes(id)),
  );
  const [start, end, isAtEnd] = [draft.selectionStart, draft.selectionEnd, draft.selectionStart === draft.value.length];
  if (text !== draft.value) draft.value = text;
  if (!isAtEnd) draft.setSelectionRange(start, end);
  // Only a page that has just loaded takes over the answer. Any other leaves it to the tab in which it is typed.
  const answer = !agreed && (isOurs ? beforeReload.answer : theirs.answer || beforeReload.answer);
  if (answer && !restoreAnswer(answer) && !text.endsWith(answer)) draft.value = joined(text, answer);
  agreed = { ...theirs, answer: agreed ? agreed.answer : theirs.answer };
  drawDraft();
}

async function saveDraft() {
  const now = agreed && { ...typed(), base: agreed.text, author: AUTHOR, sending };
  kept("typed", now ?? { ...beforeReload, text: draft.value });
  if (isSaving || !agreed || contentOf(typed()) === contentOf(agreed)) return;
  isSaving = true;
  await pending;
  const sent = { ...typed(), revision: agreed.revision, author: AUTHOR };
  const answer = await answerTo("/draft", sent).catch((error) => {
    // After a conflict the newer draft arrives as an event, and a lost connection is reported by the event stream.
    if (error.status && error.status !== 409) complain(`The draft is not saved: ${error.message}`);
  });
  if (answer) agreed = { ...sent, ...answer };
  await new Promise((resolve) => setTimeout(resolve, SAVE_PAUSE_MS));
  isSaving = false;
  takeDraft();
  if (answer) saveDraft();
}

function drawAttached() {
  if ($("attached").dataset.ids === String(attached)) return;
  $("attached").dataset.ids = attached;
  const tile = (id, index) => {
    const remove = button("", icon("close"), () => {
      attached = attached.filter((other) => other !== id);
      setDraft(draft.value);
    });
    return el("span.tile", [picture(id), Object.assign(remove, { title: `Remove picture ${index + 1}` })]);
  };
  fill($("attached"), attached.length > 0 && [attached.map(tile), el("span.faint", PICTURE_LIMIT)]);
}

function drawDraft() {
  const start = /^\/(\S*)$/.exec(draft.value)?.[1];
  const matching = start === undefined ? [] : (state.commands ?? []).filter(({ name }) => name.startsWith(start));
  const hint = ({ name, usage, description }) =>
    button(".quiet", [el("code", `/${name} ${usage ?? ""}`), el("span.faint", description)], () => setDraft(`/${name} `));
  fill($("hints"), matching.slice(0, MAX_HINTS).map(hint));
  draft.style.height = "0";
  draft.style.height = draft.scrollHeight + "px";
  $("send").disabled = !draft.value.trim() && !attached.length;
  drawAttached();
  saveDraft();
}

function setDraft(text) {
  draft.value = text;
  draft.focus();
  drawDraft();
}

const addToDraft = (text) => setDraft(joined(draft.value, text));

async function upload(file) {
  if (attached.length >= MAX_PICTURES || file.size > MAX_PICTURE_BYTES) {
    throw new Error(`${file.name} is not attached. ${PICTURE_LIMIT} can go with a message.`);
  }
  const reader = new FileReader();
  await new Promise((resolve) => Object.assign(reader, { onloadend: resolve }).readAsDataURL(file));
  const { id } = await answerTo("/picture", { data: reader.result?.split(",")[1] ?? "" });
  attached = [...new Set([...attached, id])];
  drawDraft();
}

function attach(files) {
  complain("");
  for (const file of files) pending = pending.then(() => upload(file)).catch((error) => complain(error.message));
}

function submit(text, pictures) {
  followsEnd = true;
  return post("/input", { text, pictures });
}

// The box is emptied at once, for the next message, but moonlet's copy only when it has this one.
$("composer").onsubmit = (event) => {
  event.preventDefault();
  const text = draft.value;
  sending.push({ text, after: Math.max(0, ...items.keys()) });
  pending = pending.then(async () => {
    const isCommand = text.startsWith("!") || state.commands?.some(({ name }) => text.split(/\s/)[0] === "/" + name);
    const pictures = isCommand ? [] : attached;
    const isBlank = !text.trim() && !pictures.length;
    // It may be only the response that was lost.
    const isDone = isBlank || (await submit(text, pictures)) || hasArrived(sending[0]);
    if (isDone) attached = attached.filter((id) => !pictures.includes(id));
    else draft.value = joined(text, draft.value);
    sending.shift();
    drawDraft();
  });
  setDraft("");
};
draft.oninput = drawDraft;
draft.onkeydown = (event) => {
  const hint = $("hints").firstChild;
  if (event.shiftKey || event.isComposing || !(event.key === "Enter" || (event.key === "Tab" && hint))) return;
  event.preventDefault();
  event.key === "Tab" ? hint.click() : $("composer").requestSubmit();
};

// A copy from a spreadsheet or a document comes with a picture of itself, but its text is what is meant.
document.onpaste = (event) => {
  const { files, types } = event.clipboardData;
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
  event.preventDefault();
  attach(files);
};
ondragover = (event) => void (event.dataTransfer.types.includes("Files") && event.preventDefault());
ondrop = (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  attach(event.dataTransfer.files);
};
$("attach").onclick = () => $("picker").click();
$("picker").onchange = ({ target }) => {
  attach(target.files);
  target.value = "";
  draft.focus();
};
