// What a page knows of the launch that opened it. Such a page never uses the session's cookie.
import { thisTab } from "../shell/storage.js";

const nameOf = (nonce) => `launch ${nonce}`;
export const isLaunched = location.pathname.endsWith("/embedded");
// The session's `token`, the `course_id`, and whether it `picks` an assignment for the platform.
export const launch = JSON.parse(thisTab[nameOf(new URLSearchParams(location.search).get("launch"))] ?? "{}");
export const keepLaunch = (nonce, about) => (thisTab[nameOf(nonce)] = JSON.stringify(about));

export const headersOf = (token) => ({ "X-Launch-Token": token });
export const launchHeaders = isLaunched ? headersOf(launch.token ?? "none") : {};
export const AGAIN = "Go back to your course, and open the link again.";
