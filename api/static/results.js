// A finished job: its verdict or proof, plots, figures, rows and downloads.
import { get } from "./api.js";
import { el, fill, link, problem, soft, table } from "./dom.js";
import { facts, records } from "./values.js";

const PAGE_ROWS = 50;

export async function result(job) {
  const path = `/v1/jobs/${job.id}`;
  const [plots, rows, kind] = await Promise.all([
    get(`${path}/plots`),
    get(`${path}/rows?limit=${PAGE_ROWS}`),
    get(`/v1/kinds/${job.kind}`),
  ]);
  const { explanation, certificate, inequalities, ...rest } = job.result;
  const files = [
    link(path, "Job as JSON"),
    rows.total > 0 && [link(`${path}/rows.csv`, "Rows as CSV"), link(`${path}/rows.jsonl`, "Rows as JSON Lines")],
    kind.has_ledger && !rest.estimate && link(`${path}/ledger`, "Ledger"),
    rest.model_id && link(`/v1/models/${rest.model_id}/weights.npz`, "Weights as .npz"),
  ];
  return [
    "separable" in rest && el("h2", {}, rest.separable ? "Separable" : "Not separable, and here is why"),
    explanation && el("p", { class: "lead" }, explanation),
    proof(certificate, inequalities),
    el("div", { class: "figures" }, plots.items.map((plot) => figure(path, plot))),
    el("h2", {}, "Result"),
    facts(rest),
    rows.total > 0 && [el("h2", {}, "Rows"), pages(path, rows)],
    el("h2", {}, "Downloads"),
    el("div", { class: "row" }, files),
  ];
}

function proof(certificate, inequalities) {
  if (!certificate) return inequalities && table(["Row", "What it requires"], inequalities.map((line, row) => [row, line]));
  const terms = (side, wanted) =>
    certificate[side].map(({ row, multiplier }) => [row, wanted, inequalities?.[row], `× ${multiplier}`]);
  const rows = [...terms("positive", "fires"), ...terms("negative", "stays silent")];
  return table(["Row", "Wanted", inequalities ? "What it requires" : "", "In the sum"], rows);
}

function figure(path, { view, title }) {
  const [svg, png] = ["svg", "png"].map((type) => `${path}/plot.${type}?view=${view}`);
  const node = el("figure");
  const error = () => get(svg).catch((cause) => fill(node, problem(`${title}: ${cause.message}`)));
  const caption = el("figcaption", { class: "row soft" }, title, link(svg, "SVG"), link(png, "PNG"));
  return fill(node, el("img", { src: svg, alt: title, error }), caption);
}

function pages(path, first) {
  const rows = el("div");
  let start = 0;
  const show = (page) =>
    fill(rows, records(page.items), soft(`${start + 1} to ${start + page.items.length} of ${page.total}`));
  const turn = (label, by) => {
    const click = async () => {
      if (start + by < 0 || start + by >= first.total) return;
      start += by;
      show(await get(`${path}/rows?limit=${PAGE_ROWS}&cursor=${start}`));
    };
    return el("button", { click }, label);
  };
  const buttons = el("div", { class: "row" }, turn("Previous", -PAGE_ROWS), turn("Next", PAGE_ROWS));
  return [show(first), first.total > PAGE_ROWS && buttons];
}
