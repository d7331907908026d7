// Courses, their staff and their settings.
import { change, done } from "../shell/actions.js";
import { call, everything, get } from "../shell/api.js";
import { el, fill, link, row, soft, table, when } from "../shell/dom.js";
import { action, checkbox, field, form, input, select } from "../shell/forms.js";
import { go } from "../shell/router.js";
import { me } from "../shell/session.js";
import { rounded } from "../sheet/marks.js";
import { courseFrame, listedState, teaches } from "./frames.js";
import { newKey } from "./links.js";

export async function courseList() {
  const courses = await everything("/v1/courses");
  const create = async (data) => go(`#/courses/${(await call("POST", "/v1/courses", { title: data.get("title") })).id}`);
  const card = ({ id, title, created_at }) => el("li", { class: "card" }, link(`#/courses/${id}`, title), el("span", { class: "soft" }, `Since ${when(created_at)}`));
  return [
    el("h1", {}, "Courses"),
    courses.length ? el("ul", { class: "assignments" }, courses.map(card)) : soft("A course holds your assignments, your students and your staff."),
    teaches() && [el("h2", {}, "New course"), form({ label: "Create the course", draft: "new course" }, create, field("Title", input("title", { required: "" })))],
    me.role === "instructor" && soft("To join a colleague's course, give them your key's id: ", el("code", {}, me.id)),
  ];
}

export async function coursePage({ id }) {
  const [{ course, frame }, sheets] = await Promise.all([courseFrame(id, "Assignments"), everything("/v1/assignments", { course: id })]);
  const line = (sheet) => [link(`#/assignments/${sheet.id}`, sheet.title), listedState(sheet), sheet.due ? when(sheet.due) : "–", rounded(sheet.max_score)];
  return [
    frame,
    teaches() && !course.has_roster && el("p", { class: "lead" }, "There is no class list yet. ", link(`#/courses/${id}/students`, "Add your students"), ", and each gets a link to sign in with."),
    sheets.length ? table(["Assignment", "State", "Due", "Points"], sheets.map(line)) : soft("There are no assignments yet."),
    teaches() && el("p", {}, el("a", { href: `#/courses/${id}/new`, class: "button primary" }, "New assignment")),
  ];
}

export async function staffPage({ id }) {
  const path = `/v1/courses/${id}/staff`;
  const [list, made] = [el("div"), el("div")];
  const removal = ({ id: key, name }) => change("Remove", () => call("DELETE", `${path}/${key}`), `${name} has been removed.`, { name: `Remove ${name}`, confirm: `Take ${name} off the staff?` });
  const line = (member) => [member.name, member.role, ...(teaches() ? [member.id === me.id ? "you" : removal(member)] : [])];
  const showList = async () => fill(list, table(["Name", "Role", ...(teaches() ? ["Change"] : [])], (await get(path)).items.map(line)));
  const add = async (data, node) => {
    fill(made, newKey(await call("POST", "/v1/keys", { ...Object.fromEntries(data), course: id })));
    node.reset();
    await showList();
  };
  const share = (data) => call("POST", path, { key_id: data.get("key_id").trim() }).then(() => done("Your colleague has been added."));
  const roles = [["assistant", "Assistant: reads work, and changes grades"], ["grader", "Grader: a platform that submits for students"], ...(me.role === "admin" ? [["instructor", "Instructor"]] : [])];
  const [{ frame }] = await Promise.all([courseFrame(id, "Staff"), showList()]);
  return [
    frame,
    list,
    made,
    teaches() && [
      el("h2", {}, "Add someone"),
      form("Make their link", add, field("Name", input("name", { required: "" })), field("Role", select("role", roles))),
      el("h2", {}, "Teach with a colleague"),
      form({ label: "Add the instructor", look: "plain" }, share, field("Their key's id", input("key_id", { required: "" }), "An instructor sees theirs at the foot of Courses.")),
    ],
  ];
}

export async function settingsPage({ id }) {
  const { course, frame } = await courseFrame(id, "Settings");
  const path = `/v1/courses/${id}`;
  const keep = async (data) => {
    await call("PATCH", path, { title: data.get("title"), email_domain: data.get("email_domain").trim() || null, allows_examples: data.has("allows_examples") });
    await done("The settings are saved.");
  };
  const examples = "They may change an example and run it, if that takes under a second. It is off for a student while any assignment with a deadline or a limit of attempts is open to them.";
  return [
    frame,
    form(
      "Save",
      keep,
      field("Title", input("title", { value: course.title, required: "" })),
      field("E-mail domain", input("email_domain", { value: course.email_domain }), "With `example.edu`, the login `s1` and `s1@example.edu` are one student."),
      checkbox("Let students run the lectures' examples", "allows_examples", course.allows_examples, examples),
    ),
    el("h2", {}, "Delete the course"),
    soft("Its assignments must be deleted first."),
    row(action("Delete", () => call("DELETE", path).then(() => go("#/courses")), { look: "danger", confirm: `Delete “${course.title}” and its class list? Its students' and assistants' links stop working.` })),
  ];
}
