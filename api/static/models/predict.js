// Predicting with a model, or with several that take the same features.
import { call } from "../shell/api.js";
import { announce, counted, el, fill, prose, row, soft, table } from "../shell/dom.js";
import { fileName, saveCsv } from "../shell/downloads.js";
import { button, checkbox, field, form, input, invalid, select } from "../shell/forms.js";
import { paged, slices } from "../shell/paging.js";
import { ANY_CELL, readValue } from "../params/cells.js";
import { stringify } from "../params/json.js";
import { rows } from "../params/typed.js";
import { text } from "../values.js";
import { modelTitle } from "./scores.js";

const MOST_FIELDS = 24;
const MOST_CHANCES = 12;
const LONGEST_ECHO = 60;

// Each way to give rows has a `node`, and `read`, which gives the rows or a file.
function oneRow({ features, categories, units }) {
  const own = (table, name) => (table && Object.hasOwn(table, name) ? table[name] : null);
  const controls = features.map((name, index) => (own(categories, name) ? select(`rows[0][${index}]`, [...categories[name], ["", "not known"]]) : input(`rows[0][${index}]`)));
  const fields = features.map((name, index) => field(name + (own(units, name) ? ` (${units[name]})` : ""), controls[index]));
  const cell = ({ type, value }) => (type === "text" ? readValue(value.trim(), ANY_CELL) : value || null);
  const read = () => {
    if (controls.every((control) => cell(control) === null)) throw invalid(controls[0].name, "Give at least one value.");
    return [controls.map(cell)];
  };
  return { node: [el("div", { class: "features" }, fields), soft("An empty field counts as a missing value.")], read };
}

function severalRows({ features }) {
  const order = features.length > MOST_FIELDS ? `Each has ${counted(features.length, "value")}.` : `In the order ${features.join(", ")}.`;
  const { node, read } = rows(ANY_CELL).build({ path: "rows", label: "Rows", hint: order });
  const required = () => {
    const given = read();
    if (!given?.length) throw invalid("rows", "Type at least one row.");
    return given;
  };
  return { node, read: required };
}

function aFile({ image_shape }) {
  const control = input("file", { type: "file" });
  const read = () => {
    if (!control.files.length) throw invalid("file", "Choose a file.");
    return control.files[0];
  };
  return { node: field("File", control, image_shape ? "A picture, or a file with an image in each row." : "A table with a column for each feature."), read };
}

export function predictor(models) {
  const [first] = models;
  const ways = { ...(first.features.length <= MOST_FIELDS && { "One row": oneRow(first) }), "Several rows": severalRows(first), "A file": aFile(first) };
  const chooser = select("#way", Object.keys(ways), first.image_shape ? "A file" : null);
  const [holder, answers] = [el("div"), el("div", { class: "predictions" })];
  const show = () => fill(holder, ways[chooser.value].node);
  chooser.addEventListener("input", show);
  show();
  const predict = async (data) => {
    fill(answers);
    const given = ways[chooser.value].read();
    const body = given instanceof File ? new FormData() : stringify({ rows: given });
    if (given instanceof File) body.set("file", given);
    const headers = given instanceof File ? {} : { "Content-Type": "application/json" };
    const query = { probabilities: data.has("probabilities") || null, unseen: data.has("unseen") ? "missing" : null };
    const found = [];
    for (const { id } of models) found.push(await call("POST", `/v1/models/${id}/predict`, body, { query, headers }));
    fill(answers, await predictions(models, found, given));
    announce(found[0].predictions.length === 1 ? `Predicted: ${found.map((each) => text(each.predictions[0])).join(", ")}.` : "The predictions are ready.");
  };
  const hasChances = models.length === 1 && first.log_loss != null;
  const options = [
    hasChances && checkbox("With each class's probability", "probabilities", first.classes.length <= MOST_CHANCES),
    Object.keys(first.categories).length > 0 && checkbox("Count an unknown category as missing", "unseen"),
  ];
  return [form("Predict", predict, field("Predict for", chooser), holder, options), answers];
}

async function predictions(models, found, given) {
  const [{ file_rows, classes, probabilities, notes }] = found;
  const names = [...(models.length > 1 ? models.map(({ label }) => label) : ["Prediction"]), ...(classes ?? []).map((label) => `P(${text(label)})`)];
  const header = [given instanceof File ? (file_rows ? "Row of the file" : "File") : "Row", ...names];
  const source = (index) => (given instanceof File ? (file_rows?.[index] ?? given.name) : given[index].map(text).join(", "));
  const lines = found[0].predictions.map((_, index) => [source(index), ...found.map((each) => each.predictions[index]), ...(probabilities?.[index] ?? [])]);
  const cut = (line) => (line.length > LONGEST_ECHO ? `${line.slice(0, LONGEST_ECHO)}…` : line);
  const cell = (value, column) => (column > models.length ? value.toFixed(3) : column ? el("strong", {}, text(value)) : cut(text(value)));
  const name = fileName([models.length > 1 ? "models" : modelTitle(models[0]), "predictions"], "csv");
  return [
    notes.map((note) => soft(prose(note))),
    await paged(slices(lines), (some) => table(header, some.map((line) => line.map(cell)))),
    lines.length > 1 && row(button("Save as CSV", () => saveCsv([header, ...lines], name))),
  ];
}
