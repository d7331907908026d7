// Stored models side by side.
import { retrying } from "../shell/actions.js";
import { get } from "../shell/api.js";
import { el, link, scrolling, soft } from "../shell/dom.js";
import { figure } from "../jobs/plots.js";
import { predictor } from "./predict.js";
import { loadModel, RECORD, settingsOf } from "./record.js";
import { SCORES, typeName } from "./scores.js";

const MOST_COMPARED = 6;

export function checkSelection(ids) {
  if (ids.length < 2 || ids.length > MOST_COMPARED) throw new Error(`Select 2 to ${MOST_COMPARED} models to compare.`);
}

const allAlike = (items, key) => new Set(items.map((item) => JSON.stringify(key(item)))).size === 1;

// The same data, split in the same way, give the same test rows. Only a model's job tells how they were split.
function caveat(models) {
  const source = ({ dataset, job }) => dataset ?? job?.params.dataset;
  if (!allAlike(models, source)) return "These models learnt from different data, so their scores do not rank them.";
  if (!models.every(({ job }) => job)) return "The job of one of these models is gone, so they may have been scored on different rows.";
  const split = ({ job: { params, result } }) => [params.test ?? [params.seed, result.test_rows], params.extra_targets, result.task];
  return !allAlike(models, split) && "These models were scored on different rows, so a small gap between their scores means little.";
}

export async function modelComparison(_, { ids = "" }) {
  const wanted = [...new Set(ids.split(",").filter(Boolean))];
  checkSelection(wanted);
  const models = await Promise.all(wanted.map(loadModel));
  models.forEach((model, index) => (model.label = `${"ABCDEF"[index]}: ${typeName(model.type)}`));
  const section = (title, entries) => {
    const lines = entries.filter(([, value]) => models.some(value)).map(([name, value]) => el("tr", {}, el("th", { scope: "row" }, name), models.map((model) => el("td", {}, value(model) || "–"))));
    return lines.length > 0 && el("tbody", {}, el("tr", {}, el("th", { scope: "rowgroup", colspan: models.length + 1 }, title)), lines);
  };
  const head = el("thead", {}, el("tr", {}, el("td"), models.map((model) => el("th", { scope: "col" }, link(`#/models/${model.id}`, model.label)))));
  const differing = Object.entries(settingsOf(models)).filter(([, value]) => !allAlike(models, value));
  const body = [section("Scores", Object.entries(SCORES)), section("Record", Object.entries(RECORD).slice(1)), section("Settings that differ", differing)];
  const warning = caveat(models);
  return [
    el("h1", {}, "Models side by side"),
    warning && el("p", { class: "lead" }, warning),
    scrolling(el("table", { class: "comparison" }, head, body)),
    el("h2", {}, "Predict with each"),
    allAlike(models, ({ features }) => features) ? predictor(models) : soft("These models take different features."),
    el("h2", {}, "Plots"),
    await retrying("The plots cannot be listed.", () => sharedPlots(models)),
  ];
}

async function sharedPlots(models) {
  const views = await Promise.all(models.map(async ({ job }) => (job ? (await get(`/v1/jobs/${job.id}/plots`)).items : [])));
  const shared = views[0].filter(({ view }) => views.every((own) => own.some((each) => each.view === view)));
  if (!shared.length) return soft("These models have no plot in common.");
  return el("div", { class: "figures" }, shared.map((plot) => models.map((model) => figure(model.job, plot, `${plot.title} of ${model.label}`))));
}
