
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
function drawBlocks() {
  const block = document.activeElement.closest("#blocks > *");
  redrawChildren($("blocks"), state.blocks.map(blockView));
  if (block && !$("blocks").contains(document.activeElement)) (block.isConnected ? block.firstChild : draft).focus();
}
