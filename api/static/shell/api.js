// Every request goes through `request`, which notices a lost service or session.
import { launchHeaders } from "../lti/launched.js";
import { lasting, randomToken, thisTab } from "./storage.js";

const ROOT = new URL("../..", import.meta.url);
// After this long without an answer, the service is asked whether it is still there.
const PATIENCE_MS = 15_000;

// The session's cookie alone can read. A change also needs this token, which no other origin can know.
lasting.guard ??= randomToken();

// Sends "lost", "slow" and "signedout".
export const connection = new EventTarget();
const report = (what) => connection.dispatchEvent(new Event(what));

let clockError = 0;
// By the service's clock, which is the one that deadlines go by.
export const now = () => Date.now() - clockError;

// The address of a path such as /v1/jobs, under whatever prefix the service has. Empty values are left out.
export function address(path, query = {}) {
  const url = new URL(`.${path}`, ROOT);
  for (const [name, value] of Object.entries(query)) {
    for (const each of [value].flat()) if (each != null && each !== "") url.searchParams.append(name, each);
  }
  return url.href;
}

// An error has the `status` of its answer, if one came, and the `faults` of its fields.
export async function request(method, path, { body, query, headers, signal } = {}) {
  const timer = setTimeout(report, PATIENCE_MS, "slow");
  const options = { method, body, signal, headers: { "X-CSRF-Token": lasting.guard ?? "", ...launchHeaders, ...headers } };
  const answer = await fetch(address(path, query), options).catch(() => null);
  clearTimeout(timer);
  if (answer?.headers.has("Date")) clockError = Date.now() - Date.parse(answer.headers.get("Date"));
  if (answer?.ok) return answer;
  const problem = await answer?.json().catch(() => null);
  if (!answer || (answer.status > 500 && !problem?.detail)) throw lost();
  if (answer.status === 503 && method === "GET") report("slow");
  const hasEnded = answer.status === 401 && path.startsWith("/v1") && !headers?.Authorization;
  if (hasEnded) report("signedout");
  const message = hasEnded ? "Your session has ended. Sign in, and then try again." : problem?.detail;
  throw Object.assign(new Error(message ?? `The service answered ${answer.status}.`), { status: answer.status, faults: problem?.errors ?? [] });
}

function lost() {
  report("lost");
  return new Error("The service does not answer.");
}

// Numbers that a double would change keep their digits, where the browser offers them.
const keepDigits = (_, value, context) =>
  typeof value === "number" && context?.source.length > 15 && JSON.rawJSON ? JSON.rawJSON(context.source) : value;

// A plain object is sent as JSON, and any other body as it is.
export async function call(method, path, body, { exact = false, ...options } = {}) {
  const answer = await request(method, path, { ...options, body: body?.constructor === Object ? JSON.stringify(body) : body });
  const text = await answer.text().catch(() => Promise.reject(lost()));
  const isJson = answer.headers.get("Content-Type")?.includes("json");
  return isJson && text ? JSON.parse(text, exact ? keepDigits : undefined) : null;
}

export const get = (path, options) => call("GET", path, undefined, options);

// The items of all of a list's pages.
export async function everything(path, query = {}) {
  const items = [];
  let cursor;
  do {
    const page = await get(path, { query: { ...query, limit: 1000, cursor } });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor);
  return items;
}

const hash = (text) => [...text].reduce((sum, letter) => (Math.imul(sum, 31) + letter.codePointAt(0)) | 0, 0);

// A POST that makes one thing, however often it is repeated because its answer was lost.
export async function postOnce(path, body, options) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const name = `unanswered ${path} ${hash(text)}`;
  const headers = { "Idempotency-Key": (thisTab[name] ??= randomToken()) };
  const made = await call("POST", path, text, { ...options, headers });
  delete thisTab[name];
  return made;
}
