// Everything on the page is built here, from nodes and text. Nothing is ever parsed as HTML.

export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

export const link = (href, text) => el("a", { href }, text);
export const soft = (...text) => el("p", { class: "soft" }, text);
export const field = (text, control) => el("label", {}, text, control);
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function table(header, rows) {
  const head = el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)));
  const body = rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell))));
  const whole = el("table", {}, el("thead", {}, head), el("tbody", {}, body));
  return el("div", { class: "scroll", tabindex: 0 }, whole);
}

// The service writes names between backticks.
export const prose = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", {}, part) : part));
export const problem = (text) => el("div", { class: "problem", role: "alert" }, text && prose(text));

// Built when it is opened, since some hold thousands of entries.
export function folded(title, content) {
  const details = el("details", {}, el("summary", {}, title));
  details.addEventListener("toggle", () => details.append(el("div", {}, content())), { once: true });
  return details;
}

// A form that shows what went wrong beneath its button.
export function form(label, act, ...controls) {
  const button = el("button", { class: "primary" }, label);
  const alert = problem();
  const submit = async (event) => {
    event.preventDefault();
    // A button that is really disabled loses the keyboard's focus.
    if (button.hasAttribute("aria-disabled")) return;
    button.setAttribute("aria-disabled", "true");
    fill(alert);
    await act(new FormData(event.target)).catch((error) => fill(alert, prose(error.message)));
    button.removeAttribute("aria-disabled");
  };
  return el("form", { submit }, controls, button, alert);
}
