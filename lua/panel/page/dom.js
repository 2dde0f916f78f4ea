// The scripts of this folder are joined into one. All text goes in as text nodes, and never as HTML.
"use strict";

const $ = (id) => document.getElementById(id);
const TOKEN = new URLSearchParams(location.search).get("token");
const state = {};
const ICONS = {
  moon: "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10",
  contrast: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16m3-15v14m3-12v10",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6 6 18",
  left: "M4 5h16v14H4zm5 0v14",
  right: "M4 5h16v14H4zm11 0v14",
  stop: "M7 7h10v10H7z",
  refresh: "M19 9a7.5 7.5 0 1 0 .3 5M19.5 4v5h-5",
  folder: "M4 6h6l2 2h8v10H4z",
  file: "M6 4h8l4 4v12H6zm8 0v4h4",
  done: "M5 13l4 4L19 7",
  failed: "M6 6l12 12M18 6 6 18",
  stopped: "M6 12h12",
  denied: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16M6.5 6.5l11 11",
  job: "M8 6v12l10-6z",
  picture: "M4 5h16v14H4zm0 11 5-5 5 5 2-2 4 4M15 9h.1",
  running: "M12 4a8 8 0 1 0 8 8",
};

// `spec` is a tag and its classes, as in "p.faint". Children that are false or missing are left out.
function el(spec, children = [], properties = {}) {
  const [tag, ...classes] = spec.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  return fill(node, children);
}

function fill(node, children) {
  const fragment = new DocumentFragment();
  for (const child of [children].flat(Infinity)) if (child) fragment.append(child);
  node.replaceChildren(fragment);
  return node;
}

function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  path.setAttribute("d", ICONS[name]);
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", name);
  svg.ariaHidden = "true";
  return fill(svg, path);
}

const button = (spec, label, onclick) => el("button" + spec, label, { type: "button", onclick });
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const address = (route, query) => `${route}?${new URLSearchParams({ ...query, token: TOKEN })}`;

async function request(route, query, options) {
  const response = await fetch(address(route, query), options).catch(() => {
    throw new Error("moonlet does not answer. Is it still running?");
  });
  const answer = await response.json();
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.error), { status: response.status });
}

const answerTo = (route, fields) => request(route, {}, { method: "POST", body: JSON.stringify(fields) });

function complain(text) {
  fill($("problem"), text).hidden = !text;
}

// Resolves to whether it was accepted.
async function post(route, fields = {}) {
  const refusal = await answerTo(route, fields).then(
    () => "",
    (error) => error.message,
  );
  complain(refusal);
  return !refusal;
}

// What this tab looks like, for after a reload. Storage may be full or forbidden.
function kept(key, value) {
  try {
    if (value === undefined) return JSON.parse(sessionStorage.getItem(key));
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    return null;
  }
}

function fileLink(label, path, line) {
  const onclick = (event) => {
    event.preventDefault();
    openSide({ tab: "files", path, line: Number(line) || undefined });
  };
  return el("a.path", label, { href: "#", onclick });
}

// The page may load no picture by its address, so each comes as data.
function picture(id) {
  const image = el("img", [], { alt: "Attached picture" });
  request("/picture", { id }).then(
    ({ media_type, data }) => (image.src = `data:${media_type};base64,${data}`),
    () => image.replaceWith(el("span.tag", "Picture")),
  );
  return image;
}

function webLink(label, href) {
  const properties = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  return /^https?:\/\//i.test(href) ? el("a", label, properties) : label;
}

// The text, with each match of `pattern` replaced by what `convert` makes of it.
function split(text, pattern, convert) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    parts.push(text.slice(end, match.index), convert(match));
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end)];
}
