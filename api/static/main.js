// Every screen of the page. `show(names, query)` gives its nodes, with one h1 among them.
// A screen with a `tab` is in the navigation, and a role starts on its first, unless another's `home` names the role.
// `under` names the tab of one without.
import { datasetList, datasetPage } from "./datasets.js";
import { editor, gallery } from "./gallery.js";
import { jobList, jobPage } from "./jobs.js";
import { start } from "./shell/router.js";
import { RUNS_EXAMPLES, RUNS_JOBS } from "./shell/session.js";
import { STAFF_SCREENS } from "./staff/screens.js";
import { STUDENT_SCREENS } from "./sheet/screens.js";

start([
  { path: "examples", tab: "Examples", roles: RUNS_EXAMPLES, show: gallery },
  { path: "new/:name/:from", under: "Examples", roles: RUNS_EXAMPLES, show: editor },
  { path: "jobs", tab: "Jobs", roles: RUNS_EXAMPLES, show: jobList },
  { path: "jobs/:id", under: "Jobs", roles: RUNS_EXAMPLES, show: jobPage },
  { path: "data", tab: "Data sets", roles: RUNS_JOBS, show: datasetList },
  { path: "data/:id", under: "Data sets", roles: RUNS_JOBS, show: datasetPage },

  ...STUDENT_SCREENS,
  ...STAFF_SCREENS,
]);
