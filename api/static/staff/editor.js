// Writing an assignment: its rules in fields, and its questions as YAML.
// The service reads and writes the YAML, so no number passes through JavaScript.
import { call, get, request } from "../shell/api.js";
import { announce, el, fill, link, problem, prose, row, soft } from "../shell/dom.js";
import { download, fileName } from "../shell/downloads.js";
import { button, confirmed, field, form, input, select, textarea } from "../shell/forms.js";
import { go } from "../shell/router.js";
import { onPaper } from "../sheet/pages.js";
import { assignmentFrame, courseFrame } from "./frames.js";
import { fullTime, localTime, timeField, ZONE } from "./times.js";

const CHOICES = {
  keep: ["What counts", [["best", "The best answer"], ["latest", "The latest answer"]]],
  feedback: ["Feedback", [["reason", "The reason for the score"], ["score", "Only the score"], ["answer", "Also a right answer, at the end"]]],
  show_grades: ["Students see scores", [["immediately", "At once"], ["after_due", "Once it has closed"], ["withheld", "Not yet"]]],
};
const TIMES = ["opens", "due", "late.until"];

const read = (text, rules) => call("POST", "/v1/sheets/read", { text, rules });
const ruleAt = (rules, name) => name.split(".").reduce((value, step) => value?.[step], rules);

function ruleFields() {
  return [
    field("Title", input("title", { required: "" })),
    field("Description", textarea("description", "", { rows: 2, class: "prose", spellcheck: "true" }), "Markdown, with mathematics between dollar signs, as in prompts."),
    el(
      "div",
      { class: "columns" },
      timeField("Opens", "opens", null, "Empty: when it is published."),
      timeField("Due", "due", null, `In ${ZONE} time.`),
      field("Attempts at each question", input("max_attempts", { type: "number", min: 1, max: 1000 }), "Empty: no limit."),
      timeField("Late work is taken until", "late.until", null, "Empty: it is refused."),
      field("Late work loses", input("late.penalty"), "A share, such as 25% or 1/2."),
    ),
    el("div", { class: "columns" }, Object.entries(CHOICES).map(([name, [label, options]]) => field(label, select(name, options)))),
  ];
}

// `before` has the rules as they were read, whose times are kept unless they are changed.
function rulesIn(data, before) {
  const [opens, due, until] = TIMES.map((name) => fullTime(data.get(name), ruleAt(before, name)));
  const penalty = data.get("late.penalty").trim() || undefined;
  const chosen = Object.keys(CHOICES).map((name) => [name, data.get(name)]);
  const [title, description, max_attempts] = [data.get("title"), data.get("description").replaceAll("\r\n", "\n"), Number(data.get("max_attempts")) || undefined];
  return { title, description, opens, due, late: (until || penalty) && { until, penalty }, max_attempts, ...Object.fromEntries(chosen) };
}

function putIn(node, { rules, questions }) {
  for (const control of node.querySelectorAll("[name]:not([type=checkbox])")) {
    const value = control.name === "questions" ? questions : ruleAt(rules, control.name);
    control.value = TIMES.includes(control.name) ? localTime(value) : (value ?? control.options?.[0].value ?? "");
  }
}

function starterControls(starters, text) {
  const menu = select("", starters.map(({ type, title }) => [type, `${type}: ${title}`]));
  const add = () => {
    const { type, yaml } = starters.find((each) => each.type === menu.value);
    let number = 1;
    while (text.value.includes(`id: ${type}-${number}`)) number++;
    const indent = text.value.match(/^questions:.*\n(?:\s*(?:#.*)?\n)*( *)-/m)?.[1] ?? "  ";
    text.value = `${text.value.trimEnd() || "questions:"}\n${`- id: ${type}-${number}\n  type: ${type}\n${yaml.trimEnd().replace(/^/gm, "  ")}`.replace(/^/gm, indent)}\n`;
    text.scrollTop = text.scrollHeight;
    text.dispatchEvent(new Event("input", { bubbles: true }));
    announce(`A ${type} question has been added at the end.`);
  };
  return el("div", { class: "inline" }, row(field("Start from an example", menu), button("Add the question", add)));
}

// `store(json, data)` saves the sheet, and gives the address to go to.
async function editor({ first, draftName, label, store, extra }) {
  const { items: starters } = await get("/v1/sheets/starters");
  const text = textarea("questions", "", { rows: 18, required: "", wrap: "off" });
  const hint = "YAML. Each question has an `id`, a `type`, `points`, a `prompt` and the fields of its type. Comments are not kept.";
  const [fields, shown] = [el("div", {}, ruleFields(), starterControls(starters, text), field("Questions", text, hint)), el("div")];
  let before = first.rules;
  putIn(fields, first);
  const open = async (file) => {
    fill(opening);
    const opened = await read(await file.text());
    before = { ...opened.rules, draft: first.rules.draft };
    putIn(fields, opened);
    text.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const file = el("input", { type: "file", change: () => file.files[0] && open(file.files[0]).catch((error) => fill(opening, prose(error.faults?.[0]?.message ?? error.message))) });
  const opening = problem();
  const act = async (data, _, pressed) => {
    const rules = { ...rulesIn(data, before), draft: first.rules.draft };
    const { document: json } = await read(data.get("questions"), rules);
    if (pressed !== check) return go(await store(json, data));
    const copy = await call("POST", "/v1/sheets/check", json);
    fill(shown, el("section", { class: "checked", tabindex: -1 }, el("p", { class: "lead" }, "Every variant can be solved. Nothing is saved yet. A student would see this:"), onPaper(copy))).firstChild.focus();
    return false;
  };
  const check = el("button", {}, "Check and preview");
  const writing = form({ label, draft: draftName, beside: check }, act, fields, extra);
  writing.addEventListener("input", () => fill(shown));
  return [field("Open a sheet's file", file, "Or write it below."), opening, writing, shown];
}

export async function newAssignment({ id }) {
  const store = async (json) => `#/assignments/${(await call("POST", "/v1/assignments", json, { query: { course: id } })).id}/preview`;
  const first = { rules: { draft: true }, questions: "" };
  const [{ frame }, nodes] = await Promise.all([courseFrame(id, "Assignments"), editor({ first, draftName: `sheet ${id}`, label: "Save as a draft", store })]);
  return [frame, el("h2", {}, "New assignment"), nodes];
}

export async function editAssignment({ id }, { version }) {
  const path = `/v1/assignments/${id}`;
  const { sheet, frame } = await assignmentFrame(id, "Edit");
  const first = await read(await (await request("GET", `${path}/source.yaml`, { query: { version } })).text());
  first.rules.draft = sheet.draft;
  const store = async (json, data) => {
    if ((await get(path)).version !== sheet.version && !(await confirmed("Someone has saved another version since you began.", "Save over it"))) throw new Error("It was not saved.");
    const put = (drop_grades) => call("PUT", path, json, { query: { drop_grades, redraw: data.getAll("redraw") } });
    await put(false).catch(async (error) => {
      if (error.status !== 409 || !error.message.includes("drop_grades")) throw error;
      if (!(await confirmed(`Careful: ${error.message.replace(/ To go ahead.*/, "")}`, "Drop the grades"))) throw new Error("It was not saved.");
      await put(true);
    });
    return `#/assignments/${id}${sheet.draft ? "/preview" : ""}`;
  };
  const redrawing = ({ id: question }) => field(question, input("redraw", { type: "checkbox", value: question }));
  const varying = sheet.draft ? [] : sheet.questions.filter(({ varies }) => varies);
  const extra = varying.length > 0 && el("details", { class: "field" }, el("summary", {}, "Give everyone a new variant of a question"), varying.map(redrawing));
  const earlier = Array.from({ length: sheet.version - 1 }, (_, index) => link(`#/assignments/${id}/edit?version=${index + 1}`, `Version ${index + 1}`));
  return [
    frame,
    version && el("p", { class: "lead" }, `This is version ${version}. Saving makes it the present one.`),
    !sheet.draft && soft("Students see a change as soon as it is saved, and their work is graded again."),
    await editor({ first, draftName: `sheet ${id} ${version ?? ""}`, label: "Save", store, extra }),
    el("h2", {}, "Versions"),
    row(download(`Download version ${version ?? sheet.version}`, `${path}/source.yaml`, fileName([sheet.title, `v${version ?? sheet.version}`], "yaml"), { version }), earlier),
  ];
}
