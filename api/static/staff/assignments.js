import { get } from "../shell/api.js";
import { counted, el, fill, folded, link, problem, soft, table, when } from "../shell/dom.js";
import { download, fileName } from "../shell/downloads.js";

export async function assignmentList() {
  const { items } = await get("/v1/assignments?limit=1000");
  const rows = items.map((each) => [link(`#/assignments/${each.id}`, each.title), when(each.created_at)]);
  const none = soft("None yet. Create one with ", el("code", {}, "linsep assignments create FILE"), ".");
  return [el("h1", {}, "Assignments"), items.length ? table(["Title", "Created"], rows) : none];
}

const OUTCOMES = ["full", "partial", "zero", "malformed", "unanswered", "pending", "excused"];
const outOf = (mean, most) => (mean === null ? "–" : `${+mean.toFixed(2)} of ${most}`);

export async function assignmentPage({ id }) {
  const path = `/v1/assignments/${id}`;
  const summary = await get(`${path}/summary`);
  const rows = summary.questions.map((question) => [
    [question.id, el("div", { class: "soft" }, question.type)],
    [
      el("div", {}, outOf(question.mean_score, question.max_score)),
      el("progress", { value: question.mean_score ?? 0, max: question.max_score || 1, "aria-hidden": "true" }),
    ],
    ...OUTCOMES.map((outcome) => question[outcome]),
  ]);
  const scores = (line) => line.questions.map(({ status, score }) => (status === "graded" ? score : status.replace("malformed", "unreadable")));
  const standings = ({ items }) =>
    table(
      ["Student", "Total", ...summary.questions.map((question) => question.id)],
      items.map((line) => [line.student, line.score ?? line.status, ...scores(line)]),
    );
  const byStudent = () => {
    const node = el("div");
    get(`${path}/gradebook`).then(standings, (error) => problem(error.message)).then((shown) => fill(node, shown));
    return node;
  };
  const mean = outOf(summary.mean_score, summary.max_score);
  const gradebook = (format, title) => download(title, `${path}/gradebook.csv`, fileName([summary.title, "grades", format !== "plain" && format], "csv"), { format });
  return [
    el("h1", {}, summary.title),
    el("p", { class: "lead" }, summary.students ? `${summary.graded} of ${counted(summary.students, "student")} graded. Mean score: ${mean}.` : "No submissions yet."),
    el("h2", {}, "Scores by question"),
    table(["Question", "Mean", "Full marks", "Partial", "Zero", "Unreadable", "Unanswered", "Pending", "Excused"], rows),
    soft("A question's mean leaves out unreadable, unanswered, pending and excused work. The other columns count students."),
    el("h2", {}, "Gradebook"),
    summary.students > 0 && el("p", {}, folded("Scores by student", byStudent)),
    el("div", { class: "row" }, gradebook("plain", "CSV"), gradebook("canvas", "For Canvas"), gradebook("moodle", "For Moodle")),
  ];
}
