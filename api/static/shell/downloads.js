// Files to keep, under names that say what they are.
import { address, request } from "./api.js";
import { announce, el } from "./dom.js";
import { whileBusy } from "./forms.js";

// fileName(["Sheet 1: Units", "grades"], "csv") is "Sheet-1-Units-grades.csv".
export function fileName(parts, extension) {
  const words = parts.filter(Boolean).flatMap((part) => String(part).slice(0, 60).match(/[\p{L}\p{M}\p{N}]+/gu) ?? []);
  return `${words.join("-") || "linsep"}.${extension}`;
}

// `content` is text or a Blob.
function save(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// `rows` hold numbers and text. A spreadsheet would run text that starts as a formula does.
export function saveCsv(rows, name) {
  const cell = (value) => (typeof value === "number" ? value : `"${String(value ?? "").replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`);
  save(`\ufeff${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`, name);
}

// A link that saves what a path gives. A refusal is told, rather than saved or shown in place of the page.
export function download(label, path, name, query) {
  const fetchIt = async () => save(await (await request("GET", path, { query })).blob(), name);
  const click = (event) => {
    event.preventDefault();
    whileBusy(node, fetchIt).catch((error) => announce(`${name} was not downloaded. ${error.message}`));
  };
  const node = el("a", { href: address(path, query), download: name, click }, label);
  return node;
}
