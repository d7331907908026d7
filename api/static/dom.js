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
export const when = (time) => new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });

export function table(header, rows) {
  const head = el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)));
  const body = rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, cell))));
  const whole = el("table", {}, el("thead", {}, head), el("tbody", {}, body));
  return el("div", { class: "scroll", tabindex: 0 }, whole);
}

export const problem = (text) => el("div", { class: "problem", role: "alert" }, text);

// A form that shows what went wrong beneath its button.
export function form(label, act, ...controls) {
  const button = el("button", { class: "primary" }, label);
  const alert = problem();
  const submit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    fill(alert);
    await act(new FormData(event.target)).catch((error) => fill(alert, error.message));
    button.disabled = false;
  };
  return el("form", { submit }, controls, button, alert);
}
