// Any result as lists and tables that people can read.
import { counted, el, folded, soft, table } from "./shell/dom.js";
import { isNested, isObject, isVerbatim } from "./params/json.js";

const SHORT_TEXT = 200;
const SHORT_CELL = 48;
const MOST_ROWS = 200;
const MOST_OPEN_ROWS = 12;
const MOST_OPEN_FIELDS = 6;
const MOST_SPREAD_ROWS = 3;
const MOST_DIGITS = 6;
const MOST_TYPED_DIGITS = 9;

const isEmpty = (value) => value == null || (isNested(value) && !Object.keys(value).length);
const isBulky = (value) => isNested(value) && text(value).length > (isObject(value) ? SHORT_CELL / 2 : SHORT_CELL);
export const words = (name) => name.replaceAll("_", " ");
// Symbols such as k and x1 keep their case.
export const heading = (name) => words(name).replace("dataset", "data set").replace(/^.(?=..)/, (letter) => letter.toUpperCase());
export const pairs = (object) => Object.entries(object).map(([name, item]) => `${name}: ${text(item)}`).join(", ");

// Only the long tail of a computed number goes. One that is short enough to have been typed stays as it is.
function rounded(number) {
  if (+number.toPrecision(MOST_TYPED_DIGITS) === number) return number;
  return Math.abs(number) < 10 ** (MOST_DIGITS - 1) ? +number.toPrecision(MOST_DIGITS) : Math.round(number);
}

export function text(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (isVerbatim(value)) return value.rawJSON;
  if (typeof value === "number") return String(rounded(value));
  if (Array.isArray(value)) return `(${value.map(text).join(", ")})`;
  return isObject(value) ? `{${pairs(value)}}` : (value ?? "–");
}

// A table, unless there are a few rows with too much in them for its cells.
export function records(rows) {
  if (rows.length <= MOST_SPREAD_ROWS && rows.some((row) => Object.values(row).some(isBulky))) {
    return rows.map((row) => el("div", { class: "record" }, facts(row)));
  }
  const names = [...new Set(rows.flatMap(Object.keys))].filter((name) => rows.some((row) => !isEmpty(row[name])));
  const cell = (value) => (isEmpty(value) ? "–" : isBulky(value) ? folded(size(value), () => opened(value)) : brief(value));
  return table(names.map(words), rows.map((row) => names.map((name) => cell(row[name]))));
}

export function facts(object) {
  const entries = Object.entries(object).filter(([, value]) => !isEmpty(value));
  return el("dl", {}, entries.map(([name, value]) => [el("dt", {}, words(name)), el("dd", {}, shown(value))]));
}

const filled = (value) => Object.values(value).filter((item) => !isEmpty(item)).length;
const size = (value) => counted(isObject(value) ? filled(value) : value.length, "entry", "entries");

function brief(value, most = SHORT_CELL) {
  const line = text(value);
  return line.length > most ? folded(counted(line.length, "character"), () => line) : line;
}

function shown(value) {
  if (!isNested(value)) return brief(value, 2 * SHORT_TEXT);
  const isLong = isObject(value)
    ? filled(value) > MOST_OPEN_FIELDS
    : value.length > MOST_OPEN_ROWS && (value.some(isNested) || text(value).length > SHORT_TEXT);
  return isLong ? folded(size(value), () => opened(value)) : opened(value);
}

function opened(value) {
  if (isObject(value)) return facts(value);
  const some = value.slice(0, MOST_ROWS);
  const list = () => (some.some(isNested) ? el("pre", {}, some.map(text).join("\n")) : some.map(text).join(", "));
  return [
    some.every(isObject) ? records(some) : list(),
    value.length > MOST_ROWS && soft(`The first ${MOST_ROWS}. The JSON has them all.`),
  ];
}
