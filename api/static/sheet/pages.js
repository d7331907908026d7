// A student's screens, and the printable sheet.
import { everything, get } from "../shell/api.js";
import { el, later, link, row, soft } from "../shell/dom.js";
import { download, fileName } from "../shell/downloads.js";
import { button } from "../shell/forms.js";
import { answerForm } from "./answer.js";
import { deadline, hasPassed, moment, preamble, questionSection, scoreBadge } from "./marks.js";
import { submissionList } from "./submissions.js";
import { ownWork, workOn } from "./work.js";

export const copyOf = (id, query) => get(`/v1/assignments/${id}`, { query: { ...query, typeset: true } });

export async function ownAssignments() {
  const [[course], all] = await Promise.all([everything("/v1/courses"), everything("/v1/assignments")]);
  // What is due soonest comes first, and what is past its date last.
  const urgency = ({ due }) => (!due ? 1e15 : hasPassed(due) ? 2e15 - Date.parse(due) : Date.parse(due));
  const card = ({ id, title }) => {
    const standing = get(`/v1/assignments/${id}/standing`).then((own) => row(scoreBadge(own), el("span", { class: "soft" }, deadline(own))));
    return el("li", { class: "card" }, link(`#/assignments/${id}`, title), later(standing));
  };
  const none = course ? "There is nothing to do yet." : "You are not in a course at present. Ask your instructor.";
  return [el("h1", {}, "Your assignments"), course && soft(course.title), all.length ? el("ul", { class: "assignments" }, all.sort((a, b) => urgency(a) - urgency(b)).map(card)) : soft(none)];
}

// `query` says whose copy it is, for staff.
export const otherFormats = (sheet, query = {}) =>
  row(
    link(`#/assignments/${sheet.id}/print?${new URLSearchParams(query)}`, "Sheet to print"),
    download("Answers file, for the command line", `/v1/assignments/${sheet.id}/answers.yaml`, fileName([sheet.title, "answers"], "yaml"), query),
  );

export async function ownAssignment({ id }) {
  const sheet = await copyOf(id);
  const work = await workOn(sheet, ownWork(`/v1/assignments/${id}`));
  return [el("h1", {}, sheet.title), work, row(link(`#/assignments/${id}/submissions`, "All that you have handed in"), otherFormats(sheet))];
}

export async function ownSubmissions({ id }) {
  const [sheet, list] = await Promise.all([get(`/v1/assignments/${id}`), submissionList(id)]);
  return [el("p", { class: "trail" }, link(`#/assignments/${id}`, sheet.title)), el("h1", {}, "All that you have handed in"), list];
}

export function onPaper(sheet) {
  const blank = (question) => Object.assign(answerForm(question.form, "", { isPaper: true }).node, { inert: true });
  const about = [sheet.student && `For ${sheet.student}.`, sheet.due && `Due ${moment(sheet.due)}.`].filter(Boolean).join(" ");
  return el("div", { class: "paper" }, soft(about), preamble(sheet), sheet.questions.map((question, index) => questionSection(question, index, null, blank(question))));
}

export async function printPage({ id }, { student, preview }) {
  const sheet = await copyOf(id, { student, preview });
  if (sheet.questions.some(({ form }) => !form)) throw new Error("Students get different questions. Print one student's copy from the preview.");
  const tools = el("div", { class: "row no-print" }, button("Print", () => print(), { class: "primary" }), link(`#/assignments/${id}`, "Back to the assignment"));
  return [tools, el("h1", {}, sheet.title), onPaper(sheet)];
}
