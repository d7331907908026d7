// The controls for each kind of field in a question's `form`.
//
// A builder gets the field, its whole path, and the form: `form.at(path)` is what to show there, and
// `form.reshape(path, change, focus)` changes that value and builds the form again. Each control has
// the `path` of its value, which `form.read` collects.
import { el, newId, row, scrolling, signs, unseen } from "../shell/dom.js";
import { button, field as labelled } from "../shell/forms.js";
import { typed } from "./paths.js";
import { typeset } from "./typeset.js";

const [FIRST_ROWS, ROWS_ON_PAPER] = [3, 12];

export const title = (field) => signs(field.label) + (field.unit ? `, in ${field.unit}` : "") + (field.optional ? " (optional)" : "");
export const group = (legend, ...content) => el("fieldset", { class: "field" }, el("legend", {}, legend), content);

// The keyboard is the usual one, since a phone's number pad has no minus or slash.
export function box(path, form, name, look = "box") {
  const attributes = { class: look, "aria-label": name, autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false", enterkeyhint: "next" };
  return Object.assign(el("input", attributes), { path, value: typed(form.at(path)) });
}

export function menu(path, form, name, options) {
  const node = el("select", { "aria-label": name }, el("option", { value: "" }, "–"), options.map(({ value, label }) => el("option", { value }, label)));
  node.value = typed(form.at(path));
  return Object.assign(node, { path });
}

// A table of controls. Each row is its heading and its cells.
export function grid(columns, rows, above) {
  const head = el("tr", {}, rows[0][0] !== null && el("td"), columns.map((name) => el("th", { scope: "col" }, name)));
  const line = ([name, cells]) => el("tr", {}, name !== null && el("th", { scope: "row" }, name), cells.map((cell) => el("td", {}, cell)));
  return scrolling(el("table", { class: "grid" }, el("thead", {}, above, head), el("tbody", {}, rows.map(line))));
}

// Says that the answer is the empty list, which differs from no answer.
function none(path, form, label) {
  const tick = el("input", { type: "checkbox", input: () => form.reshape(path, () => (tick.checked ? [] : "")) });
  return labelled(label, Object.assign(tick, { path, checked: form.at(path)?.length === 0 && form.at(path) !== "", entry: () => (tick.checked ? [path, []] : null) }));
}

function choices(field, path, form) {
  const [name, chosen] = [newId(), [form.at(path)].flat().map(typed)];
  const entry = () => {
    const values = ticks.filter((tick) => tick.checked).map((tick) => tick.value);
    return [path, field.several && values.length ? values : (values[0] ?? "")];
  };
  const ticks = field.options.map(({ value }) => {
    const tick = el("input", { type: field.several ? "checkbox" : "radio", name, value, checked: chosen.includes(value) && "" });
    return Object.assign(tick, { path, entry });
  });
  const label = (option) => (option.markdown ? [el("b", {}, `${option.value}. `), typeset(option.typeset, option.label)] : option.label);
  const isShort = field.options.every((option) => !option.markdown);
  const nothing = field.several && !field.path.length && none(path, form, "None of these");
  if (nothing) for (const tick of ticks) tick.addEventListener("input", () => (nothing.querySelector("input").checked = false));
  const options = field.options.map((option, index) => labelled(label(option), ticks[index]));
  return group(title(field), el("div", { class: isShort ? "options short" : "options" }, options, nothing));
}

// The cells that one of a table's columns takes in a row: each one's heading, and a maker of its control.
function cellsOf(column) {
  const cell = (heading, ...steps) => ({
    heading,
    make(rowPath, form, rowName) {
      const [path, name] = [[...rowPath, ...column.path, ...steps], [rowName, column.label, heading].filter(Boolean).join(", ")];
      return column.kind === "choices" ? menu(path, form, name, column.options) : box(path, form, name, column.kind === "text" ? "box words" : "box");
    },
  });
  if (column.kind === "vector") return column.entries.map((entry, index) => cell(entry, index));
  if (column.kind === "matrix") return column.rows.flatMap((name, y) => column.columns.map((entry, x) => cell(`${name}: ${entry}`, y, x)));
  return [cell(null)];
}

// It starts with the same few rows whatever the answer, so its length tells nothing.
function rowsTable(field, path, form) {
  const columns = field.columns.map((column) => ({ column, cells: cellsOf(column) }));
  const mayBeEmpty = !field.path.length && columns.every(({ cells }) => cells.length === 1);
  const count = form.isPaper ? ROWS_ON_PAPER : (Array.isArray(form.at(path)) && form.at(path).length) || FIRST_ROWS;
  const reshape = (change, focus) => form.reshape(path, (rows) => change(rows.length ? rows : Array(count).fill("")), [...path, focus]);
  const remove = (index) => reshape((rows) => (count > 1 ? rows.filter((_, own) => own !== index) : [""]), Math.max(Math.min(index, count - 2), 0));
  const line = (_, index) => [
    String(index + 1),
    [
      ...columns.flatMap(({ cells }) => cells.map(({ make }) => make([...path, index], form, `${field.label}, row ${index + 1}`))),
      button("×", () => remove(index), { class: "remove", "aria-label": `Remove row ${index + 1} of ${field.label}` }),
    ],
  ];
  const headings = columns.flatMap(({ column, cells }) => cells.map(({ heading }) => heading ?? title(column)));
  const span = ({ column, cells }) => (cells[0].heading ? el("th", { scope: "colgroup", colspan: cells.length, class: "span" }, column.label) : el("td"));
  const above = columns.some(({ cells }) => cells[0].heading) && el("tr", {}, el("td"), columns.map(span), el("td"));
  const add = (label, last) => button(label, () => reshape((rows) => [...rows, last(rows)], count));
  return group(
    title(field),
    grid([...headings, unseen("Remove")], Array.from({ length: count }, line), above),
    row(add("Add a row", () => ""), headings.length > 2 && add("Repeat the last row", (rows) => structuredClone(rows.at(-1)))),
    mayBeEmpty && none(path, form, "There are none"),
  );
}

const single = (field, path, form) => labelled(title(field), box(path, form, null, "box words"), field.whole && "A whole number.");

export const FIELDS = {
  number: single,
  text: single,
  choices,
  table: rowsTable,
  vector: (field, path, form) =>
    group(title(field), el("div", { class: "entries" }, field.entries.map((entry, index) => el("label", {}, entry, box([...path, index], form, `${field.label}, ${entry}`))))),
  matrix: (field, path, form) =>
    group(title(field), grid(field.columns, field.rows.map((name, y) => [name, field.columns.map((column, x) => box([...path, y, x], form, `${field.label}, ${name}, column ${column}`))]))),
};
