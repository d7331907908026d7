// Staff's screens for a course that is connected to a learning platform. See main.js.
import { change } from "../shell/actions.js";
import { call, everything, get } from "../shell/api.js";
import { badge, counted, el, fill, link, row, soft, table, when } from "../shell/dom.js";
import { action, checkbox, form } from "../shell/forms.js";
import { STAFF } from "../shell/session.js";
import { assignmentFrame, courseFrame, listedState, teaches } from "../staff/frames.js";
import { searchable } from "../staff/lists.js";
import { launch } from "./launched.js";

const STATES = {
  delivered: ["Arrived", "good"],
  pending: ["On its way", "warning"],
  failed: ["Refused", "bad"],
  withheld: ["Withheld"],
  grading: ["Not graded yet"],
  no_account: ["No account", "warning"],
  no_column: ["No column", "warning"],
};
const notConnected = () => soft("This course is not connected to a learning platform, such as Canvas or Moodle.");

async function pick() {
  const sheets = await everything("/v1/assignments", { course: launch.course_id });
  const choose = async ({ id }) => {
    const { url, jwt } = await call("POST", "/lti/choice", { assignment: id });
    const carrier = el("form", { method: "post", action: url }, el("input", { type: "hidden", name: "JWT", value: jwt }));
    document.body.appendChild(carrier).submit();
  };
  const line = (sheet) => [sheet.title, listedState(sheet), action("Choose", () => choose(sheet), { name: `Choose ${sheet.title}` })];
  return [
    el("h1", {}, "Choose an assignment"),
    sheets.length ? table(["Title", "State", "Link to it"], sheets.map(line)) : soft("This course has no assignments yet."),
    teaches() && el("p", {}, link(`#/courses/${launch.course_id}/new`, "Write a new assignment"), ", and then come back to this tab."),
  ];
}

async function connections({ id }) {
  const path = `/v1/courses/${id}`;
  const [{ frame }, { items }] = await Promise.all([courseFrame(id, "Platform"), get(`${path}/connections`)]);
  const [pulled, code] = [el("div", { role: "status" }), el("div", { role: "status" })];
  const disconnect = ({ id, title }) =>
    change("Disconnect", () => call("DELETE", `${path}/connections/${id}`), `${title} is disconnected.`, {
      name: `Disconnect ${title}`,
      confirm: `Disconnect “${title}”? Its links stop working, and no more scores go there. Students and their work stay.`,
    });
  const pull = async (data) => {
    const done = await call("POST", `${path}/class-list`, undefined, { query: { drop_missing: data.has("drop_missing") } });
    const summary = `The platform lists ${counted(done.students, "student")}: ${done.added} added, ${done.dropped} dropped.`;
    fill(pulled, el("p", {}, summary), done.notes.length > 0 && el("ul", {}, done.notes.map((note) => el("li", {}, note))));
  };
  const makeCode = async () => {
    const made = await call("POST", `${path}/connection-codes`);
    fill(code, el("p", {}, el("code", {}, made.code), ` works once, until ${when(made.expires_at)}.`));
  };
  const line = (each) => [each.title, each.platform, teaches() ? disconnect(each) : when(each.created_at)];
  return [
    frame,
    items.length ? table(["Course", "Platform", "Connection"], items.map(line)) : notConnected(),
    teaches() && [
      items.length > 0 && [el("h2", {}, "Class list"), form("Pull the class list", pull, checkbox("Drop students whom the platform does not list", "drop_missing")), pulled],
      el("h2", {}, "Connect a platform's course"),
      soft("Make a code, open linsep from that course, and paste the code in. All of its staff then become staff here."),
      row(action("Make a connection code", makeCode)),
      code,
    ],
  ];
}

async function scores({ id }) {
  const path = `/v1/assignments/${id}/platform-scores`;
  const [{ frame, course }, { items }] = await Promise.all([assignmentFrame(id, "Platform"), get(path)]);
  const connected = (await get(`/v1/courses/${course.id}/connections`)).items;
  if (!connected.length) return [frame, notConnected()];
  const missing = items.filter(({ state }) => state !== "delivered");
  const line = ({ student, score, state, reason, next_attempt_at, platform_course }) => [
    [student, connected.length > 1 && el("div", { class: "soft" }, platform_course)],
    score ?? "–",
    badge(...STATES[state]),
    [reason, next_attempt_at && el("div", { class: "soft" }, `It is sent at ${when(next_attempt_at)}.`)],
  ];
  const canRetry = missing.some(({ state }) => ["pending", "failed"].includes(state));
  return [
    frame,
    el("p", { class: "lead" }, items.length ? `${items.length - missing.length} of ${counted(items.length, "score")} reached the platform.` : "No student has a score yet."),
    canRetry && row(change("Try again now", () => call("POST", `${path}/retry`), "The scores are on their way.")),
    missing.length > 0 && (await searchable(missing, ({ student }) => [student], ["Student", "Score", "State", "Why"], line)),
  ];
}

export const PLATFORM_SCREENS = [
  launch.picks && { path: "pick", tab: "Choose an assignment", roles: STAFF, show: pick },
  { path: "courses/:id/platform", under: "Courses", roles: STAFF, show: connections },
  { path: "assignments/:id/platform", under: "Courses", roles: STAFF, show: scores },
].filter(Boolean);
