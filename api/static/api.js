// The session's cookie alone can read. To change anything a request also needs this guard,
// which no other origin can know.
if (!localStorage.guard) localStorage.guard = crypto.getRandomValues(new Uint32Array(8)).join("");

// Numbers that a double would change keep their digits, where the browser offers them.
const keepDigits = (_, value, context) =>
  typeof value === "number" && context?.source.length > 15 && JSON.rawJSON ? JSON.rawJSON(context.source) : value;

export async function call(method, path, body, { exact = false } = {}) {
  const headers = { "X-CSRF-Token": localStorage.guard };
  const answer = await fetch(path, { method, body, headers }).catch(() => {
    throw new Error("The service does not answer.");
  });
  const text = await answer.text();
  const isJson = answer.headers.get("Content-Type")?.includes("json");
  const content = isJson && text ? JSON.parse(text, exact ? keepDigits : undefined) : null;
  if (answer.ok) return content;
  throw Object.assign(new Error(content?.detail ?? answer.statusText), { status: answer.status });
}

export const get = (path, options) => call("GET", path, undefined, options);

// `params` is JSON text, passed on as it was typed so that 0.1 stays one tenth.
export async function startJob(kind, params, tags = []) {
  try {
    JSON.parse(params);
  } catch (error) {
    throw new Error(`The parameters are not valid JSON: ${error.message}`);
  }
  const body = `{"kind": ${JSON.stringify(kind)}, "tags": ${JSON.stringify(tags)}, "params": ${params}}`;
  const job = await call("POST", "/v1/jobs?wait=0.5", body);
  location.hash = `#/jobs/${job.id}`;
}
