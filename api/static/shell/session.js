// Who is signed in.
import { isLaunched } from "../lti/launched.js";
import { call, get } from "./api.js";

export const RUNS_JOBS = ["admin", "instructor", "user"];
// "examples" stands for a student who may run them at present.
export const RUNS_EXAMPLES = [...RUNS_JOBS, "examples"];
export const TEACHES = ["admin", "instructor"];
export const STAFF = [...TEACHES, "assistant"];

// The key's `id`, `name`, `role` and `student_id`, which are null while no one is signed in.
export const me = {};

export const may = (roles) => roles.includes(me.role) || (me.runs_examples && roles.includes("examples"));

export const whoIsSignedIn = (options) => get("/session", options);
export const signIn = (credentials) => call("POST", "/session", credentials);
export const ownerOf = (key) => get("/v1/me", { headers: { Authorization: `Bearer ${key}` } });
export const signOut = () => call("DELETE", isLaunched ? "/lti/session" : "/session");
