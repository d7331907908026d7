// See main.js.
import { ownAssignment, ownAssignments, ownSubmissions, printPage } from "./pages.js";
import { submissionPage } from "./submissions.js";

export const STUDENT_SCREENS = [
  { path: "assignments", tab: "Assignments", home: ["student"], show: ownAssignments },
  { path: "assignments/:id", show: ownAssignment },
  { path: "assignments/:id/submissions", show: ownSubmissions },
  { path: "assignments/:id/print", show: printPage },
  { path: "submissions/:id", show: submissionPage },
].map((screen) => ({ under: "Assignments", roles: ["student"], ...screen }));
