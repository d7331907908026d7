// What a question shows: the blocks of its `display`, and the figures that explain a wrong answer.
import { el, signs, table } from "../shell/dom.js";
import { diagram } from "./diagram.js";
import { plot } from "./plot.js";
import { typeset } from "./typeset.js";

const MOST_RUN_TOGETHER = 5;

function conventions({ sentences }) {
  const all = sentences.map(signs);
  const text = all.length > MOST_RUN_TOGETHER ? el("ul", {}, all.map((sentence) => el("li", {}, sentence))) : all.join(" ");
  return el("div", { class: "conventions" }, el("strong", {}, "Conventions. "), text);
}

const BLOCKS = {
  text: (block) => el("div", { class: "prompt" }, typeset(block.typeset, block.markdown)),
  table: ({ columns, rows, caption }) => el("div", { class: "given" }, table(columns, rows, caption)),
  points: plot,
  network: (block) => el("div", { class: "given" }, diagram(block)),
  conventions,
};

export const display = (question) => el("div", { class: "display" }, question.display.map((block) => BLOCKS[block.kind](block)));

// The rows of a truth table as points, since the question itself does not plot them.
function corners(blocks, inputs) {
  const rows = blocks.find(({ columns }) => columns?.[0] === "Row" && columns.length === inputs + 2)?.rows ?? [];
  const points = rows.map(([name, ...cells]) => ({ name, at: cells.slice(0, -1).map(Number), label: cells.at(-1) }));
  return points.filter(({ at }) => at.every(Number.isFinite));
}

export function failureFigures(question, { table: inputs, at, boundary, values }) {
  const block = (kind) => question.display.find((each) => each.kind === kind);
  const points = block("points") ?? (at && inputs && { axes: inputs.columns.slice(0, at.length), points: corners(question.display, at.length) });
  const figures = [inputs && BLOCKS.table(inputs), (at || boundary) && points && plot(points, { at, boundary }), values && block("network") && diagram(block("network"), values)];
  return el("div", { class: "display" }, figures);
}
