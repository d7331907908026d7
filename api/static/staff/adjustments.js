// One student's work on an assignment, and what staff may decide about it: scores and extensions.
import { change, done } from "../shell/actions.js";
import { call, get, postOnce } from "../shell/api.js";
import { el, folded, link, prose, row, soft, table, when } from "../shell/dom.js";
import { checkbox, field, form, input, invalid, select } from "../shell/forms.js";
import { deadline, moment, scoreBadge } from "../sheet/marks.js";
import { submissionList } from "../sheet/submissions.js";
import { assignmentFrame } from "./frames.js";
import { studentField } from "./lists.js";
import { classOf } from "./students.js";
import { fullTime, timeField, ZONE } from "./times.js";

const SOURCES = { sheet: "the sheet", staff: "staff", platform: "a platform" };

// `student` is an id, or else the form has a field for the name.
function extensionForm(path, { student, present, nameField }) {
  const give = async (data) => {
    const [due, extra_attempts] = [fullTime(data.get("due"), present?.due), Number(data.get("extra_attempts"))];
    if (!due && !extra_attempts) throw invalid("due", "Give a new due date, extra attempts, or both.");
    await call("PUT", `${path}/extensions`, { student: student ?? data.get("student"), due, extra_attempts });
    await done("The extension is given.");
  };
  const attempts = field("Extra attempts", input("extra_attempts", { type: "number", min: 0, max: 1000, value: present?.extra_attempts }), "At each question.");
  return form("Give the extension", give, nameField, el("div", { class: "columns" }, timeField("New due date", "due", present?.due, `In ${ZONE} time.`), attempts));
}

function takingBack(path, { student, student_id, sources }) {
  const request = () => call("DELETE", `${path}/extensions?student=${student_id}`);
  return sources.some((source) => source !== "sheet") && change("Take back", request, "The extension is taken back.", { name: `Take back the extension of ${student}` });
}

export async function extensions({ id }) {
  const path = `/v1/assignments/${id}`;
  const [{ sheet, frame }, { items }] = await Promise.all([assignmentFrame(id, "Extensions"), get(`${path}/extensions`)]);
  const line = (each) => [
    link(`#/assignments/${id}/students/${each.student_id}`, each.student),
    each.due ? moment(each.due) : "–",
    each.extra_attempts,
    each.sources.map((source) => SOURCES[source]).join(", "),
    takingBack(path, each) || "in the sheet",
  ];
  return [
    frame,
    items.length ? table(["Student", "Due", "Extra attempts", "Given by", "Change"], items.map(line)) : soft("No one has an extension."),
    el("h2", {}, "Give an extension"),
    soft("It replaces any that the student has, and also applies to work that is already in."),
    extensionForm(path, { nameField: studentField("Student", "student", await classOf(sheet.course_id)) }),
  ];
}

function overrideForm(path, standing) {
  const set = async (data) => {
    const [score, excused] = [data.get("score").trim(), data.has("excused")];
    if (excused === Boolean(score)) throw invalid("score", "Give a score or excuse the student, but not both.");
    const decision = excused ? { excused } : { score };
    await call("PUT", `${path}/overrides`, { student: standing.student_id, question: data.get("question") || null, comment: data.get("comment"), ...decision });
    // Not awaited, so that this form's draft is gone before the next one is built.
    done("The score is set.");
  };
  const places = [...standing.questions.map(({ id, max_score }) => [id, `${id}, out of ${max_score}`]), ["", `The whole assignment, out of ${standing.max_score}`]];
  return form(
    { label: "Set the score", draft: `override ${path} ${standing.student_id}` },
    set,
    el("div", { class: "columns" }, field("For", select("question", places)), field("Score", input("score"))),
    checkbox("Excuse the student from it", "excused"),
    field("Comment", input("comment", { maxlength: 2000 }), "The student sees it."),
  );
}

function handInForm(path, student) {
  const send = async (data) => {
    const made = await postOnce(`${path}/submissions?wait=20`, { student, answers: await data.get("answers").text(), submitted_at: fullTime(data.get("submitted_at")) });
    await done(made.message || "The file is handed in.");
  };
  return form("Hand it in", send, field("Their answers file", input("answers", { type: "file", required: "" })), timeField("When they sent it", "submitted_at", null, "By default now."));
}

export async function studentWork({ id, student }) {
  const path = `/v1/assignments/${id}`;
  const [{ sheet, frame }, standing, given] = await Promise.all([assignmentFrame(id, "Grades"), get(`${path}/standing?feedback=reason&student=${student}`), get(`${path}/extensions`)]);
  const own = standing.student_id;
  const present = given.items.find(({ student_id }) => student_id === own);
  const decided = ({ override }, question) => {
    const undo = () => call("DELETE", `${path}/overrides`, undefined, { query: { student: own, question } });
    const undoing = () => change("Undo", undo, "Their own score counts again.", { name: `Undo the score for ${question ?? "the whole"}` });
    return override && row(el("span", { class: "soft" }, `Set by ${override.by}, ${when(override.at)}.`), undoing());
  };
  const line = (kept) => [
    kept.submission_id ? link(`#/submissions/${kept.submission_id}`, kept.id) : kept.id,
    scoreBadge(kept),
    kept.attempts_left ?? "any",
    el("div", { class: "wrapped" }, prose(kept.feedback), decided(kept, kept.id)),
  ];
  return [
    frame,
    el("h2", {}, link(`#/courses/${sheet.course_id}/students/${own}`, standing.student), " ", scoreBadge(standing)),
    standing.message && el("p", {}, standing.message),
    decided(standing),
    row(el("span", { class: "soft" }, deadline(standing)), link(`#/assignments/${id}/preview?${new URLSearchParams({ student: standing.student })}`, "Their copy of the sheet")),
    table(["Question", "Score", "Attempts left", "Feedback"], standing.questions.map(line)),
    el("h3", {}, "Submissions"),
    await submissionList(id, { student: own }),
    el("h3", {}, "Change a score"),
    overrideForm(path, standing),
    el("h3", {}, "Extension"),
    extensionForm(path, { student: own, present }),
    present && el("div", { class: "field" }, takingBack(path, present)),
    el("div", { class: "field" }, folded("Hand in a file for them", () => handInForm(path, own))),
  ];
}
