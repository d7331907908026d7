import { call, get, startJob } from "./api.js";
import { el, field, form, link, soft, table, when } from "./dom.js";
import { facts, folded, text } from "./values.js";

const MODELS = ["perceptron", "mlp", "tree", "knn", "svm"];

export async function datasetList() {
  const { items } = await get("/v1/datasets?limit=1000");
  const upload = async (data) => {
    const query = new URLSearchParams(data.get("options").trim().replace(/\s+(?=\w+=)/g, "&"));
    for (const name of ["target", "ignore"]) if (data.get(name)) query.set(name, data.get(name));
    const body = new FormData();
    body.set("file", data.get("file"));
    location.hash = `#/data/${(await call("POST", `/v1/datasets?${query}`, body)).id}`;
  };
  const input = (name, placeholder) => el("input", { name, placeholder });
  const rows = items.map((set) => [link(`#/data/${set.id}`, set.name ?? set.id), set.rows, set.target, when(set.created_at)]);
  return [
    el("h1", {}, "Data sets"),
    form(
      "Upload",
      upload,
      field("A CSV, TSV, xlsx, JSON, ARFF, libsvm or .npz file", el("input", { type: "file", name: "file", required: "" })),
      field("The column to learn", input("target", "the last one")),
      field("Columns to leave out", input("ignore", "name, name")),
      field("Other options, if the file is misread", input("options", "decimal=comma header=false")),
    ),
    items.length > 0 && [el("h2", {}, "Uploaded"), table(["Name", "Rows", "Target", "When"], rows)],
  ];
}

export async function datasetPage(id) {
  const set = await get(`/v1/datasets/${id}`);
  const { ignored, notes, ...reading } = set.reading;
  const types = set.image_shape ? [...MODELS, "lenet"] : MODELS;
  const model = el("select", { name: "type" }, types.map((type) => el("option", {}, type)));
  const train = (data) => startJob("train", JSON.stringify({ dataset: id, model: { type: data.get("type") } }));
  const classes = () => table(["Class", "Rows"], set.classes.map((label, index) => [text(label), set.class_counts[index]]));
  return [
    el("h1", {}, set.name ?? id),
    el("p", { class: "lead" }, `${set.rows} rows of ${set.features.length} features, to learn “${set.target}”.`),
    el("h2", {}, "How it was read"),
    facts({ ...reading, separator: reading.separator && JSON.stringify(reading.separator), missing_cells: set.missing_cells, id }),
    ignored.map(({ column, reason }) => soft(`Left out “${column}”: ${reason}`)),
    notes.map((note) => soft(note)),
    set.preview.length > 0 && [el("h2", {}, "First rows"), table([...set.features, set.target], set.preview.map((row) => row.map(text)))],
    set.classes.length > 0 && el("p", {}, folded(`${set.classes.length} classes`, classes)),
    form("Train", train, field("Model", model)),
  ];
}
