// The form of a new job.
import { get } from "../shell/api.js";
import { el, soft, when } from "../shell/dom.js";
import { field, form, input } from "../shell/forms.js";
import { modelTitle } from "../models/scores.js";
import { parameters } from "../params/form.js";
import { parse, withDigits } from "../params/json.js";
import { managesJobs, paramsOf, startJob } from "./job.js";
import { kindNamed, summary } from "./kinds.js";

// The newest, for a menu. An older one is given by its id.
async function stored(path, title) {
  const { items } = managesJobs() ? await get(path, { query: { limit: 50 } }) : { items: [] };
  return items.map((each) => [each.id, `${title(each)}, ${when(each.created_at)}, …${each.id.slice(-4)}`]);
}

// `from` is the number of an example, the id of a job, or "with" for the `params` in the query.
export async function editor({ name, from }, query) {
  const kind = await kindNamed(name);
  const [title, example] = from === "with" ? ["New job", parse(query.params ?? "{}")] : (Object.entries(kind.examples)[from] ?? []);
  const given = example ? withDigits(example) : paramsOf(await get(`/v1/jobs/${from}`, { exact: true }), kind);
  const [datasets, models] = await Promise.all([stored("/v1/datasets", (set) => set.name ?? set.id), stored("/v1/models", modelTitle)]);
  const params = parameters(kind, given, { datasets, models });
  const run = (data) => startJob(kind.name, params.read(), data.get("name").trim());
  return [
    el("h1", {}, title ?? "Edit and run again"),
    soft(el("code", {}, kind.name), " ", summary(kind)),
    form(
      { label: "Run", draft: `new ${name} ${from} ${query.params ?? ""}` },
      run,
      params.node,
      field("Name of the job", input("name", { maxlength: 200 }), "Optional. It helps you to find the job again."),
    ),
  ];
}
