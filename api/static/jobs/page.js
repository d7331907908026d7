// One job: its state while it runs, and then its result.
import { deletion, retrying } from "../shell/actions.js";
import { call, get } from "../shell/api.js";
import { announce, el, fill, folded, link, problem, soft } from "../shell/dom.js";
import { button, field, form, input } from "../shell/forms.js";
import { whileShown } from "../shell/notice.js";
import { refresh } from "../shell/router.js";
import { withDigits, withDoubles } from "../params/json.js";
import { asAsked } from "../params/schema.js";
import { facts } from "../values.js";
import { brief, isActive, liveStatus, managesJobs, titleOf } from "./job.js";
import { kindNamed } from "./kinds.js";
import { result } from "./results.js";

export async function jobPage({ id }) {
  const path = `/v1/jobs/${id}`;
  const asked = await get(path, { exact: true });
  const kind = await kindNamed(asked.kind);
  let job = withDoubles(asked);
  const status = liveStatus(job);
  const outcome = el("div", { class: "outcome" });
  const question = `Delete this job, with its result and plots?${/^(train|compare)$/.test(job.kind) ? " Its model stays." : ""}`;
  const remove = deletion("job", path, "#/jobs", question);

  async function step() {
    status.update((job = await get(path)));
    if (isActive(job)) return true;
    announce(`The job has ${job.status === "cancelled" ? "been cancelled" : job.status}.`);
    await conclude();
  }
  const lost = (error) => {
    status.node.hidden = true;
    fill(outcome, problem(error.status === 404 ? "This job has been deleted." : error.message));
  };
  function follow() {
    remove.hidden = true;
    whileShown(outcome, step, lost);
  }
  async function retry() {
    status.update(await call("POST", `${path}/retry`));
    fill(outcome);
    follow();
  }
  async function conclude() {
    remove.hidden = false;
    if (job.result) fill(outcome, await retrying("The result cannot be shown.", () => result(job, kind)));
    else fill(outcome, problem(job.error && failure(job.error)), managesJobs() && form("Retry", retry));
  }

  if (isActive(job)) follow();
  else await conclude();
  const [rename, renaming] = renamer(path, job.name);
  return [
    el("h1", {}, titleOf(job)),
    soft([job.name && job.kind, ...job.tags, brief(asked, kind)].filter(Boolean).join(" · ")),
    el("div", { class: "row" }, status.node, link(`#/new/${job.kind}/${id}`, "Edit and run again"), managesJobs() && [rename, remove]),
    renaming,
    outcome,
    el("div", { class: "afterword" }, folded("All parameters", () => facts(withDigits(asAsked(asked.params, kind.params_schema, { keepsDefaults: true }))))),
  ];
}

const failure = (error) => [error.field, error.detail].filter(Boolean).join(": ");

// A button, and the form that it opens.
function renamer(path, name) {
  const control = input("name", { value: name, maxlength: 200 });
  const show = (isOpen) => {
    node.hidden = !isOpen;
    opener.setAttribute("aria-expanded", isOpen);
    (isOpen ? control : opener).focus();
  };
  const save = async () => {
    await call("PATCH", path, { name: control.value.trim() || null });
    announce("The job has been renamed.");
    await refresh();
  };
  const opener = button("Rename", () => show(node.hidden), { "aria-expanded": "false" });
  const node = Object.assign(form("Save", save, field("Name of the job", control)), { hidden: true });
  return [opener, node];
}
