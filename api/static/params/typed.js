// Parameters that are typed as text: a value, a list, rows, or JSON.
// Each function gives a format: its `label`, whether a value `fits` it, and how to `build` its editor.
import { counted, el, fill } from "../shell/dom.js";
import { field, input, invalid, textarea } from "../shell/forms.js";
import { ANY_CELL, fitsCell, lines, readCell, readRow, readRows, readValue, split, writeCell, writeRow, writeRows } from "./cells.js";
import { isObject, isVerbatim, spread, stringify, verbatim } from "./json.js";

const MOST_LINES = 16;

// An empty control leaves its parameter out. `tally` says under the control how its text is understood.
function textFormat({ fits, write, read, help, isTall, tally, suggestions, ...names }) {
  function build(place, value) {
    const text = value == null ? "" : write(value);
    const placeholder = place.default == null || !fits(place.default) || !stringify(place.default).match(/\w/) ? null : write(place.default);
    const control = isTall ? textarea(place.path, text, { placeholder, wrap: tally && "off" }) : input(place.path, { value: text, placeholder, spellcheck: "false", autocapitalize: "off" });
    const node = field(place.label, control, [place.hint, help].filter(Boolean).join(" "));
    if (suggestions) {
      control.setAttribute("list", `${control.id}-list`);
      node.append(el("datalist", { id: `${control.id}-list` }, suggestions.map((each) => el("option", { value: each }))));
    }
    const editor = {
      node,
      read() {
        try {
          return control.value.trim() ? read(control.value) : undefined;
        } catch (error) {
          throw invalid(place.path, error.message);
        }
      },
    };
    if (isTall) grow(control, node, () => tally?.(editor.read()));
    return editor;
  }
  return { ...names, fits, build, isText: true };
}

function grow(control, node, tally) {
  const note = node.appendChild(el("div", { class: "hint" }));
  const update = () => {
    const height = control.value.split("\n").reduce((sum, line) => sum + (control.wrap === "off" ? 1 : Math.ceil((line.length + 1) / 60)), 1);
    control.rows = Math.min(height, MOST_LINES);
    try {
      fill(note, control.value.trim() && tally());
    } catch {
      // What is wrong is said when the form is sent, not in the middle of a line.
      fill(note);
    }
  };
  control.addEventListener("input", update);
  update();
}

const isListOf = (fits) => (value) => Array.isArray(value) && value.every(fits);
const isRowOf = (types) => isListOf((cell) => fitsCell(cell, types));
const isTableOf = (types) => (rows) => isListOf(isRowOf(types))(rows) && rows.every((row) => row.length && row.length === rows[0].length);

// An empty list is not the same as none: `hidden: []` is a network without hidden layers.
const listFormat = ({ write, read, ...rest }) =>
  textFormat({ ...rest, write: (list) => (list.length ? write(list) : "[]"), read: (text) => (text.trim() === "[]" ? [] : read(text)) });

export const value = (types, more) =>
  textFormat({
    label: types.includes("number") || types.includes("integer") ? "A number" : "Text",
    fits: (given) => fitsCell(given, types),
    write: (given) => (isVerbatim(given) ? given.rawJSON : String(given)),
    read: (text) => readValue(text.trim(), types),
    ...more,
  });

export const list = (types) =>
  listFormat({ label: "A list", help: "Put commas between them.", fits: isRowOf(types), write: (row) => writeRow(row, types), read: (text) => readRow(text, types) });

export const sentences = () =>
  listFormat({
    label: "Lines",
    help: "One on each line.",
    isTall: true,
    fits: isListOf((line) => typeof line === "string" && /^.*\S.*$/.test(line)),
    write: (all) => all.join("\n"),
    read: lines,
  });

export const rows = (types) =>
  listFormat({
    label: "Rows",
    help: "A row on each line, with commas or spaces between its values.",
    isTall: true,
    fits: isTableOf(types),
    write: (all) => writeRows(all, types),
    read: (text) => readRows(text, types),
    tally: (all) => `${counted(all.length, "row")} of ${counted(all[0].length, "value")}`,
  });

// Objects with a few plain fields, such as a network's links. `columns` has each field's name and types.
export function records(columns) {
  const names = columns.map(([name]) => name);
  const fitsField = ([name, cell]) => names.includes(name) && (cell === null || fitsCell(cell, columns[names.indexOf(name)][1]));
  const write = (record) => columns.map(([name, types]) => (record[name] == null ? "" : writeCell(record[name], types))).join(", ").replace(/(, )+$/, "");
  const read = (line) => {
    const cells = split(line);
    if (cells.length > names.length) throw new Error(`“${line}” has more than ${counted(names.length, "value")}.`);
    return Object.fromEntries(cells.flatMap((cell, index) => (cell ? [[names[index], readCell(cell, columns[index][1])]] : [])));
  };
  return listFormat({
    label: "Rows",
    help: `One on each line, as \`${names.join(", ")}\`.`,
    isTall: true,
    fits: isListOf((record) => isObject(record) && Object.entries(record).every(fitsField)),
    write: (all) => all.map(write).join("\n"),
    read: (text) => lines(text).map(read),
  });
}

// A data set's `rows` and `labels` in one table.
export const labelledRows = () =>
  textFormat({
    help: "A point on each line, and its label last, such as `0.5, 1/3, yes`.",
    isTall: true,
    fits: (set) => isTableOf(ANY_CELL)(set.rows) && isRowOf(ANY_CELL)(set.labels) && set.rows.length === set.labels.length,
    write: (set) => writeRows(set.rows.map((row, index) => [...row, set.labels[index]]), ANY_CELL),
    read(text) {
      const all = readRows(text, ANY_CELL);
      if (all[0].length < 2) throw new Error("Each line needs at least one value, and then its label.");
      return { rows: all.map((row) => row.slice(0, -1)), labels: all.map((row) => row.at(-1)) };
    },
    tally: (set) => `${counted(set.rows.length, "point")} with ${counted(set.rows[0].length, "feature")}, and ${counted(new Set(set.labels.map(stringify)).size, "different label")}`,
  });

export const json = (more) =>
  textFormat({
    label: "JSON",
    help: "As JSON.",
    isTall: true,
    fits: () => true,
    write: (given) => (isObject(given) && Object.keys(given).length > 1 ? spread(given) : stringify(given)),
    read(text) {
      try {
        JSON.parse(text);
      } catch (error) {
        throw new Error(`This is not valid JSON: ${error.message}`);
      }
      return verbatim(text);
    },
    ...more,
  });
