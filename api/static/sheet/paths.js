// Places in an answer. A path is a list of names and indices.
import { isNested } from "../params/json.js";

export const valueAt = (whole, path) => path.reduce((value, step) => (isNested(value) && Object.hasOwn(value, step) ? value[step] : undefined), whole);

// Changes `whole` in place, and gives it back; with an empty path, gives the value.
export function withValue(whole, [step, ...rest], value) {
  if (step === undefined) return value;
  const own = isNested(whole) ? whole : typeof step === "number" ? [] : Object.create(null);
  own[step] = withValue(valueAt(own, [step]), rest, value);
  return own;
}

// A single value, as it would be typed.
export function typed(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value == null) return "";
  if (Array.isArray(value)) return `(${value.map(typed).join(", ")})`;
  return value.rawJSON ?? (isNested(value) ? "" : String(value));
}

// All that is filled in, as text. An empty list is an answer.
export const filled = (value) => (!isNested(value) ? [typed(value).trim()].filter(Boolean) : value.length === 0 ? ["none"] : Object.values(value).flatMap(filled));

// The place in `value` of a path that does not count blank rows.
export function amongBlanks(value, [step, ...rest]) {
  if (step === undefined) return [];
  const own = Array.isArray(value) ? [...value.keys()].filter((index) => filled(value[index]).length)[step] : step;
  return [own, ...amongBlanks(valueAt(value, [own]), rest)];
}
