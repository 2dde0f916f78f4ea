
async function changesView() {
  const { branch, files, withheld, omitted } = await request("/changes");
  const total = (key) => files.reduce((sum, file) => sum + (file[key] ?? 0), 0);
  const rows = files.map(async (file) => {
    const summary = el("summary", [
      el("abbr." + file.status, file.status[0].toUpperCase(), { title: file.status }),
      el("span.subject", [file.from && `${file.from} → `, file.path]),
      counts(file) || el("span.faint", file.binary && "binary"),
      file.status !== "deleted" && fileLink("Open", `${state.workspace}/${file.path}`),
    ]);
    const row = el("details.change", summary, { open: place.unfolded[file.path] === true });
    row.dataset.path = file.path;
    const load = async () => {
      if (!row.open || row.children.length > 1) return;
      const body = row.appendChild(el("div"));
      const { diff, note } = await request("/diff", { path: file.path }).catch((error) => ({ note: error.message }));
      fill(body, note ? blank(note) : diffView(diff, file.path));
    };
    row.ontoggle = () => {
      place.unfolded[file.path] = row.open;
      kept("place", place);
      load();
    };
    await load();
    return row;
  });
  return [
    bar([
      el("span.tag", branch ?? "detached"),
      el("span.subject", plural(files.length, "changed file")),
      counts({ added: total("added"), removed: total("removed") }),
    ]),
    await Promise.all(rows),
    !files.length && !withheld && blank("Nothing has changed since the last commit."),
    withheld > 0 && blank(`The rules keep ${plural(withheld, "file")} from being shown.`),
    omitted > 0 && blank(`Too many to list: ${omitted} more.`),
  ];
}
