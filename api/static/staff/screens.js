// See main.js.
import { STAFF, TEACHES } from "../shell/session.js";
import { printPage } from "../sheet/pages.js";
import { submissionPage } from "../sheet/submissions.js";
import { extensions, studentWork } from "./adjustments.js";
import { gradebook, overview, preview, submissions } from "./assignments.js";
import { courseList, coursePage, settingsPage, staffPage } from "./courses.js";
import { editAssignment, newAssignment } from "./editor.js";
import { keysPage } from "./keys.js";
import { studentList, studentPage } from "./students.js";

export const STAFF_SCREENS = [
  { path: "courses", tab: "Courses", home: ["instructor"], show: courseList },
  { path: "courses/:id", show: coursePage },
  { path: "courses/:id/new", roles: TEACHES, show: newAssignment },
  { path: "courses/:id/students", show: studentList },
  { path: "courses/:id/students/:student", show: studentPage },
  { path: "courses/:id/staff", show: staffPage },
  { path: "courses/:id/settings", roles: TEACHES, show: settingsPage },
  { path: "assignments", show: courseList },
  { path: "assignments/:id", show: overview },
  { path: "assignments/:id/preview", show: preview },
  { path: "assignments/:id/print", show: printPage },
  { path: "assignments/:id/edit", roles: TEACHES, show: editAssignment },
  { path: "assignments/:id/grades", show: gradebook },
  { path: "assignments/:id/submissions", show: submissions },
  { path: "assignments/:id/extensions", show: extensions },
  { path: "assignments/:id/students/:student", show: studentWork },
  { path: "submissions/:id", show: submissionPage },
  { path: "keys", tab: "Keys", roles: ["admin"], show: keysPage },
].map((screen) => ({ under: "Courses", roles: STAFF, ...screen }));
