// An assignment as its staff see it: how the class is doing, and a student's view of it.
import { change, done } from "../shell/actions.js";
import { call, get } from "../shell/api.js";
import { counted, el, link, row, soft, table } from "../shell/dom.js";
import { download, fileName } from "../shell/downloads.js";
import { action, field, form, select } from "../shell/forms.js";
import { go } from "../shell/router.js";
import { deadline, outOf, scoreBadge, scoreText } from "../sheet/marks.js";
import { copyOf, otherFormats } from "../sheet/pages.js";
import { submissionList } from "../sheet/submissions.js";
import { trial, workOn } from "../sheet/work.js";
import { assignmentFrame, teaches } from "./frames.js";
import { searchable, studentField } from "./lists.js";
import { classOf } from "./students.js";

const OUTCOMES = { full: "Full marks", partial: "Partial", zero: "Zero", malformed: "Unreadable", unanswered: "Unanswered", pending: "Pending", excused: "Excused" };
const SAMPLE_STUDENT = "A student";

const mean = (score, most) => (score === null ? "–" : outOf(score, most));

function draftNotice(sheet, offer) {
  const publish = () => call("POST", `/v1/assignments/${sheet.id}/publish`);
  const publishing = teaches() && change("Publish", publish, "The assignment is published.", { look: "primary", confirm: `Publish “${sheet.title}” to the class?` });
  return sheet.draft && el("div", { class: "lead row" }, "This is a draft, which students cannot see.", offer, publishing);
}

export async function overview({ id }) {
  const path = `/v1/assignments/${id}`;
  const [{ sheet, frame }, summary] = await Promise.all([assignmentFrame(id, "Overview"), get(`${path}/summary`)]);
  const line = (question) => [
    [question.id, el("div", { class: "soft" }, question.type)],
    [el("div", {}, mean(question.mean_score, question.max_score)), el("progress", { value: question.mean_score ?? 0, max: question.max_score || 1, "aria-hidden": "true" })],
    ...Object.keys(OUTCOMES).map((outcome) => question[outcome]),
  ];
  const regrade = async () => {
    const { queued, finished } = await call("POST", `${path}/regrade?wait=20`);
    await done(queued ? `${counted(queued, "submission")} ${finished ? "regraded" : "being regraded"}.` : "Every grade is up to date.");
  };
  const remove = () => call("DELETE", path, undefined, { query: { with_grades: summary.submissions > 0 } }).then(() => go(`#/courses/${sheet.course_id}`));
  const loss = summary.submissions ? `, with its ${counted(summary.submissions, "submission")} and all their grades` : "";
  const graded = `${summary.graded} of ${counted(summary.students, "student")} graded. Mean score: ${mean(summary.mean_score, summary.max_score)}.`;
  return [
    frame,
    draftNotice(sheet, link(`#/assignments/${id}/preview`, "Try it as a student")) || el("p", { class: "lead" }, summary.submissions ? graded : "Nothing has been handed in yet."),
    soft(`${deadline(sheet)}. Version ${sheet.version}.`),
    el("h2", {}, "Scores by question"),
    table(["Question", "Mean", ...Object.values(OUTCOMES)], summary.questions.map(line)),
    soft("A question's mean is over its graded answers. The other columns count students."),
    row(
      action("Regrade what is out of date", regrade),
      teaches() && action("Delete", remove, { look: "danger", confirm: `Delete “${sheet.title}”${loss}? This cannot be undone.` }),
    ),
  ];
}

export async function preview({ id }, { student = SAMPLE_STUDENT }) {
  const query = { student, preview: true };
  const [{ sheet, frame }, copy] = await Promise.all([assignmentFrame(id, "Preview"), copyOf(id, query)]);
  const choose = (data) => go(`#/assignments/${id}/preview?${new URLSearchParams(data)}`);
  const whose = studentField("Whose copy", "student", await classOf(sheet.course_id), { value: student, hint: "Any name will do. Each may get other variants." });
  return [
    frame,
    draftNotice(sheet),
    sheet.questions.some(({ varies }) => varies) && form({ label: "Show it", look: "plain" }, choose, whose),
    await workOn(copy, trial(`/v1/assignments/${id}`, student)),
    otherFormats(copy, query),
  ];
}

export async function gradebook({ id }) {
  const path = `/v1/assignments/${id}/gradebook`;
  const [{ sheet, course, frame }, { items }] = await Promise.all([assignmentFrame(id, "Grades"), get(path)]);
  const file = (label, format) => download(label, `${path}.csv`, fileName([course.title, sheet.title, "grades", format], "csv"), { format });
  const mark = (own) => (own.status === "unanswered" ? "–" : scoreText(own).replace(/ of .*/, "")) + (own.override ? " *" : "");
  const line = (each) => [link(`#/assignments/${id}/students/${each.student_id}`, each.student), [scoreBadge(each), each.override && " *"], ...each.questions.map(mark)];
  const header = ["Student", "Total", ...sheet.questions.map((question) => question.id)];
  return [
    frame,
    row(el("span", {}, "Download:"), file("CSV"), file("For Canvas", "canvas"), file("For Moodle", "moodle")),
    await searchable(items, ({ student, details }) => [student, ...Object.values(details)], header, line),
    soft("Choose a student to see their answers, change a score or give more time. A * marks a score that staff have set."),
  ];
}

export async function submissions({ id }, { status }) {
  const statuses = [["", "All"], ["graded", "Graded"], ["malformed", "Unreadable"], ["error", "Not graded, after an error"], ["queued", "Being graded"]];
  const [{ frame }, list] = await Promise.all([assignmentFrame(id, "Submissions"), submissionList(id, { status })]);
  const filter = (data) => go(`#/assignments/${id}/submissions?${new URLSearchParams(data)}`);
  return [frame, el("div", { class: "inline" }, form({ label: "Show", look: "plain" }, filter, field("Which", select("status", statuses, status)))), list];
}
