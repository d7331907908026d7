import { call, get, postOnce } from "./shell/api.js";
import { el, fill, folded, link, problem, soft, table, when } from "./shell/dom.js";
import { action, form } from "./shell/forms.js";
import { whileShown } from "./shell/notice.js";
import { go } from "./shell/router.js";
import { kindNamed, withoutDefaults } from "./kinds.js";
import { result } from "./results.js";
import { facts, pairs } from "./values.js";

const LONGEST_BRIEF = 90;

const isActive = (job) => job.status === "queued" || job.status === "running";

// `params` is JSON text, passed on as it was typed so that 0.1 stays one tenth.
export async function startJob(kind, params, tags = []) {
  try {
    JSON.parse(params);
  } catch (error) {
    throw new Error(`The parameters are not valid JSON: ${error.message}`);
  }
  const body = `{"kind": ${JSON.stringify(kind)}, "tags": ${JSON.stringify(tags)}, "params": ${params}}`;
  go(`#/jobs/${(await postOnce("/v1/jobs?wait=0.5", body)).id}`);
}

function duration(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.ceil(seconds / size)} ${unit}`;
}

// A job's state, changed in place so that its button keeps the keyboard's focus.
function liveStatus(job) {
  const bar = el("progress", { "aria-label": "Progress" });
  const note = el("span");
  const cancel = action("Cancel", async () => update(await call("POST", `/v1/jobs/${job.id}/cancel`)));
  const node = el("div", { class: "row status live" }, note, bar, cancel);
  function update(now) {
    const left = now.seconds_left === null ? now.queued_because : `about ${duration(now.seconds_left)} left`;
    const done = (now.status === "running" || (now.progress > 0 && now.progress < 1)) && `${Math.floor(1000 * now.progress) / 10}% done`;
    const parts = [now.status, done, left, now.reused && "from an earlier job"];
    fill(note, parts.filter(Boolean).join(", ")).className = now.status;
    bar.value = now.progress;
    bar.hidden = cancel.hidden = !isActive(now);
  }
  update(job);
  return { node, update };
}

export async function jobList(_, { cursor }) {
  const path = `/v1/jobs?limit=50${cursor ? `&cursor=${encodeURIComponent(cursor)}` : ""}`;
  const node = el("div", { class: "jobs" });
  let statuses;
  const show = async ({ items, next_cursor }) => {
    if (statuses?.size === items.length && items.every((job) => statuses.has(job.id))) {
      items.forEach((job) => statuses.get(job.id).update(job));
      return true;
    }
    const briefs = [];
    for (const job of items) briefs.push(await brief(job));
    statuses = new Map(items.map((job) => [job.id, liveStatus(job)]));
    const rows = items.map((job, index) => [
      [link(`#/jobs/${job.id}`, [job.kind, ...job.tags].join(" · ")), el("div", { class: "soft" }, briefs[index])],
      [statuses.get(job.id).node, el("div", { class: "soft" }, when(job.created_at))],
    ]);
    const list = items.length ? table(["Job", "Status"], rows) : soft("None yet. ", link("#/examples", "Run an example."));
    return fill(node, list, next_cursor && el("p", {}, link(`#/jobs?cursor=${next_cursor}`, "Older jobs")));
  };
  await show(await get(path));
  whileShown(node, async () => show(await get(path)));
  return [el("h1", {}, "Jobs"), node];
}

async function brief(job) {
  const line = pairs(withoutDefaults(job.params ?? {}, (await kindNamed(job.kind)).params_schema));
  return line.length > LONGEST_BRIEF ? `${line.slice(0, LONGEST_BRIEF)}…` : line;
}

export async function jobPage({ id }) {
  const path = `/v1/jobs/${id}`;
  let job = await get(path);
  const kind = await kindNamed(job.kind);
  const status = liveStatus(job);
  const outcome = el("div", { class: "outcome", "aria-live": "polite" });
  const follow = () =>
    whileShown(outcome, async () => {
      status.update((job = await get(path)));
      return isActive(job) || !(await conclude());
    });
  const retry = async () => {
    status.update(await call("POST", `${path}/retry`));
    fill(outcome);
    follow();
  };
  const conclude = async () =>
    fill(outcome, job.result ? await result(job, kind) : [problem(job.error && failure(job.error)), form("Retry", retry)]);
  if (isActive(job)) follow();
  else await conclude();
  const example = job.tags.find((tag) => Object.hasOwn(kind.examples, tag));
  const about = [example && job.kind, ...job.tags.filter((tag) => tag !== example), await brief(job)];
  return [
    el("h1", {}, example ?? job.kind),
    soft(about.filter(Boolean).join(" · ")),
    el("div", { class: "row" }, status.node, link(`#/new/${job.kind}/${id}`, "Edit and run again")),
    outcome,
    el("p", {}, folded("Parameters", () => facts(job.params))),
  ];
}

const failure = (error) => [error.field, error.detail].filter(Boolean).join(": ");
