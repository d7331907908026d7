// One stored model.
import { deletion, retrying } from "../shell/actions.js";
import { get } from "../shell/api.js";
import { el, folded, link, row, soft } from "../shell/dom.js";
import { download, fileName } from "../shell/downloads.js";
import { paged, slices } from "../shell/paging.js";
import { editorAddress } from "../jobs/job.js";
import { plots } from "../jobs/plots.js";
import { facts, records } from "../values.js";
import { predictor } from "./predict.js";
import { loadModel, RECORD, settingsOf } from "./record.js";
import { modelTitle, SCORES, scoreSentences } from "./scores.js";

// These are exported as ONNX, and their training can go on.
const NETWORKS = ["perceptron", "mlp", "lenet"];

// On the same split, or rows that it has learnt from would be among those that test it.
function furtherTraining({ id, dataset, seed, job }) {
  const { test, test_fraction, extra_targets } = job.params;
  return editorAddress("train", { dataset, test, test_fraction, extra_targets, seed, start_from: id });
}

export async function modelPage({ id }) {
  const path = `/v1/models/${id}`;
  const model = await loadModel(id);
  const isNetwork = NETWORKS.includes(model.type);
  const list = (entries) => el("dl", {}, Object.entries(entries).map(([name, value]) => value(model) && [el("dt", {}, name), el("dd", {}, value(model))]).filter(Boolean));
  const file = (label, name, what) => download(label, `${path}/${name}`, fileName([modelTitle(model), id.slice(-6), what], name.split(".")[1] ?? "json"));
  const epochs = async () => paged(slices((await get(`${path}/history`)).history), records);
  return [
    el("h1", {}, modelTitle(model)),
    el("p", { class: "lead" }, scoreSentences(model)),
    row(
      link(`#/models?with=${id}`, "Compare with others"),
      isNetwork && model.dataset && model.job && link(furtherTraining(model), "Train further"),
      model.type === "mlp" && model.settings.activation === "relu" && link(editorAddress("network.regions", { model: id }), "Count its linear regions"),
      deletion("model", path, "#/models", "Delete this model? It cannot be brought back."),
    ),
    el("div", { class: "halves" }, el("div", {}, el("h2", {}, "Scores"), list(SCORES)), el("div", {}, el("h2", {}, "Record"), list({ ...RECORD, Id: () => id }))),
    el(
      "div",
      { class: "afterword" },
      folded("Settings", () => list(settingsOf([model]))),
      folded("Details", () => facts({ ...model.details, encoding: model.encoding, preprocess: model.preprocess })),
      model.epochs > 0 && folded("Each epoch", epochs),
    ),
    el("h2", {}, "Predict"),
    predictor([model]),
    el("h2", {}, "Plots"),
    model.job ? await retrying("The plots cannot be listed.", () => plots(model.job)) : soft(`A model's plots are drawn from its job, which ${model.job_id ? "has been deleted" : "this model does not name"}.`),
    el("h2", {}, "Downloads"),
    row(file("Weights as JSON", "weights", "weights"), file("Weights as .npz", "weights.npz", "weights"), isNetwork && file("ONNX", "model.onnx")),
    !isNetwork && soft("Only perceptrons and networks are exported as ONNX."),
  ];
}
