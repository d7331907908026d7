// A finished job: its verdict or proof, plots, figures, rows and downloads.
import { address, get } from "./shell/api.js";
import { el, fill, folded, problem, prose, table } from "./shell/dom.js";
import { download, fileName } from "./shell/downloads.js";
import { paged } from "./shell/paging.js";
import { meanings } from "./kinds.js";
import { facts, records, words } from "./values.js";

const PAGE_ROWS = 50;
// In pixels. The text of a wider plot would be too small in half of the page.
const WIDE_PLOT = 720;

const signs = (text) => text.replaceAll("<=", "≤").replaceAll(">=", "≥");

export async function result(job, kind) {
  const path = `/v1/jobs/${job.id}`;
  const [plots, rows] = await Promise.all([get(`${path}/plots`), get(`${path}/rows?limit=${PAGE_ROWS}`)]);
  const { explanation, certificate, inequalities, ...rest } = job.result;
  // A trace's steps and a training's epochs are its rows too, and are shown once.
  const rowsAre = rows.total > 0 && ["steps", "history"].find((name) => rest[name]?.length === rows.total);
  delete rest[rowsAre];
  const glossary = meanings(rest, kind.result_schema).map(([name, meaning]) => [el("dt", {}, words(name)), el("dd", {}, prose(meaning))]);
  const file = (label, from, extension, what) => download(label, from, fileName([job.kind, job.id.slice(-6), what], extension));
  const page = (cursor) => (cursor ? get(`${path}/rows`, { query: { limit: PAGE_ROWS, cursor } }) : rows);
  const files = [
    file("Job as JSON", path, "json"),
    rows.total > 0 && [file("Rows as CSV", `${path}/rows.csv`, "csv", "rows"), file("Rows as JSON Lines", `${path}/rows.jsonl`, "jsonl", "rows")],
    kind.has_ledger && !rest.estimate && file("Ledger", `${path}/ledger`, "jsonl", "ledger"),
    rest.model_id && file("Weights as .npz", `/v1/models/${rest.model_id}/weights.npz`, "npz", "weights"),
  ];
  return [
    "separable" in rest && el("h2", {}, rest.separable ? "Separable" : "Not separable, and here is why"),
    explanation && el("p", { class: "lead" }, signs(explanation)),
    el("div", { class: "figures" }, plots.items.map((plot) => figure(path, plot))),
    (certificate || inequalities) && [el("h2", {}, "Row by row"), proof(certificate, inequalities?.map(requirement))],
    el("h2", {}, "Result"),
    facts(rest),
    glossary.length > 0 && el("p", {}, folded("What these mean", () => el("dl", { class: "guide" }, glossary))),
    rows.total > 0 && [el("h2", {}, { steps: "Steps", history: "Epochs" }[rowsAre] ?? "Rows"), await paged(page, records)],
    el("h2", {}, "Downloads"),
    el("div", { class: "row" }, files),
  ];
}

// From a line such as "row 1, (0, 1) → 1: w2 > θ".
function requirement(line) {
  const [, inputs, output, needs = line] = line.match(/^row \d+, (.*) → (\w+): (.*)$/) ?? [];
  return { inputs, output, needs: signs(needs) };
}

function proof(certificate, requirements) {
  const wanted = (output) => ["stays silent", "fires"][output] ?? "either";
  if (!certificate) {
    const rows = requirements.map(({ inputs, output, needs }, row) => [`${row}: ${inputs}`, wanted(output), needs]);
    return table(["Row", "Wanted", "Requires"], rows);
  }
  const terms = (side, output) =>
    certificate[side].map(({ row, multiplier }) => {
      const { inputs, needs } = requirements?.[row] ?? {};
      return [inputs ? `${row}: ${inputs}` : row, wanted(output), ...(needs ? [needs] : []), multiplier];
    });
  return table(["Row", "Wanted", ...(requirements ? ["Requires"] : []), "Times"], [...terms("positive", 1), ...terms("negative", 0)]);
}

function figure(path, { view, title }) {
  const [svg, png] = ["svg", "png"].map((type) => `${path}/plot.${type}?view=${view}`);
  const node = el("figure");
  const error = () => get(svg).catch((cause) => fill(node, problem(`${title}: ${cause.message}`)));
  const files = el("span", { class: "row" }, download("SVG", svg, fileName([title], "svg")), download("PNG", png, fileName([title], "png")));
  const load = ({ target }) => node.classList.toggle("wide", target.naturalWidth > WIDE_PLOT);
  return fill(node, el("figcaption", { class: "soft" }, title, files), el("img", { src: address(svg), alt: title, error, load }));
}
