// Submissions, as a list and one by one.
import { get } from "../shell/api.js";
import { el, folded, link, soft, table, when } from "../shell/dom.js";
import { paged } from "../shell/paging.js";
import { me } from "../shell/session.js";
import { writtenAnswer } from "./answer.js";
import { feedback, questionSection, scoreBadge, scoreText } from "./marks.js";

export function submissionList(assignment, filters = {}) {
  const isOfOne = Boolean(filters.student || me.student_id);
  const answered = ({ questions }) => questions.filter(({ status, carried }) => status !== "unanswered" && !carried);
  const line = (each) => [
    link(`#/submissions/${each.id}`, when(each.submitted_at)),
    ...(isOfOne ? [] : [link(`#/assignments/${assignment}/students/${each.student_id}`, each.student)]),
    each.status === "graded" ? answered(each).map((mark) => el("div", {}, `${mark.id}: ${scoreText(mark)}`)) : scoreBadge(each),
  ];
  const load = (cursor) => get(`/v1/assignments/${assignment}/submissions`, { query: { ...filters, cursor, limit: 50 } });
  return paged(load, (items) => (items.length ? table(["Handed in", ...(isOfOne ? [] : ["Student"]), "Marks"], items.map(line)) : soft("None.")));
}

export async function submissionPage({ id }) {
  const path = `/v1/submissions/${id}`;
  const isOwn = Boolean(me.student_id);
  const [submission, { answers }] = await Promise.all([get(path, { query: { feedback: isOwn ? null : "answer" } }), get(`${path}/answers`, { exact: true })]);
  const home = `assignments/${submission.assignment_id}`;
  const sheet = await get(`/v1/${home}`, { query: { typeset: true, ...(isOwn ? {} : { student: submission.student_id, preview: true }) } });
  const section = (question, index) => {
    const mark = submission.questions.find((each) => each.id === question.id);
    if (!Object.hasOwn(answers, question.id) || mark?.carried) return null;
    return questionSection(question, index, mark && scoreBadge(mark), writtenAnswer(question.form, answers[question.id]), mark && feedback(question, mark, "This answer"));
  };
  const grades = async () => {
    const line = (grade) => [grade.version, grade.graded_at ? when(grade.graded_at) : "–", scoreBadge(grade)];
    return table(["Version of the sheet", "Graded", "Score"], (await get(`${path}/grades`)).items.map(line));
  };
  return [
    el("p", { class: "trail" }, isOwn ? link(`#/${home}`, sheet.title) : link(`#/${home}/students/${submission.student_id}`, `${sheet.title}: ${submission.student}`)),
    el("h1", {}, `Handed in on ${when(submission.submitted_at)}`),
    submission.message && el("p", { class: "lead" }, submission.message),
    sheet.questions.map(section),
    folded("Every grade that it has had", grades),
  ].filter(Boolean);
}
