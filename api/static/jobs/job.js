// Starting a job, and how it is named and described wherever it appears.
import { call, postOnce } from "../shell/api.js";
import { el, fill } from "../shell/dom.js";
import { action } from "../shell/forms.js";
import { go } from "../shell/router.js";
import { me, RUNS_JOBS } from "../shell/session.js";
import { thisTab } from "../shell/storage.js";
import { parse, stringify, verbatim, withDigits } from "../params/json.js";
import { asAsked } from "../params/schema.js";
import { pairs } from "../values.js";

const LONGEST_BRIEF = 120;
const LONGEST_REMEMBERED = 2000;

export const isActive = (job) => job.status === "queued" || job.status === "running";
// A student who runs the examples cannot rename, retry or delete a job, and stores nothing.
export const managesJobs = () => RUNS_JOBS.includes(me.role);
export const titleOf = (job) => job.name ?? job.kind;
export const editorAddress = (kind, params) => `#/new/${kind}/with?${new URLSearchParams({ params: stringify(params) })}`;

// `params` is JSON text, passed on as it is so that 0.1 stays one tenth.
export async function startJob(kind, params, name) {
  const { id } = await postOnce("/v1/jobs?wait=0.5", stringify({ kind, name: name || undefined, params: verbatim(params) }));
  if (params.length <= LONGEST_REMEMBERED) thisTab[`params ${id}`] = params;
  go(`#/jobs/${id}`);
}

// The service keeps a number's value, and this tab also knows how it was spelt: 0.25 or 1/4.
export function paramsOf(job, kind) {
  const typed = thisTab[`params ${job.id}`];
  return typed ? parse(typed) : withDigits(asAsked(job.params ?? {}, kind.params_schema));
}

export function brief(job, kind) {
  const line = pairs(paramsOf(job, kind));
  return line.length > LONGEST_BRIEF ? `${line.slice(0, LONGEST_BRIEF)}…` : line;
}

function duration(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.ceil(seconds / size)} ${unit}`;
}

// A job's state, changed in place so that its button keeps the keyboard's focus.
export function liveStatus(job) {
  const bar = el("progress", { "aria-label": "Progress" });
  const note = el("span");
  const cancel = action("Cancel", async () => update(await call("POST", `/v1/jobs/${job.id}/cancel`)));
  const node = el("div", { class: "row status" }, note, bar, cancel);
  function update(now) {
    const left = now.seconds_left === null ? now.queued_because : `about ${duration(now.seconds_left)} left`;
    const done = (now.status === "running" || (now.progress > 0 && now.progress < 1)) && `${Math.floor(1000 * now.progress) / 10}% done`;
    const parts = [now.status, done, left, now.reused && "from an earlier job"];
    fill(note, parts.filter(Boolean).join(", ")).className = now.status;
    node.classList.toggle("live", isActive(now));
    bar.value = now.progress;
    bar.hidden = cancel.hidden = !isActive(now);
  }
  update(job);
  return { node, update };
}
