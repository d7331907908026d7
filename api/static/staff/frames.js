// The heading and tabs that a course's screens share, and those of an assignment's.
import { get } from "../shell/api.js";
import { badge, el, link } from "../shell/dom.js";
import { me, TEACHES } from "../shell/session.js";
import { hasPassed, moment } from "../sheet/marks.js";

export const teaches = () => TEACHES.includes(me.role);

function tabs(label, home, here, entries) {
  const tab = ([path, title]) => el("a", { href: `#/${home}${path}`, "aria-current": title === here && "page" }, title);
  return el("nav", { class: "tabs", "aria-label": label }, entries.filter(Boolean).map(tab));
}

export async function courseFrame(id, here) {
  const course = await get(`/v1/courses/${id}`);
  const entries = [["", "Assignments"], ["/students", "Students"], ["/staff", "Staff"], ["/platform", "Platform"], teaches() && ["/settings", "Settings"]];
  return { course, frame: [el("h1", {}, course.title), tabs("Course", `courses/${id}`, here, entries)] };
}

// A list of assignments does not tell when each opens and closes.
export const listedState = ({ draft, due }) => (draft ? badge("Draft", "warning") : hasPassed(due) ? badge("Past due") : badge("Published", "good"));

function stateBadge({ draft, opens, due, closes }) {
  if (draft) return badge("Draft", "warning");
  if (opens && !hasPassed(opens)) return badge(`Opens ${moment(opens)}`);
  return hasPassed(closes) ? badge("Closed") : hasPassed(due) ? badge("Taking late work", "warning") : badge("Open", "good");
}

export async function assignmentFrame(id, here) {
  const sheet = await get(`/v1/assignments/${id}`);
  const course = await get(`/v1/courses/${sheet.course_id}`);
  const entries = [["", "Overview"], ["/preview", "Preview"], ["/grades", "Grades"], ["/submissions", "Submissions"], ["/extensions", "Extensions"], ["/platform", "Platform"], teaches() && ["/edit", "Edit"]];
  const frame = [
    el("p", { class: "trail" }, link(`#/courses/${course.id}`, course.title)),
    el("div", { class: "row" }, el("h1", {}, sheet.title), stateBadge(sheet)),
    tabs("Assignment", `assignments/${id}`, here, entries),
  ];
  return { sheet, course, frame };
}
