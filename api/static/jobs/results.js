// A finished job: its answer in a sentence, plots, proof, figures, rows and downloads.
import { retrying } from "../shell/actions.js";
import { get } from "../shell/api.js";
import { el, folded, prose, row, signs, table } from "../shell/dom.js";
import { download, fileName } from "../shell/downloads.js";
import { paged } from "../shell/paging.js";
import { candidateTable, scoreSentences } from "../models/scores.js";
import { fieldsOf } from "../params/schema.js";
import { facts, records, words } from "../values.js";
import { titleOf } from "./job.js";
import { plots } from "./plots.js";
import { traceSentences } from "./trace.js";

const PAGE_ROWS = 50;

const grouped = (count) => BigInt(count).toLocaleString("en");

function answer({ kind, result }) {
  if (kind === "perceptron.trace") return traceSentences(result);
  if (result.model_id) return scoreSentences(result);
  if (result.explanation) return signs(result.explanation);
  if (result.estimate) return null;
  if (kind === "threshold.count") return `One unit can compute ${grouped(result.functions)} of the ${grouped(result.boolean_functions)} Boolean functions.`;
  return typeof result.regions === "string" && `${kind === "regions.bound" ? "At most " : ""}${grouped(result.regions)} region${result.regions === "1" ? "" : "s"}.`;
}

export async function result(job, kind) {
  const path = `/v1/jobs/${job.id}`;
  const page = (cursor) => get(`${path}/rows`, { query: { limit: PAGE_ROWS, cursor } });
  const [figures, rows] = await Promise.all([retrying("The plots cannot be listed.", () => plots(job)), page()]);
  const { explanation, certificate, inequalities, candidates, ...rest } = job.result;
  // A trace's steps and a training's epochs are its rows too, and are shown once.
  const rowsAre = rows.total > 0 && ["steps", "history"].find((name) => rest[name]?.length === rows.total);
  delete rest[rowsAre];
  const file = (label, from, extension, what) => download(label, path + from, fileName([titleOf(job), !job.name && job.id.slice(-6), what], extension));
  const files = [
    file("Job as JSON", "", "json"),
    rows.total > 0 && [file("Rows as CSV", "/rows.csv", "csv", "rows"), file("Rows as JSON Lines", "/rows.jsonl", "jsonl", "rows")],
    kind.has_ledger && !rest.estimate && file("Ledger", "/ledger", "jsonl", "ledger"),
  ];
  const sentence = answer(job);
  const named = (values) => (job.kind === "perceptron.trace" ? withBiasNamed(values, job.result.conventions) : values);
  return [
    "separable" in rest && el("h2", {}, rest.separable ? "Separable" : "Not separable, and here is why"),
    sentence && el("p", { class: "lead" }, sentence),
    rest.model_id && el("p", {}, el("a", { class: "button", href: `#/models/${rest.model_id}` }, "Use the model")),
    candidates && [el("h2", {}, "Candidates"), candidateTable(job.result)],
    el("div", { class: "plots" }, figures),
    (certificate || inequalities) && [el("h2", {}, "Row by row"), proof(certificate, inequalities?.map(requirement))],
    el("h2", {}, "Result"),
    facts(named(rest)),
    glossary(rest, kind.result_schema),
    rows.total > 0 && [
      el("h2", {}, { steps: "Steps", history: "Epochs" }[rowsAre] ?? "Rows"),
      await paged((cursor) => (cursor ? page(cursor) : rows), (items) => records(items.map(named))),
    ],
    el("h2", {}, "Downloads"),
    row(files),
  ];
}

// A bias means nothing without its convention.
const withBiasNamed = (values, { bias }) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name === "bias" ? `bias (${bias})` : name, value]));

function glossary(values, schema) {
  const described = Object.entries(fieldsOf(values, schema, schema) ?? {}).filter(([name, field]) => field.description && values[name] != null);
  const entries = () => el("dl", { class: "guide" }, described.map(([name, field]) => [el("dt", {}, words(name)), el("dd", {}, prose(field.description))]));
  return described.length > 0 && el("div", { class: "afterword" }, folded("What these mean", entries));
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
