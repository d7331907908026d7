// An answer in its question's form: to fill in, to read, or blank on paper.
import { counted, el, fill, soft, table } from "../shell/dom.js";
import { button, field as labelled } from "../shell/forms.js";
import { isNested } from "../params/json.js";
import { FIELDS } from "./fields.js";
import { layers } from "./layers.js";
import { filled, typed, valueAt, withValue } from "./paths.js";
import { tree } from "./tree.js";

const BUILDERS = { ...FIELDS, layers, tree };
// An answer with more numbers than this comes from a program.
const MOST_BOXES = 400;
const LONGEST_SHOWN = 2000;

function boxesIn(field) {
  if (field.kind !== "layers") return field.entries?.length ?? (field.rows ? field.rows.length * field.columns.length : 1);
  const widths = [field.inputs, ...field.layers.map(({ units }) => units)].map((names) => names.length);
  return widths.slice(1).reduce((sum, width, depth) => sum + width * widths[depth], 0);
}

// The node sends "input" when its answer changes.
export function answerForm(fields, first, { isPaper = false } = {}) {
  const node = el("div", { class: "answer" });
  const isTooLarge = fields.reduce((sum, field) => sum + boxesIn(field), 0) > MOST_BOXES;
  const takesFile = !isPaper && (isTooLarge || fields.some(({ activations }) => activations?.length));
  const controls = () => [...node.querySelectorAll("input, select, button")];
  let shown, parts, fileText;

  // With `all`, also what was typed in fields that are not asked for at present.
  function read({ all = false } = {}) {
    if (fileText) return fileText;
    const entries = controls().filter((control) => control.path && (all || !control.closest("[hidden]")));
    const pairs = entries.map((control) => (control.entry ? control.entry() : [control.path, control.value])).filter(Boolean);
    return pairs.reduce((whole, [path, value]) => withValue(whole, path, value), "");
  }

  // The service cuts a name that holds a dot into steps, so paths are compared as text.
  const key = (steps) => steps.map((step) => `${step}.`).join("");
  const controlsIn = (path) => controls().filter((control) => control.path && !control.closest("[hidden]") && key(control.path).startsWith(key(path)));

  // The control for a path: its own, or the first empty one within it, or the nearest around it.
  function controlAt(path) {
    const within = controlsIn(path);
    return within.find(({ value }) => !value) ?? within[0] ?? (path.length ? controlAt(path.slice(0, -1)) : null);
  }

  function reshape(path, change, focus) {
    const [whole, place] = [read({ all: true }), controls().indexOf(document.activeElement)];
    show(withValue(whole, path, change(valueAt(whole, path))));
    (focus ? controls().find((control) => focus.every((step, index) => control.path?.[index] === step)) : controls()[place])?.focus();
    node.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function showAskedFields() {
    const whole = !isPaper && fields.some(({ when }) => when) && read({ all: true });
    if (whole) parts.forEach((part, index) => (part.hidden = Boolean(fields[index].when) && valueAt(whole, fields[index].when.path) !== fields[index].when.value));
  }

  function fileControls() {
    if (fileText) return el("p", {}, `Your answer is a file of ${counted(fileText.length, "character")}. `, button("Remove it", () => reshape([], () => ""), { class: "quiet" }));
    const change = ({ target }) => target.files[0]?.text().then((text) => reshape([], () => text));
    return labelled(isTooLarge ? "The file that your program wrote" : "Or a file that your program wrote", el("input", { type: "file", change }), "It holds this one answer, laid out as in the answers file at the foot of this page.");
  }

  function show(value) {
    shown = value;
    fileText = takesFile && typeof value === "string" && value;
    const form = { at: (path) => valueAt(shown, path), reshape, isPaper };
    const onlyIf = ({ when }) => isPaper && when && soft(`If ${when.value}:`);
    parts = fileText || isTooLarge ? [] : fields.map((field) => el("div", {}, onlyIf(field), BUILDERS[field.kind](field, field.path, form)));
    fill(node, parts, takesFile && fileControls(), isPaper && isTooLarge && soft("Hand this in as a file."));
    showAskedFields();
  }

  node.addEventListener("input", showAskedFields);
  // Enter only goes on to the next control, since sending the form would use an attempt.
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target.tagName !== "INPUT" || event.target.type === "file") return;
    event.preventDefault();
    const usable = controls().filter((control) => !control.closest("[hidden]") && !control.matches(".remove"));
    (usable[usable.indexOf(event.target) + 1] ?? node.closest("form")?.querySelector("button.primary"))?.focus();
  });
  show(first);
  return { node, read, show, controlAt, controlsIn };
}

// Whether the form shows all of a value, which may have been written in another way that the grader reads.
export const fits = (form, value) => String(filled(form.read()).join().match(/[^,() ]+/g)?.sort()) === String(filled(value).join().match(/[^,() ]+/g)?.sort());

// An answer to read: in its form if it fits, and else as lists and tables.
export function writtenAnswer(fields, value) {
  const form = answerForm(fields, value);
  if (!isNested(value) && fields[0].kind !== "choices") return outline(value);
  if (!fits(form, value)) return outline(value);
  form.node.querySelectorAll("button, .field:has(> [type=file], > .hint + [type=file])").forEach((each) => each.remove());
  form.node.querySelectorAll("input, select").forEach((control) => (control.matches(".box") ? control.replaceWith(el("span", { class: "box" }, control.value)) : (control.disabled = true)));
  form.node.classList.add("written");
  return form.node;
}

function outline(value) {
  if (!isNested(value) || (Array.isArray(value) && !value.some(isNested))) {
    const text = value?.length === 0 ? "none" : typed(value);
    return el("div", { class: "as-written" }, text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text);
  }
  if (Array.isArray(value)) return table(["No.", "Entry"], value.slice(0, MOST_BOXES).map((item, index) => [index + 1, outline(item)]));
  return el("dl", {}, Object.entries(value).map(([name, item]) => [el("dt", {}, name), el("dd", {}, outline(item))]));
}
