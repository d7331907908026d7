// The list of jobs, with its filters.
import { call, get } from "../shell/api.js";
import { announce, counted, el, link, row, soft, table, unseen, when } from "../shell/dom.js";
import { action, confirmed, field, form, input, select } from "../shell/forms.js";
import { whileShown } from "../shell/notice.js";
import { paged } from "../shell/paging.js";
import { go, refresh } from "../shell/router.js";
import { brief, isActive, liveStatus, managesJobs, titleOf } from "./job.js";
import { allKinds, kindNamed } from "./kinds.js";

const PAGE = 25;
const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];

export async function jobList(_, { name = "", kind = "", status = "", tag = "" }) {
  const filters = { name, kind, status, tag };
  const isFiltered = Object.values(filters).some(Boolean);
  const load = async (cursor, more) => ({ ...(await get("/v1/jobs", { query: { ...filters, ...more, cursor, limit: PAGE }, exact: true })), cursor });
  let shown;
  const none = isFiltered ? soft("No job fits these filters.") : soft("None yet. ", link("#/examples", "Run an example."));
  const pages = paged(
    async (cursor) => (shown = await load(cursor)),
    (jobs) => (jobs.length ? jobTable(jobs, () => load(shown.cursor, { status: ["queued", "running"] })) : none),
  );
  const [kinds, list] = await Promise.all([allKinds(), pages]);
  const filter = (data) => go(`#/jobs?${new URLSearchParams([...data].map(([key, value]) => [key, value.trim()]).filter(([, value]) => value))}`);
  const fields = [
    field("Name contains", input("name", { value: name, maxlength: 200 })),
    field("Tag", input("tag", { value: tag, maxlength: 200 })),
    field("Kind", select("kind", [["", "any"], ...kinds.map((each) => each.name)], kind)),
    field("Status", select("status", [["", "any"], ...STATUSES], status)),
  ];
  const filtering = form({ label: "Filter", look: "plain", beside: isFiltered && link("#/jobs", "Show all") }, filter, fields);
  filtering.className = "filters";
  return [el("h1", {}, "Jobs"), filtering, list];
}

// `stillActive` gives the page of those that have not ended, so that one request follows them all.
async function jobTable(jobs, stillActive) {
  const lines = [];
  for (const job of jobs) {
    const tick = managesJobs() && el("input", { type: "checkbox", "aria-label": `Select ${titleOf(job)}` });
    lines.push({ job, tick, status: liveStatus(job), brief: brief(job, await kindNamed(job.kind)) });
  }
  const tagged = (tag) => [" · ", link(`#/jobs?${new URLSearchParams({ tag })}`, tag)];
  const cells = ({ job, tick, status, brief }) => [
    ...(tick ? [tick] : []),
    [link(`#/jobs/${job.id}`, titleOf(job)), el("div", { class: "soft" }, job.name && `${job.kind} · `, brief, job.tags.map(tagged))],
    [status.node, el("div", { class: "soft" }, when(job.created_at))],
  ];
  const header = [...(managesJobs() ? [unseen("Select")] : []), "Job", "Status"];
  const remove = () => deleteJobs(lines.filter(({ tick }) => tick.checked));
  const node = el("div", { class: "listing" }, table(header, lines.map(cells)), managesJobs() && row(action("Delete selected", remove, { look: "danger" })));
  const follow = async () => {
    const { items } = await stillActive();
    for (const line of lines.filter(({ job }) => isActive(job))) {
      line.job = items.find(({ id }) => id === line.job.id) ?? (await get(`/v1/jobs/${line.job.id}`).catch(deleted(line.job)));
      line.status.update(line.job);
    }
    return lines.some(({ job }) => isActive(job));
  };
  if (jobs.some(isActive)) whileShown(node, follow);
  return node;
}

const deleted = (job) => (error) => (error.status === 404 ? { ...job, status: "deleted", progress: 0, seconds_left: null, queued_because: null } : Promise.reject(error));

// Those that went before a refusal are gone from the table, and the rest stay selected.
async function deleteJobs(lines) {
  if (!lines.length) throw new Error("Select the jobs to delete.");
  const jobs = counted(lines.length, "job");
  if (!(await confirmed(`Delete ${jobs}, with results and plots? Trained models stay.`, "Delete"))) return;
  for (const { job, tick } of lines) {
    await call("DELETE", `/v1/jobs/${job.id}`).catch((error) => {
      if (error.status !== 404) throw new Error(`“${titleOf(job)}” was not deleted: ${error.message}`);
    });
    tick.checked = false;
    tick.closest("tr").remove();
  }
  announce(`${jobs} deleted.`);
  await refresh();
}
