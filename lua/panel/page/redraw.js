
// Drawing anew in place, so that the focus, the scroll and the selection stay.

// Like `fill`, but a child that stays is not taken out of the page meanwhile.
function arrange(parent, children) {
  const wanted = new Set([children].flat(Infinity).filter(Boolean));
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  for (const [index, child] of [...wanted].entries()) {
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index]);
  }
  return parent;
}

// Makes the children of `node`, from the one at `first`, like `content`. What is the same stays.
function patchChildren(node, content, first = 0) {
  let old = node.childNodes[first];
  for (const fresh of content) {
    const next = old?.nextSibling;
    if (!old) {
      node.append(fresh);
    } else if (old instanceof Text && fresh instanceof Text) {
      if (fresh.data.startsWith(old.data)) fresh.length > old.length && old.appendData(fresh.data.slice(old.length));
      else old.data = fresh.data;
    } else if (old.cloneNode().isEqualNode(fresh.cloneNode())) {
      patchChildren(Object.assign(old, fresh, { onclick: fresh.onclick }), [...fresh.childNodes]);
    } else {
      old.replaceWith(fresh);
    }
    old = next;
  }
  while (old?.nextSibling) old.nextSibling.remove();
  old?.remove();
}

function textBefore(root, node, offset) {
  const range = new Range();
  range.setStart(root, 0);
  range.setEnd(node, offset);
  return range.toString();
}

// The place in `root` that has `before` before it, but for marks such as `**` that have turned into a style since.
function placeAfter(root, before, isStart) {
  const text = root.textContent;
  let offset = 0;
  for (let index = 0; index < before.length; index++) if (before[index] === text[offset]) offset++;
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { length } = walker.currentNode;
    if (isStart ? offset < length : offset <= length) return [walker.currentNode, offset];
    offset -= length;
  }
  return [root, root.childNodes.length];
}

// Changes the children in place. The selection stays on its words, even if they are in other nodes now.
function redrawChildren(node, content, first) {
  const selection = getSelection();
  const ends = () => [
    [selection.anchorNode, selection.anchorOffset],
    [selection.focusNode, selection.focusOffset],
  ];
  const textsBefore = () => ends().map((end) => (node.contains(end[0]) ? textBefore(node, ...end) : null));
  const wanted = node.isConnected ? textsBefore() : [];
  patchChildren(node, [...el("div", content).childNodes], first);
  if (wanted.every((text) => text === null)) return;
  const moved = textsBefore().map((text, index) => text !== wanted[index]);
  if (!moved.includes(true)) return;
  const placeOf = (index) => placeAfter(node, wanted[index], wanted[index].length < wanted[1 - index]?.length);
  selection.setBaseAndExtent(...ends().flatMap((end, index) => (moved[index] ? placeOf(index) : end)));
}
