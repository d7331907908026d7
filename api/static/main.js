// Every screen of the page. `show(names, query)` gives its nodes, with one h1 among them.
// A screen with a `tab` is in the navigation, and a role starts on its first, unless another's `home` names the role.
// `under` names the tab of one without.
import { datasetList, datasetPage, datasetRereading } from "./data/page.js";
import { editor } from "./jobs/editor.js";
import { gallery } from "./jobs/gallery.js";
import { jobList } from "./jobs/list.js";
import { jobPage } from "./jobs/page.js";
import { modelComparison } from "./models/comparison.js";
import { modelList } from "./models/list.js";
import { modelPage } from "./models/page.js";
import { PLATFORM_SCREENS } from "./lti/screens.js";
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
  { path: "data/:id/again", under: "Data sets", roles: RUNS_JOBS, show: datasetRereading },
  { path: "models", tab: "Models", roles: RUNS_JOBS, show: modelList },
  { path: "models/compare", under: "Models", roles: RUNS_JOBS, show: modelComparison },
  { path: "models/:id", under: "Models", roles: RUNS_JOBS, show: modelPage },

  ...STUDENT_SCREENS,
  ...STAFF_SCREENS,
  ...PLATFORM_SCREENS,
]);
