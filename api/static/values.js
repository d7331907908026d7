// Any result as lists and tables that people can read.
import { el, soft, table } from "./dom.js";

const SHORT_TEXT = 400;
const MOST_ROWS = 200;

const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const isEmpty = (value) => value === null || (Array.isArray(value) && !value.length);
const words = (name) => name.replaceAll("_", " ");

export function text(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return String(Number.isInteger(value) ? value : +value.toPrecision(6));
  if (Array.isArray(value)) return `(${value.map(text).join(", ")})`;
  if (isObject(value)) return Object.entries(value).map(([name, item]) => `${name}: ${text(item)}`).join(", ");
  return value ?? "–";
}

// Built when it is opened, since some hold thousands of entries.
export function folded(title, content) {
  const details = el("details", {}, el("summary", {}, title));
  details.addEventListener("toggle", () => details.append(el("div", {}, content())), { once: true });
  return details;
}

export function records(rows) {
  const names = Object.keys(rows[0]).filter((name) => rows.some((row) => row[name] !== null));
  return table(names.map(words), rows.map((row) => names.map((name) => text(row[name]))));
}

export function facts(object) {
  const entries = Object.entries(object).filter(([, value]) => !isEmpty(value));
  return el("dl", {}, entries.map(([name, value]) => [el("dt", {}, words(name)), el("dd", {}, shown(value))]));
}

function shown(value) {
  if (isObject(value)) return Object.keys(value).length > 16 ? folded("Show", () => facts(value)) : facts(value);
  if (!Array.isArray(value)) {
    const line = text(value);
    return line.length > SHORT_TEXT ? folded(`${line.length} characters`, () => line) : line;
  }
  const some = value.slice(0, MOST_ROWS);
  const isFlat = some.every((item) => item === null || typeof item !== "object");
  if (isFlat && text(some).length <= SHORT_TEXT) return some.map(text).join(", ");
  const all = () => [
    some.every(isObject) ? records(some) : el("pre", {}, some.map(text).join("\n")),
    value.length > MOST_ROWS && soft(`The first ${MOST_ROWS}. The job's JSON has them all.`),
  ];
  return value.length > 12 ? folded(`${value.length} entries`, all) : all();
}
