// A course's students: the roster, their names and their ways in.
import { change, done } from "../shell/actions.js";
import { call, everything, get } from "../shell/api.js";
import { badge, counted, el, fill, folded, later, link, row, soft, table } from "../shell/dom.js";
import { action, checkbox, confirmed, field, form, input } from "../shell/forms.js";
import { scoreBadge } from "../sheet/marks.js";
import { courseFrame, teaches } from "./frames.js";
import { newKey, newLinks } from "./links.js";
import { searchable, studentField } from "./lists.js";

const DETAILS = { name: "Full name", email: "E-mail address", login: "Login", sis_id: "SIS id", id: "Platform's id", section: "Section" };

export const classOf = async (course) => (await get(`/v1/courses/${course}/students`)).items;
const statusBadge = ({ status }) => badge(status, { enrolled: "good", unlisted: "warning" }[status]);

function rosterForm(course, enrolled) {
  const send = async (data) => {
    const query = { course: course.id, column: data.get("column").trim(), new_keys: data.has("new_keys"), drop_missing: data.has("drop_missing") };
    if (query.new_keys && !(await confirmed("The links that these students have will stop working.", "Replace them"))) return;
    const body = new FormData();
    body.set("file", data.get("file"));
    await enrolled(await call("POST", "/v1/roster", body, { query }));
  };
  const options = [
    field("The column that names students", input("column"), "By default the e-mail address, or else the login."),
    checkbox("Drop the students whom this file leaves out", "drop_missing"),
    checkbox("Replace the links that students have", "new_keys"),
  ];
  const file = field("Class list", input("file", { type: "file", required: "" }), "CSV or xlsx as Canvas, Moodle or Gradescope export it, or one e-mail address a line.");
  return form("Enrol them and make their links", send, file, el("details", { class: "field" }, el("summary", {}, "Options"), options));
}

function unmatchedNames(path, names, students) {
  const settle = ({ name, suggestion }) => {
    const find = (typed) => students.find(({ names: own }) => own.includes(typed))?.id ?? encodeURIComponent(typed);
    const join = (data) => call("PATCH", `${path}/students/${find(data.get("student"))}`, { add_names: [name] }).then(() => done("The name is added."));
    const others = [
      change("Enrol as a new student", () => call("POST", `${path}/students`, { name }), "The student is enrolled."),
      change("Dismiss", () => call("DELETE", `${path}/unmatched`, undefined, { query: { name } }), "The name is dismissed."),
    ];
    return el("div", { class: "card" }, form("Add the name to this student", join, studentField(`Who is ${name}?`, "student", students, { value: suggestion })), row(others));
  };
  return names.length > 0 && [el("h2", {}, "Names that match no one"), soft("Work that was sent under these was refused. Once a name is settled, the work can be sent again."), names.map(settle)];
}

export async function studentList({ id }) {
  const path = `/v1/courses/${id}`;
  const [{ course, frame }, students, unmatched] = await Promise.all([courseFrame(id, "Students"), classOf(id), get(`${path}/unmatched`)]);
  const [list, made] = [el("div"), el("div")];
  const line = (each) => [link(`#/courses/${id}/students/${each.id}`, each.name), each.details.name ?? "", statusBadge(each), each.has_key ? "yes" : "no"];
  const enrolled = async (enrolment) => {
    fill(made, newLinks(course, enrolment));
    await showList(await classOf(id));
  };
  const giveLinks = (new_keys) => async () => enrolled(await call("POST", `${path}/student-keys`, { new_keys }));
  async function showList(all) {
    const lacking = all.filter(({ status, has_key }) => status === "enrolled" && !has_key).length;
    const links = row(
      lacking > 0 && action(`Make links for the ${lacking} without one`, giveLinks(false)),
      action("Replace all links", giveLinks(true), { confirm: "Every student's link will stop working, and you will get new ones to send." }),
    );
    const rows = await searchable(all, (each) => [...each.names, ...Object.values(each.details)], ["Student", "Name", "Status", "Has a link"], line);
    fill(list, all.length > 0 && [el("h2", {}, counted(all.filter(({ status }) => status !== "dropped").length, "student")), rows, teaches() && el("div", { class: "field" }, links)]);
  }
  await showList(students);
  const add = (data) => call("POST", `${path}/students`, { name: data.get("name").trim() }).then(() => done("The student is enrolled."));
  return [
    frame,
    teaches() && rosterForm(course, enrolled),
    made,
    unmatchedNames(path, unmatched.items, students),
    list,
    el("h2", {}, "Add one student"),
    form({ label: "Enrol", look: "plain" }, add, field("E-mail address or login", input("name", { required: "" }))),
  ];
}

function nameForm(path, student) {
  const others = student.names.filter((name) => ![student.name, student.id].includes(name));
  const keep = async (data) => {
    const names = data.get("add_names").split("\n").map((name) => name.trim()).filter(Boolean);
    const details = Object.fromEntries(Object.keys(DETAILS).map((name) => [name, data.get(`details.${name}`).trim()]).filter(([, value]) => value));
    const [add_names, remove_names] = [names.filter((name) => !others.includes(name)), others.filter((name) => !names.includes(name))];
    await call("PATCH", path, { name: data.get("name").trim(), add_names, remove_names, details });
    await done("The names are saved.");
  };
  return form(
    "Save",
    keep,
    field("Shown as", input("name", { value: student.name, required: "" })),
    field("Other names that find them", el("textarea", { name: "add_names", rows: 3, class: "short" }, others.join("\n")), "One a line."),
    el("div", { class: "columns" }, Object.entries(DETAILS).map(([name, label]) => field(label, input(`details.${name}`, { value: student.details[name] })))),
  );
}

export async function studentPage({ id, student: own }) {
  const path = `/v1/courses/${id}/students/${own}`;
  const [{ frame }, student, sheets] = await Promise.all([courseFrame(id, "Students"), get(path), everything("/v1/assignments", { course: id })]);
  const made = el("div");
  const score = (sheet) => later(get(`/v1/assignments/${sheet.id}/standing?student=${student.id}`).then(scoreBadge));
  const line = (sheet) => [link(`#/assignments/${sheet.id}/students/${student.id}`, sheet.title), score(sheet)];
  const giveLink = async () => {
    const { items } = await call("POST", `/v1/courses/${id}/student-keys`, { students: [student.id], new_keys: true });
    fill(made, newKey({ name: student.name, key: items[0].key }));
  };
  const setStatus = (label, status, how) => change(label, () => call("PATCH", path, { status }), `${student.name} is ${status}.`, how);
  const merging = async () => {
    const merge = (data) => call("POST", `${path}/merge`, { other: data.get("other") }).then(() => done("The two are one student now."));
    const hint = `${student.name} takes over their names, links and work.`;
    return form({ label: "Merge", look: "danger", confirm: "Merge the two students? This cannot be undone." }, merge, studentField("The other entry", "other", await classOf(id), { hint }));
  };
  const published = sheets.filter(({ draft }) => !draft);
  return [
    frame,
    el("h2", {}, student.name, " ", statusBadge(student)),
    row(
      teaches() && student.status !== "dropped" && action("Make a new link", giveLink, { confirm: student.has_key && "Their present link will stop working." }),
      student.status !== "enrolled" && setStatus("Enrol", "enrolled"),
      student.status !== "dropped" && setStatus("Drop", "dropped", { look: "danger", confirm: `Drop ${student.name}? Their work is kept, and you can enrol them again.` }),
    ),
    made,
    published.length > 0 && [el("h3", {}, "Scores"), table(["Assignment", "Score"], published.map(line))],
    el("h3", {}, "Names"),
    nameForm(path, student),
    teaches() && el("div", { class: "field" }, folded("This student is listed twice", merging)),
  ];
}
