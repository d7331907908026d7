import { call, get } from "./api.js";
import { el, fill, form, link, problem, soft, table, when } from "./dom.js";
import { result } from "./results.js";
import { facts, folded, text } from "./values.js";

const isActive = (job) => job.status === "queued" || job.status === "running";
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

function duration(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.ceil(seconds / size)} ${unit}`;
}

// A job's state, changed in place so that its button keeps the keyboard's focus.
function liveStatus(job) {
  const bar = el("progress", { "aria-label": "Progress" });
  const note = el("span");
  const cancel = form("Cancel", async () => update(await call("POST", `/v1/jobs/${job.id}/cancel`)));
  cancel.querySelector("button").className = "";
  const node = el("div", { class: "row" }, note, bar, cancel);
  function update(now) {
    const left = now.seconds_left === null ? now.queued_because : `about ${duration(now.seconds_left)} left`;
    fill(note, now.status, left && `, ${left}`, now.reused && ", reused").className = now.status;
    bar.value = now.progress;
    bar.hidden = cancel.hidden = !isActive(now);
  }
  update(job);
  return { node, update };
}

// Repeats `step` while the node is on the page and `step` asks for more. Outages only delay it.
async function whileShown(node, step) {
  do await pause(1);
  while (node.isConnected && (await step().catch((error) => !(error.status < 500))));
}

export async function jobList(cursor) {
  const path = `/v1/jobs?limit=50${cursor ? `&cursor=${cursor}` : ""}`;
  const node = el("div");
  let statuses;
  const show = ({ items, next_cursor }) => {
    if (statuses?.size === items.length && items.every((job) => statuses.has(job.id))) {
      items.forEach((job) => statuses.get(job.id).update(job));
      return true;
    }
    statuses = new Map(items.map((job) => [job.id, liveStatus(job)]));
    const rows = items.map((job) => [
      [link(`#/jobs/${job.id}`, job.kind), el("div", { class: "soft" }, brief(job))],
      statuses.get(job.id).node,
      when(job.created_at),
    ]);
    const list = items.length ? table(["Job", "Status", "Submitted"], rows) : soft("None yet. ", link("#/", "Run an example."));
    list.style.maxHeight = "none";
    return fill(node, list, next_cursor && el("p", {}, link(`#/older/${next_cursor}`, "Older jobs")));
  };
  show(await get(path));
  whileShown(node, async () => show(await get(path)));
  return [el("h1", {}, "Jobs"), node];
}

function brief(job) {
  const first = Object.entries(job.params ?? {}).find(([, value]) => value !== null);
  const line = [first && `${first[0]}: ${text(first[1])}`, ...job.tags].filter(Boolean).join(" · ");
  return line.length > 60 ? `${line.slice(0, 60)}…` : line;
}

export async function jobPage(id) {
  const path = `/v1/jobs/${id}`;
  let job = await get(path);
  const status = liveStatus(job);
  const outcome = el("div", { "aria-live": "polite" });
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
    fill(outcome, job.result ? await result(job) : [problem(job.error && failure(job.error)), form("Retry", retry)]);
  if (isActive(job)) follow();
  else await conclude();
  return [
    el("h1", {}, job.kind),
    el("div", { class: "row soft" }, brief(job), status.node, link(`#/new/${job.kind}/${id}`, "Edit and run again")),
    outcome,
    el("p", {}, folded("Parameters", () => facts(job.params))),
  ];
}

const failure = (error) => [error.field, error.detail].filter(Boolean).join(": ");
