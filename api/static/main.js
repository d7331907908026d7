// Every screen of the page. `show(names, query)` gives its nodes, with one h1 among them.
// A screen with a `tab` is in the navigation, and a role's first is its home. `under` names the tab of one without.
import { datasetList, datasetPage } from "./datasets.js";
import { editor, gallery } from "./gallery.js";
import { jobList, jobPage } from "./jobs.js";
import { start } from "./shell/router.js";
import { RUNS_JOBS, STAFF } from "./shell/session.js";
import { assignmentList, assignmentPage } from "./staff/assignments.js";

start([
  { path: "examples", tab: "Examples", roles: RUNS_JOBS, show: gallery },
  { path: "new/:name/:from", under: "Examples", roles: RUNS_JOBS, show: editor },
  { path: "jobs", tab: "Jobs", roles: RUNS_JOBS, show: jobList },
  { path: "jobs/:id", under: "Jobs", roles: RUNS_JOBS, show: jobPage },
  { path: "data", tab: "Data sets", roles: RUNS_JOBS, show: datasetList },
  { path: "data/:id", under: "Data sets", roles: RUNS_JOBS, show: datasetPage },

  { path: "assignments", tab: "Assignments", roles: STAFF, show: assignmentList },
  { path: "assignments/:id", under: "Assignments", roles: STAFF, show: assignmentPage },
]);
