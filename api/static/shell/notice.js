// The notice that the service or the session is lost, and the way back. The screen stays as it is beneath it.
import { AGAIN, isLaunched } from "../lti/launched.js";
import { connection } from "./api.js";
import { el, fill } from "./dom.js";
import { field, form, input } from "./forms.js";
import { me, signIn, whoIsSignedIn } from "./session.js";

const PROBE_MS = 10_000;
const node = document.getElementById("notice");
let trouble = null;
let isProbing = false;

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const restored = () => new Promise((resolve) => connection.addEventListener("restored", resolve, { once: true }));

export function signInForm(then) {
  if (isLaunched) return el("p", {}, AGAIN);
  const key = input("key", { type: "password", required: "", autocomplete: "current-password" });
  return form("Sign in", (data) => signIn({ key: data.get("key").split("#/key/").pop() }).then(then), field("Key", key, "Or paste your sign-in link."));
}

const say = (title, text) => el("p", { role: "alert" }, el("strong", {}, title), " ", text);
const NOTICES = {
  lost: () => say("The service does not answer.", "What you see may be out of date. What you have typed is kept, and this page keeps trying."),
  signedout: () => [say("Your session has ended.", "What you see may be out of date. What you have typed is kept. Sign in to go on."), signInForm(probe)],
};

export function showTrouble(now) {
  if (now === trouble) return;
  fill(node, NOTICES[(trouble = now)]?.());
  document.body.classList.toggle("stale", Boolean(now));
  if (!now) connection.dispatchEvent(new Event("restored"));
}

// Asks until the service answers, and then tells what is true of the session.
async function probe() {
  if (isProbing) return;
  isProbing = true;
  let found;
  while (!(found = await whoIsSignedIn({ signal: AbortSignal.timeout(PROBE_MS) }).catch(() => null))) {
    showTrouble("lost");
    await pause(2);
  }
  isProbing = false;
  if (me.id && !found.id) return showTrouble("signedout");
  showTrouble(null);
  if (found.id !== me.id) connection.dispatchEvent(new Event("newcomer"));
}

connection.addEventListener("lost", () => {
  showTrouble("lost");
  pause(1).then(probe);
});
for (const sign of ["slow", "signedout"]) connection.addEventListener(sign, probe);
// Another tab may have signed in or out meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || probe());

// Repeats `step` while the node is on the page and `step` asks for more. An outage or a lost session
// only delays it. Any other refusal ends it, and is given to `failed`.
export async function whileShown(shown, step, failed = () => {}) {
  const goesOn = (error) => !(error.status < 500) || [401, 429].includes(error.status) || void failed(error);
  do await (trouble ? restored() : pause(1));
  while (shown.isConnected && (await step().catch(goesOn)));
}
