// Data sets: the list, one as it was read, and reading it again.
import { deletion } from "../shell/actions.js";
import { get } from "../shell/api.js";
import { counted, el, folded, link, prose, row, soft, table, when } from "../shell/dom.js";
import { field, form, select } from "../shell/forms.js";
import { paged } from "../shell/paging.js";
import { editorAddress, startJob } from "../jobs/job.js";
import { typeName } from "../models/scores.js";
import { facts } from "../values.js";
import { uploadForm } from "./upload.js";

const CLASSIFIERS = ["perceptron", "mlp", "tree", "knn", "svm"];
const REGRESSORS = ["mlp", "knn"];
const MOST_OPEN_CLASSES = 12;
const MOST_NAMED_CATEGORIES = 8;

export async function datasetList() {
  const line = (set) => [link(`#/data/${set.id}`, set.name ?? set.id), set.rows, set.target, when(set.created_at)];
  const render = (sets) => (sets.length ? table(["Name", "Rows", "Target", "When"], sets.map(line)) : soft("None yet."));
  const list = await paged((cursor) => get("/v1/datasets", { query: { cursor, limit: 25 } }), render);
  return [el("h1", {}, "Data sets"), uploadForm(), el("h2", {}, "Uploaded"), list];
}

export async function datasetRereading({ id }) {
  const set = await get(`/v1/datasets/${id}`);
  return [el("h1", {}, `Read ${set.name ?? id} again`), soft("This makes a new data set beside ", link(`#/data/${id}`, "the earlier reading"), "."), uploadForm(set)];
}

// Numbers that were taken for categories are the commonest misreading, so each column says which it is.
function columnTypes({ features, categories }) {
  const named = Object.entries(categories).map(([name, values]) => {
    const more = values.length > MOST_NAMED_CATEGORIES ? `, … (${values.length} in all)` : "";
    return [el("dt", {}, name), el("dd", {}, values.slice(0, MOST_NAMED_CATEGORIES).join(", "), more)];
  });
  if (!named.length) return el("p", {}, "Every feature is a number.");
  const others = named.length < features.length ? "; the others are numbers" : "";
  return [el("p", {}, `These features are categories${others}:`), el("dl", {}, named)];
}

function classCounts({ classes, class_counts }) {
  if (!classes.length) return el("p", {}, "None: the target is a measurement, to be learnt by regression.");
  const counts = () => table(["Class", "Rows"], classes.map((label, index) => [String(label), class_counts[index]]));
  return classes.length > MOST_OPEN_CLASSES ? folded(`${classes.length} classes`, counts) : counts();
}

function learning(set) {
  const types = set.classes.length ? [...CLASSIFIERS, ...(set.image_shape ? ["lenet"] : [])] : REGRESSORS;
  const model = select("type", types.map((type) => [type, typeName(type)]));
  const params = () => ({ dataset: set.id, model: { type: model.value } });
  const train = () => startJob("train", JSON.stringify(params()), set.name && [...`${typeName(model.value)} on ${set.name}`].slice(0, 200).join(""));
  const settings = link(editorAddress("train", params()), "Choose its settings first");
  model.addEventListener("input", () => (settings.href = editorAddress("train", params())));
  const compare = link(editorAddress("compare", { dataset: set.id, models: types.map((type) => ({ type })) }), "Compare several models");
  return form({ label: "Train", beside: [settings, compare] }, train, field("Model", model));
}

export async function datasetPage({ id }) {
  const path = `/v1/datasets/${id}`;
  const set = await get(path);
  const { ignored = [], notes = [], ...reading } = set.reading ?? {};
  const width = set.image_shape ? `${set.image_shape.join(" × ")} pixels` : counted(set.features.length, "feature");
  const preview = set.preview.map((cells) => cells.map((cell) => String(cell ?? "–")));
  const question = "Delete this data set? Models that learnt from it stay. A job that is waiting for it fails.";
  return [
    el("h1", {}, set.name ?? id),
    el("p", { class: "lead" }, `${counted(set.rows, set.image_shape ? "image" : "row")} of ${width}, to learn “${set.target}”.`),
    row(link(`#/data/${id}/again`, "Read again with other options"), deletion("data set", path, "#/data", question)),
    el("h2", {}, "How it was read"),
    facts({ ...reading, separator: reading.separator && JSON.stringify(reading.separator), missing_cells: set.missing_cells, id }),
    ignored.map(({ column, reason }) => soft(`Left out “${column}”: `, prose(reason))),
    notes.map((note) => soft(prose(note))),
    columnTypes(set),
    preview.length > 0 && [el("h2", {}, "First rows"), table([...set.features, set.target], preview)],
    el("h2", {}, "Classes"),
    classCounts(set),
    el("h2", {}, "Learn from it"),
    learning(set),
  ];
}
