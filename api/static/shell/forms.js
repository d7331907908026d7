// Labelled fields, and forms that keep their drafts and show each error beside its field.
import { el, fill, newId, problem, prose, row } from "./dom.js";
import { draft } from "./drafts.js";

export const input = (name, attributes = {}) => el("input", { name, autocomplete: "off", ...attributes });
export const textarea = (name, text = "", attributes = {}) =>
  el("textarea", { name, rows: 6, spellcheck: "false", autocapitalize: "off", ...attributes }, text);

// An option is a value, or a value and its label.
export function select(name, options, chosen) {
  const option = ([value, label = value]) => el("option", { value, selected: value === chosen && "" }, label);
  return el("select", { name }, options.map((each) => option([each].flat())));
}

export const isTick = (control) => ["checkbox", "radio"].includes(control.type);

export function field(label, control, hint) {
  control.id ||= newId();
  const note = hint && el("div", { class: "hint", id: newId() }, typeof hint === "string" ? prose(hint) : hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  const caption = el("label", { for: control.id }, label);
  return isTick(control) ? el("div", { class: "field tick" }, control, caption, note) : el("div", { class: "field" }, caption, note, control);
}

export const checkbox = (label, name, checked = false, hint = null) => field(label, input(name, { type: "checkbox", checked: checked && "" }), hint);

// Puts a message under a control, or under the `.field` that holds it, until the control is changed.
export function flag(control, message) {
  const note = el("div", { class: "fault", id: newId() }, prose(message));
  const describedBy = () => control.getAttribute("aria-describedby") ?? "";
  (control.closest(".field") ?? control.parentNode).append(note);
  control.setAttribute("aria-invalid", "true");
  control.setAttribute("aria-describedby", `${describedBy()} ${note.id}`.trim());
  for (let fold = control; (fold = fold.parentNode?.closest("details")); ) fold.open = true;
  note.addEventListener("unflag", () => {
    note.remove();
    control.removeAttribute("aria-invalid");
    control.setAttribute("aria-describedby", describedBy().replace(note.id, "").trim());
  });
  control.addEventListener("input", () => note.dispatchEvent(new Event("unflag")), { once: true });
}

export const unflag = (node) => node.querySelectorAll(".fault").forEach((note) => note.dispatchEvent(new Event("unflag")));

// An error for `act` to throw about one control, as the service's own are.
export const invalid = (name, message) => Object.assign(new Error(message), { faults: [{ field: name, message }] });

// A fault belongs to the control whose name is its field, or else the longest start of it.
function controlOf(node, { field }) {
  const fits = ({ name }) => name && (field === name || field.startsWith(`${name}.`) || field.startsWith(`${name}[`));
  return [...node.elements].filter(fits).sort((a, b) => b.name.length - a.name.length)[0];
}

function showError(node, alert, error) {
  const placed = (error.faults ?? []).map((fault) => [controlOf(node, fault), fault]).filter(([control]) => control);
  for (const [control, { field, message }] of placed) flag(control, field === control.name ? message : `${field}: ${message}`);
  if (!placed.length || placed.length < error.faults.length) fill(alert, prose(error.message));
  placed[0]?.[0].focus();
}

// Runs `act` unless the button is still busy. A button that is really disabled would lose the keyboard's focus.
export async function whileBusy(button, act) {
  if (button.hasAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", "true");
  try {
    await act();
  } finally {
    button.removeAttribute("aria-disabled");
  }
}

// `how` is the button's label, or an object with that `label` and any of:
//   draft    a name under which what is typed is kept until `act` succeeds
//   look     "primary", the default, "plain" or "danger"
//   name     the button's name for screen readers
//   confirm  a question to ask first
//   beside   nodes that follow the button
// `act` gets the FormData, the form and the button that was pressed. What it throws is shown, and if it gives false the draft stays.
export function form(how, act, ...controls) {
  const { label, look = "primary", name, confirm, beside, draft: draftName } = typeof how === "string" ? { label: how } : how;
  const button = el("button", { class: look, "aria-label": name }, label);
  const alert = problem();
  const attempt = async (pressed) => {
    fill(alert);
    unflag(node);
    if (confirm && !(await confirmed(confirm, label, look === "primary" ? look : "danger"))) return;
    try {
      if ((await act(new FormData(node), node, pressed)) !== false) forget?.();
    } catch (error) {
      showError(node, alert, error);
    }
  };
  const submit = (event) => {
    event.preventDefault();
    whileBusy(button, () => attempt(event.submitter));
  };
  const node = el("form", { submit }, controls, row(button, beside), alert);
  const forget = draftName ? keepDraft(node, draft(draftName)) : null;
  return node;
}

// A button that does one thing, and shows why if it cannot.
export const action = (label, act, how = {}) => form({ label, look: "plain", ...how }, act);

// For a button inside a form, which it does not submit.
export const button = (label, click, attributes = {}) => el("button", { type: "button", click, ...attributes }, label);

function keepDraft(node, kept) {
  const keyOf = (control) => (isTick(control) ? `${control.name}=${control.value}` : control.name);
  const property = (control) => (isTick(control) ? "checked" : "value");
  const controls = () => [...node.elements].filter(({ name, type }) => name && !["password", "file", "fieldset"].includes(type));
  const values = () => Object.fromEntries(controls().map((control) => [keyOf(control), control[property(control)]]));
  // A control's listeners may add others, which then get their values too.
  const restore = (saved, done = new Set()) => {
    for (let control; (control = controls().find((each) => !done.has(keyOf(each)))); ) {
      done.add(keyOf(control));
      if ((saved[keyOf(control)] ?? control[property(control)]) === control[property(control)]) continue;
      control[property(control)] = saved[keyOf(control)];
      for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
    }
  };
  const [fresh, saved] = [values(), kept.read()];
  const forget = () => {
    kept.clear();
    note.remove();
  };
  const discard = () => {
    restore(fresh);
    forget();
    controls()[0]?.focus();
  };
  const note = el("p", { class: "soft" }, "This is your unsent draft. ", button("Discard it", discard, { class: "quiet" }));
  if (saved) restore(saved);
  if (JSON.stringify(values()) !== JSON.stringify(fresh)) node.prepend(note);
  node.addEventListener("input", () => kept.write(values()));
  return forget;
}

// Gives the value of the button that closes it. A frame may not be allowed the browser's own dialogs.
function dialog(message, ...buttons) {
  const text = el("p", { id: newId() }, message);
  const node = el("dialog", { "aria-labelledby": text.id }, el("form", { method: "dialog" }, text, row(buttons)));
  document.body.append(node);
  node.showModal();
  return new Promise((resolve) => node.addEventListener("close", () => resolve(node.returnValue))).finally(() => node.remove());
}

export const told = (message) => dialog(message, el("button", { class: "primary" }, "OK"));
export const confirmed = async (question, label, look = "danger") =>
  (await dialog(question, el("button", { value: "yes", class: look }, label), el("button", { autofocus: "" }, "Cancel"))) === "yes";
