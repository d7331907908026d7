// Who is signed in.
import { call, get } from "./api.js";

export const RUNS_JOBS = ["admin", "instructor", "user"];
export const TEACHES = ["admin", "instructor"];
export const STAFF = [...TEACHES, "assistant"];

// The key's `id`, `name`, `role` and `student_id`, which are null while no one is signed in.
export const me = {};

export const whoIsSignedIn = (options) => get("/session", options);
export const signIn = (credentials) => call("POST", "/session", credentials);
export const signOut = () => call("DELETE", "/session");
