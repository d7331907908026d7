// A finished job: its verdict or proof, plots, figures, rows and downloads.
import { get } from "./api.js";
import { el, fill, folded, link, problem, prose, table } from "./dom.js";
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
  const files = [
    link(path, "Job as JSON"),
    rows.total > 0 && [link(`${path}/rows.csv`, "Rows as CSV"), link(`${path}/rows.jsonl`, "Rows as JSON Lines")],
    kind.has_ledger && !rest.estimate && link(`${path}/ledger`, "Ledger"),
    rest.model_id && link(`/v1/models/${rest.model_id}/weights.npz`, "Weights as .npz"),
  ];
  return [
    "separable" in rest && el("h2", {}, rest.separable ? "Separable" : "Not separable, and here is why"),
    explanation && el("p", { class: "lead" }, signs(explanation)),
    el("div", { class: "figures" }, plots.items.map((plot) => figure(path, plot))),
    (certificate || inequalities) && [el("h2", {}, "Row by row"), proof(certificate, inequalities?.map(requirement))],
    el("h2", {}, "Result"),
    facts(rest),
    glossary.length > 0 && el("p", {}, folded("What these mean", () => el("dl", { class: "guide" }, glossary))),
    rows.total > 0 && [el("h2", {}, { steps: "Steps", history: "Epochs" }[rowsAre] ?? "Rows"), pages(path, rows)],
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
  const files = el("span", { class: "row" }, link(svg, "SVG"), link(png, "PNG"));
  const load = ({ target }) => node.classList.toggle("wide", target.naturalWidth > WIDE_PLOT);
  return fill(node, el("figcaption", { class: "soft" }, title, files), el("img", { src: svg, alt: title, error, load }));
}

function pages(path, first) {
  if (first.total <= PAGE_ROWS) return records(first.items);
  const [rows, place] = [el("div"), el("span", { class: "soft" })];
  let start = 0;
  const show = (page) => {
    fill(place, `${start + 1} to ${start + page.items.length} of ${first.total}`);
    return fill(rows, records(page.items));
  };
  const turn = (label, by) => {
    const click = async () => {
      if (start + by < 0 || start + by >= first.total) return;
      start += by;
      show(await get(`${path}/rows?limit=${PAGE_ROWS}&cursor=${start}`));
    };
    return el("button", { click }, label);
  };
  return [el("p", { class: "row" }, turn("Previous", -PAGE_ROWS), turn("Next", PAGE_ROWS), place), show(first)];
}
