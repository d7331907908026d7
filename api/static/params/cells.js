// Values typed as rows of text. `types` are the JSON types that a cell may have.
import { counted } from "../shell/dom.js";
import { isNumber, stringify, verbatim } from "./json.js";

const QUOTED = /"(?:[^"\\]|\\.)*"/g;
const NUMBER = /^(?:\+|([-−]))?(?=\.?\d)(0|[1-9]\d*)?(?:\.(\d*))?([eE][+-]?\d+)?$/;
const WORDS = { "": null, null: null, true: true, false: false };

export const ANY_CELL = ["number", "string", "boolean", "null"];
const takesNumbers = (types) => types.includes("number") || types.includes("integer");

export function readValue(text, types) {
  if (types.includes("boolean") && Object.hasOwn(WORDS, text)) return WORDS[text];
  const [isNumeral, minus, whole = "0", decimals, exponent = ""] = text.match(NUMBER) ?? [];
  if (isNumeral && takesNumbers(types)) return verbatim(`${minus ? "-" : ""}${whole}${decimals ? `.${decimals}` : ""}${exponent}`);
  if (types.includes("string")) return text;
  throw new Error(`“${text}” is not a ${types.includes("number") ? "number such as 0.25 or 1e-3" : "whole number"}.`);
}

export const readCell = (text, types) => (text.match(QUOTED)?.[0] === text ? JSON.parse(text) : readValue(text, types));

export function fitsCell(value, types) {
  if (isNumber(value)) return takesNumbers(types);
  return value === null ? types.includes("boolean") : ["string", "boolean"].includes(typeof value) && types.includes(typeof value);
}

// Text is quoted where it would be read as something else, such as the category "1".
export function writeCell(value, types) {
  const isPlain = typeof value === "string" && /^[^\s,;"([][^\s,;"]*$/.test(value);
  return isPlain && (!types.includes("boolean") || readValue(value, types) === value) ? value : stringify(value);
}

// A line is split at tabs or semicolons if it has any, or else at commas, or else at `otherwise`.
export function split(line, otherwise = / +/g) {
  const bare = line.replace(/^ +| +$/g, "").replace(/^[([]([^()[\]]*)[)\]],?$/, (_, inside) => inside.trim());
  const masked = bare.replace(QUOTED, (quoted) => "_".repeat(quoted.length));
  const marks = [...masked.matchAll([/\t/g, /;/g, /,/g].find((mark) => masked.match(mark)) ?? otherwise)];
  const starts = [0, ...marks.map((mark) => mark.index + mark[0].length)];
  const cells = starts.map((start, index) => bare.slice(start, marks[index]?.index).trim());
  if (cells.some((cell) => /^[-+−]?[\d./]+( +[-+−]?[\d./]+)+$/.test(cell))) {
    throw new Error(`“${bare}” mixes commas and spaces. Separate the values in one way, and write decimals with a point.`);
  }
  return bare ? cells : [];
}

export const lines = (text) => text.split("\n").filter((line) => line.trim());
export const readRow = (line, types) => split(line, takesNumbers(types) ? undefined : /,/g).map((cell) => readCell(cell, types));
export const writeRow = (row, types) => row.map((cell) => writeCell(cell, types)).join(", ");
export const writeRows = (rows, types) => rows.map((row) => writeRow(row, types)).join("\n");

export function readRows(text, types) {
  const rows = lines(text).map((line) => readRow(line, types));
  const odd = rows.findIndex((row) => row.length !== rows[0].length);
  if (odd >= 0) throw new Error(`Line ${odd + 1} has ${counted(rows[odd].length, "value")}, and the first has ${rows[0].length}.`);
  return rows;
}
