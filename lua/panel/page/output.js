
const outputView = (item) => el("pre.output", linked(item.text));
