import { get } from "./shell/api.js";
import { el, link, soft } from "./shell/dom.js";
import { field, form } from "./shell/forms.js";
import { startJob } from "./jobs.js";
import { kindNamed, parameterGuide, summary, withoutDefaults } from "./kinds.js";

// A kind belongs to the first topic whose pattern fits its name.
const TOPICS = [
  [/^threshold/, "What one unit can compute"],
  [/^regions/, "Lines, planes and their regions"],
  [/^perceptron/, "The perceptron rule"],
  [/^(train|learning)/, "Learning from data"],
  [/^network/, "Networks of units"],
  [/^/, "More"],
];
const topicOf = (kind) => TOPICS.find(([pattern]) => pattern.test(kind.name))[1];

// One field a line, with short lists kept whole.
const typed = (params) =>
  `{\n${Object.entries(params).map(([name, value]) => `  "${name}": ${compact(value)}`).join(",\n")}\n}`;
const compact = (value) => JSON.stringify(value, null, 1).replace(/,\n\s*/g, ", ").replace(/\n\s*/g, "");

export async function gallery() {
  const kinds = (await get("/v1/kinds", { exact: true })).items;
  const card = (kind, [title, params], index) => {
    const run = form({ label: "Run", name: `Run: ${title}` }, () => startJob(kind.name, JSON.stringify(params), [title]));
    const edit = link(`#/new/${kind.name}/${index}`, "Edit");
    edit.setAttribute("aria-label", `Edit: ${title}`);
    return el("div", { class: "card" }, el("strong", {}, title), el("div", { class: "row" }, run, edit));
  };
  const examples = (kind) => [
    el("h3", {}, el("code", {}, kind.name), " ", summary(kind)),
    el("div", { class: "cards" }, Object.entries(kind.examples).map((example, index) => card(kind, example, index))),
  ];
  const section = ([, title]) => {
    const own = kinds.filter((kind) => topicOf(kind) === title);
    return own.length > 0 && [el("h2", {}, title), own.map(examples)];
  };
  return [el("h1", {}, "Examples from the lectures"), TOPICS.map(section)];
}

// `from` is the number of an example, or the id of a job whose parameters to start from.
export async function editor({ name, from }) {
  const kind = await kindNamed(name);
  const [title, example] = Object.entries(kind.examples)[from] ?? [];
  const given = typed(example ?? withoutDefaults((await get(`/v1/jobs/${from}`, { exact: true })).params, kind.params_schema));
  const rows = Math.min(given.length / 40 + given.split("\n").length + 1, 24) | 0;
  const input = el("textarea", { name: "params", rows, spellcheck: "false", autocapitalize: "off" }, given);
  return [
    el("h1", {}, title ?? "Edit and run again"),
    soft(el("code", {}, kind.name), " ", summary(kind)),
    form({ label: "Run", draft: `new ${name} ${from}` }, (data) => startJob(kind.name, data.get("params")), field("Parameters, as JSON", input)),
    el("h2", {}, "What can be set"),
    parameterGuide(kind.params_schema),
  ];
}
