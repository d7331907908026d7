// What a model is and where it came from.
import { get } from "../shell/api.js";
import { counted, link, when } from "../shell/dom.js";
import { withDigits, withDoubles } from "../params/json.js";
import { text, words } from "../values.js";
import { trainedOn, typeName } from "./scores.js";

const MOST_NAMED = 12;

// With its `job`, which is null if that has been deleted, or if the model is too old to name it.
export async function loadModel(id) {
  const record = await get(`/v1/models/${encodeURIComponent(id)}`, { exact: true });
  const job = record.job_id && (await get(`/v1/jobs/${record.job_id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error))));
  return { ...withDoubles(record), settings: withDigits(record.settings), seed: record.seed, job };
}

const some = (items, noun, plural) => (items.length > MOST_NAMED ? counted(items.length, noun, plural) : items.map(text).join(", "));

// Each gives text or a link, or nothing.
export const RECORD = {
  Type: (model) => typeName(model.type),
  Task: (model) => model.task,
  "Trained on": (model) => (model.dataset_name ? link(`#/data/${model.dataset}`, model.dataset_name) : (trainedOn(model) ?? (model.job_id && "rows that were typed in"))),
  "Tested on": (model) => model.test,
  Features: (model) => (model.image_shape ? `${model.image_shape.join(" × ")} pixels` : some(model.features, "feature")),
  Classes: (model) => some(model.classes, "class", "classes"),
  Epochs: (model) => model.epochs > 0 && String(model.epochs),
  Seed: (model) => model.seed != null && text(model.seed),
  "Went on from": (model) => model.start_from && link(`#/models/${model.start_from}`, "an earlier model"),
  Job: ({ job }) => job && link(`#/jobs/${job.id}`, job.name ?? job.kind),
  Stored: (model) => when(model.created_at),
};

// The same for every setting that one of these models has.
export function settingsOf(models) {
  const names = new Set(models.flatMap(({ settings }) => Object.keys(settings)));
  names.delete("type");
  return Object.fromEntries([...names].map((name) => [words(name), ({ settings }) => settings[name] != null && text(settings[name])]));
}
