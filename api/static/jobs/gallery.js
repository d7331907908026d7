// The lectures' examples, to run or to edit.
import { el, row, soft } from "../shell/dom.js";
import { form } from "../shell/forms.js";
import { stringify } from "../params/json.js";
import { startJob } from "./job.js";
import { allKinds, summary } from "./kinds.js";

// A kind belongs to the first topic whose pattern fits its name.
const TOPICS = [
  [/^threshold/, "What one unit can compute"],
  [/^regions/, "Lines, planes and their regions"],
  [/^perceptron/, "The perceptron rule"],
  [/^(train|learning|compare)/, "Learning from data"],
  [/^network/, "Networks of units"],
  [/^/, "More"],
];
const topicOf = (kind) => TOPICS.find(([pattern]) => pattern.test(kind.name))[1];

export async function gallery() {
  const kinds = await allKinds();
  const card = (kind, [title, params], index) => {
    const run = form({ label: "Run", name: `Run: ${title}` }, () => startJob(kind.name, stringify(params), title));
    const edit = el("a", { href: `#/new/${kind.name}/${index}`, "aria-label": `Edit: ${title}` }, "Edit");
    return el("div", { class: "card" }, el("strong", {}, title), row(run, edit));
  };
  const examples = (kind) => [
    el("h3", { class: "kind" }, el("code", {}, kind.name), " ", summary(kind)),
    el("div", { class: "cards" }, Object.entries(kind.examples).map((example, index) => card(kind, example, index))),
  ];
  const section = ([, title]) => {
    const own = kinds.filter((kind) => topicOf(kind) === title);
    return own.length > 0 && [el("h2", {}, title), own.map(examples)];
  };
  return [el("h1", {}, "Examples from the lectures"), soft("Run one as it is, or edit it to ask your own question."), TOPICS.map(section)];
}
