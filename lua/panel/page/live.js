
// What scripts show through std/ui.lua.

const rowsView = (rows) =>
  el(
    "ul.rows",
    rows.map(({ text, style, action }) => {
      const act = action && button("", action.label, (event) => event.detail < 2 && submit(action.input));
      if (act) act.title = action.input;
      return el("li", [el("span", revealed(text), { className: style ?? "" }), act]);
    }),
  );

// What the user folded or unfolded. A title's first word names its block, since the rest tends to be a count.
const blockFolds = kept("blocks") ?? {};

function blockView({ title, rows, folded }) {
  const name = /\p{L}*/u.exec(title)[0];
  if (!rows.length) return el("p.block", title);
  const onclick = ({ target }) => kept("blocks", Object.assign(blockFolds, { [name]: !target.closest("details").open }));
  const summary = el("summary", el("span.subject", title, { title }), { onclick });
  return el("details.block", [summary, rowsView(rows)], { open: blockFolds[name] ?? !folded });
}

// Only what has changed is replaced, so that a button stays under the pointer and keeps the focus.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!old.matches?.("#blocks, details, ul, li") || old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  const [olds, children] = [[...old.childNodes], [...fresh.childNodes]];
  if (old.matches("details")) old.open = fresh.open;
  children.forEach((child, index) => (olds[index] ? patch(olds[index], child) : old.append(child)));
  for (const extra of olds.slice(children.length)) extra.remove();
}

function drawBlocks() {
  const block = document.activeElement.closest("#blocks > *");
  patch($("blocks"), el("div", state.blocks.map(blockView), { id: "blocks" }));
  if (block && !$("blocks").contains(document.activeElement)) (block.isConnected ? block.firstChild : draft).focus();
}
