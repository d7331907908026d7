// Everything on the page is built here, from nodes and text. No user's text is ever parsed as HTML.

// A function among the attributes listens for the event of its name. False and null leave an attribute out.
const builder = (namespace) => (tag, attributes = {}, ...children) => {
  const node = document.createElementNS(`http://www.w3.org/${namespace}`, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return fill(node, children);
};

export const el = builder("1999/xhtml");
export const svg = builder("2000/svg");
export const mathml = builder("1998/Math/MathML");

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

let ids = 0;
export const newId = () => `id-${++ids}`;

export const link = (href, text) => el("a", { href }, text);
export const soft = (...text) => el("p", { class: "soft" }, text);
export const row = (...children) => el("div", { class: "row" }, children);
export const unseen = (...text) => el("span", { class: "unseen" }, text);
// `tone` is good, warning or bad.
export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

export function table(header, rows, caption) {
  const head = el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)));
  const body = rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))));
  return scrolling(el("table", {}, caption && el("caption", {}, caption), el("thead", {}, head), el("tbody", {}, body)));
}

// What is too wide scrolls by itself. It is a stop for the Tab key only while it does.
export function scrolling(content) {
  const box = el("div", { class: "scroll" }, content);
  const overflows = () => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight;
  const observer = new ResizeObserver(() => (overflows() ? box.setAttribute("tabindex", 0) : box.removeAttribute("tabindex")));
  for (const node of [box, content]) observer.observe(node);
  return box;
}

// The service writes its signs in ASCII, and names between backticks.
export const signs = (text) => text.replaceAll("<=", "≤").replaceAll(">=", "≥").replaceAll("->", "→");
export const prose = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", {}, part) : part));
export const problem = (text) => el("div", { class: "problem", role: "alert" }, text && prose(text));

// A node that is filled when its content comes, or else with the reason.
export function later(content) {
  const node = el("div", {}, soft("Loading…"));
  Promise.resolve(content).then((nodes) => fill(node, nodes), (error) => fill(node, problem(error.message)));
  return node;
}

// Built when it is opened, since some hold thousands of entries. `content` may be async.
export function folded(title, content) {
  const details = el("details", {}, el("summary", {}, title));
  details.addEventListener("toggle", () => details.append(later(Promise.resolve().then(content))), { once: true });
  return details;
}

let announcementTimer;

// Says for a few seconds that something has been done, to screen readers too.
export function announce(text) {
  const node = fill(document.getElementById("announcement"), text);
  clearTimeout(announcementTimer);
  announcementTimer = setTimeout(() => fill(node), 5000);
}
