import { get, startJob } from "./api.js";
import { el, field, form, link, soft, table } from "./dom.js";
import { folded } from "./values.js";

const ORDER = ["threshold", "regions", "perceptron", "train", "learning", "network", ""];
const place = (kind) => ORDER.findIndex((start) => kind.name.startsWith(start));
const summary = (kind) => kind.description.split("\n\n")[0].replaceAll("`", "");

// One field a line, with short lists kept whole.
const typed = (params) =>
  `{\n${Object.entries(params).map(([name, value]) => `  "${name}": ${compact(value)}`).join(",\n")}\n}`;
const compact = (value) => JSON.stringify(value, null, 1).replace(/,\n\s*/g, ", ").replace(/\n\s*/g, "");

export async function gallery() {
  const kinds = (await get("/v1/kinds", { exact: true })).items.sort((a, b) => place(a) - place(b));
  const card = (kind, [title, params], index) => {
    const run = form("Run", () => startJob(kind.name, JSON.stringify(params)));
    const edit = link(`#/new/${kind.name}/${index}`, "Edit");
    run.querySelector("button").setAttribute("aria-label", `Run: ${title}`);
    edit.setAttribute("aria-label", `Edit: ${title}`);
    return el("div", { class: "card" }, el("strong", {}, title), el("div", { class: "row" }, run, edit));
  };
  const section = (kind) => [
    el("h2", {}, el("code", {}, kind.name)),
    soft(summary(kind)),
    el("div", { class: "cards" }, Object.entries(kind.examples).map((example, index) => card(kind, example, index))),
  ];
  return [el("h1", {}, "Examples from the lectures"), kinds.map(section)];
}

// `from` is the number of an example, or the id of a job whose parameters to start from.
export async function editor(name, from) {
  const kind = await get(`/v1/kinds/${name}`, { exact: true });
  const example = from.length < 3 && Object.values(kind.examples)[from];
  const params = example || (await get(`/v1/jobs/${from}`, { exact: true })).params;
  const given = typed(Object.fromEntries(Object.entries(params).filter(([, value]) => value !== null)));
  const rows = Math.min(given.length / 80 + given.split("\n").length + 2, 24) | 0;
  const input = el("textarea", { name: "params", rows, spellcheck: "false" }, given);
  const described = Object.entries(kind.params_schema.properties).map(([parameter, schema]) => [
    el("code", {}, parameter),
    schema.default == null ? "" : JSON.stringify(schema.default),
    [schema.description?.replaceAll("`", ""), schema.enum && ` One of: ${schema.enum.join(", ")}.`],
  ]);
  return [
    el("h1", {}, kind.name),
    soft(summary(kind)),
    form("Run", (data) => startJob(kind.name, data.get("params")), field("Parameters, as JSON", input)),
    el("p", {}, folded("All parameters", () => table(["Name", "Default", "Meaning"], described))),
  ];
}
