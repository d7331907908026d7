import { call, get } from "./shell/api.js";
import { counted, el, folded, link, prose, soft, table, when } from "./shell/dom.js";
import { field, form } from "./shell/forms.js";
import { startJob } from "./jobs.js";
import { facts } from "./values.js";

const CLASSIFIERS = ["perceptron", "mlp", "tree", "knn", "svm"];
const REGRESSORS = ["mlp", "knn"];
const MOST_OPEN_CLASSES = 12;
const MOST_NAMED_CATEGORIES = 8;

export async function datasetList() {
  const { items } = await get("/v1/datasets?limit=1000");
  const upload = async (data) => {
    const query = new URLSearchParams(data.get("options").trim().replace(/\s+(?=\w+=)/g, "&"));
    for (const name of ["target", "ignore"]) if (data.get(name)) query.set(name, data.get(name));
    const body = new FormData();
    body.set("file", data.get("file"));
    if (data.get("labels").name) body.set("labels", data.get("labels"));
    location.hash = `#/data/${(await call("POST", `/v1/datasets?${query}`, body)).id}`;
  };
  const input = (name, placeholder) => el("input", { name, placeholder });
  const rows = items.map((set) => [link(`#/data/${set.id}`, set.name ?? set.id), set.rows, set.target, when(set.created_at)]);
  return [
    el("h1", {}, "Data sets"),
    form(
      "Upload",
      upload,
      field("A CSV, TSV, xlsx, JSON, ARFF, libsvm, NumPy or IDX file", el("input", { type: "file", name: "file", required: "" })),
      field("Its labels, if they are in a second file, as MNIST's are", el("input", { type: "file", name: "labels" })),
      field("The column to learn", input("target", "the last one")),
      field("Columns to leave out", input("ignore", "name, name")),
      field("Other options, if the file is misread", input("options", "decimal=comma header=false")),
    ),
    items.length > 0 && [el("h2", {}, "Uploaded"), table(["Name", "Rows", "Target", "When"], rows)],
  ];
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

export async function datasetPage({ id }) {
  const set = await get(`/v1/datasets/${id}`);
  const { ignored, notes, ...reading } = set.reading;
  const types = set.classes.length ? [...CLASSIFIERS, ...(set.image_shape ? ["lenet"] : [])] : REGRESSORS;
  const model = el("select", { name: "type" }, types.map((type) => el("option", {}, type)));
  // The job is tagged with as much of the file's name as a tag can hold.
  const tags = set.name?.match(/^\P{C}{1,100}/u) ?? [];
  const train = (data) => startJob("train", JSON.stringify({ dataset: id, model: { type: data.get("type") } }), tags);
  const width = set.image_shape ? `${set.image_shape.join(" × ")} pixels` : counted(set.features.length, "feature");
  const preview = set.preview.map((row) => row.map((cell) => String(cell ?? "–")));
  return [
    el("h1", {}, set.name ?? id),
    el("p", { class: "lead" }, `${counted(set.rows, set.image_shape ? "image" : "row")} of ${width}, to learn “${set.target}”.`),
    el("h2", {}, "How it was read"),
    facts({ ...reading, separator: reading.separator && JSON.stringify(reading.separator), missing_cells: set.missing_cells, id }),
    ignored.map(({ column, reason }) => soft(`Left out “${column}”: `, prose(reason))),
    notes.map((note) => soft(prose(note))),
    columnTypes(set),
    preview.length > 0 && [el("h2", {}, "First rows"), table([...set.features, set.target], preview)],
    el("h2", {}, "Classes"),
    classCounts(set),
    el("h2", {}, "Learn from it"),
    form("Train", train, field("Model", model)),
  ];
}
