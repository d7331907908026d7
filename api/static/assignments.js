import { get } from "./api.js";
import { el, link, soft, table, when } from "./dom.js";

export async function assignmentList() {
  const { items } = await get("/v1/assignments?limit=1000");
  const rows = items.map((each) => [link(`#/assignments/${each.id}`, each.title), when(each.created_at)]);
  const none = soft("None yet. Create one with ", el("code", {}, "linsep assignments create FILE"), ".");
  return [el("h1", {}, "Assignments"), items.length ? table(["Title", "Created"], rows) : none];
}

const OUTCOMES = ["full", "partial", "zero", "malformed", "unanswered", "pending"];
const outOf = (mean, most) => (mean === null ? "–" : `${+mean.toFixed(2)} of ${most}`);

export async function assignmentPage(id) {
  const path = `/v1/assignments/${id}`;
  const summary = await get(`${path}/summary`);
  const rows = summary.questions.map((question) => [
    question.id,
    question.type,
    outOf(question.mean_score, question.max_score),
    el("progress", { value: question.mean_score ?? 0, max: question.max_score || 1, "aria-hidden": "true" }),
    ...OUTCOMES.map((outcome) => question[outcome]),
  ]);
  const mean = outOf(summary.mean_score, summary.max_score);
  const gradebook = (format, title) => link(`${path}/gradebook.csv?format=${format}`, title);
  return [
    el("h1", {}, summary.title),
    el("p", { class: "lead" }, `${summary.graded} of ${summary.students} students are graded. Mean score: ${mean}.`),
    el("h2", {}, "Scores by question"),
    table(["Question", "Type", "Mean", "", "Full marks", "Partial", "Zero", "Unreadable", "Unanswered", "Pending"], rows),
    el("h2", {}, "Gradebook"),
    el("div", { class: "row" }, gradebook("plain", "CSV"), gradebook("canvas", "For Canvas"), gradebook("moodle", "For Moodle")),
  ];
}
