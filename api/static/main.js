// Signs in, and shows the page that the address names.
import { call, get } from "./api.js";
import { assignmentList, assignmentPage } from "./assignments.js";
import { datasetList, datasetPage } from "./datasets.js";
import { el, field, fill, form, problem, soft } from "./dom.js";
import { editor, gallery } from "./gallery.js";
import { jobList, jobPage } from "./jobs.js";

const RUNS_JOBS = ["admin", "instructor", "user"];
const SECTIONS = [
  { title: "Examples", path: "", roles: RUNS_JOBS, list: gallery },
  { title: "Jobs", path: "jobs", roles: RUNS_JOBS, list: jobList, item: jobPage },
  { title: "Data sets", path: "data", roles: RUNS_JOBS, list: datasetList, item: datasetPage },
  { title: "Assignments", path: "assignments", roles: ["admin", "instructor"], list: assignmentList, item: assignmentPage },
  { path: "new", roles: RUNS_JOBS, item: editor },
  { path: "older", roles: RUNS_JOBS, item: jobList },
];
const [nav, main] = ["nav", "main"].map((tag) => document.querySelector(tag));
let latest = 0;

const changeSession = (method, body) => call(method, "/session", body && JSON.stringify(body)).then(show);

function signInPage(message) {
  const key = el("input", { name: "key", type: "password", required: "", autocomplete: "current-password" });
  return [
    el("h1", {}, "Sign in"),
    soft("Use the link that ", el("code", {}, "linsep serve"), " printed, or a key. The admin key is in admin.key in the data directory."),
    problem(message),
    form("Sign in", (data) => changeSession("POST", { key: data.get("key") }), field("Key", key)),
  ];
}

async function content() {
  const [path = "", ...names] = location.hash.split("/").slice(1).map(encodeURIComponent);
  let refusal;
  if (path === "link") {
    history.replaceState(null, "", "#/");
    await call("POST", "/session", JSON.stringify({ link: names[0] })).catch((error) => (refusal = error.message));
  }
  const { role, name } = await get("/session");
  const open = SECTIONS.filter((section) => section.roles.includes(role));
  const section = open.find((each) => each.path === path) ?? open[0];
  const tab = (each) => el("a", { href: `#/${each.path}`, "aria-current": each === section && "page" }, each.title);
  const signOut = el("button", { click: () => changeSession("DELETE"), title: name }, "Sign out");
  fill(nav, open.filter((each) => each.title).map(tab), el("a", { href: "/docs" }, "API"), role && signOut);
  if (!role) return signInPage(refusal);
  if (!section) return [el("h1", {}, name), soft(`A ${role} key works through the API and the command line.`)];
  return names.length && section.item ? section.item(...names) : section.list();
}

async function show() {
  const turn = ++latest;
  const nodes = await content().catch((error) => [el("h1", {}, "This page cannot be shown"), problem(error.message)]);
  if (turn !== latest) return;
  fill(main, nodes).focus({ preventScroll: true });
  scrollTo(0, 0);
  document.title = `${main.querySelector("h1").textContent} · linsep`;
}

addEventListener("hashchange", show);
show();
