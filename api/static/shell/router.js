// Shows the screen that the address names, or the sign-in page.
import { isLaunched } from "../lti/launched.js";
import { address, connection } from "./api.js";
import { announce, el, fill, link, problem, soft } from "./dom.js";
import { draftRemover } from "./drafts.js";
import { action, button, confirmed } from "./forms.js";
import { showTrouble, signInForm } from "./notice.js";
import { may, me, ownerOf, RUNS_JOBS, signIn, signOut, whoIsSignedIn } from "./session.js";

const LINK_REFUSALS = { key: "This link does not work. It may be cut short, or have been replaced. Ask your instructor for a new one." };
const [nav, account, main] = ["nav", "#account", "main"].map((selector) => document.querySelector(selector));
let screens;
let latest = 0;
let hasFailed = false;
// What the sign-in page has to add, once.
let remark = null;

export function start(list) {
  screens = list;
  addEventListener("hashchange", () => show());
  connection.addEventListener("newcomer", () => show());
  connection.addEventListener("restored", () => hasFailed && show());
  show();
}

export function go(hash) {
  if (location.hash === hash) return show();
  location.hash = hash;
}

// Builds the present screen again, after a change, and keeps the reader's place.
export const refresh = () => show({ inPlace: true });

async function show({ inPlace = false } = {}) {
  const turn = ++latest;
  hasFailed = false;
  main.setAttribute("aria-busy", "true");
  const nodes = await content().catch((error) => {
    if (turn === latest) hasFailed = true;
    return [el("h1", {}, "This page cannot be shown"), problem(error.message), el("p", {}, button("Try again", () => show()))];
  });
  if (turn !== latest) return;
  const place = inPlace ? scrollY : 0;
  fill(main, nodes).focus({ preventScroll: true });
  main.removeAttribute("aria-busy");
  scrollTo(0, place);
  document.title = `${main.querySelector("h1").textContent} · linsep`;
}

async function content() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)/);
  const parts = path.split("/").filter(Boolean);
  if (["link", "key"].includes(parts[0])) {
    // The secret leaves the address only once the service has answered, so a reload can try again.
    await useLink(parts[0], parts[1] ?? "").catch((error) => (error.status < 500 ? (remark = problem(LINK_REFUSALS[parts[0]] ?? error.message)) : Promise.reject(error)));
    history.replaceState(null, "", "#/");
    return content();
  }
  Object.assign(me, await whoIsSignedIn());
  showTrouble(null);
  const open = screens.filter(({ roles }) => may(roles));
  const screen = parts.length ? open.find((each) => namesIn(parts, each)) : (open.find(({ home }) => home?.includes(me.role)) ?? open.find(({ tab }) => tab));
  showHeader(open, screen);
  const said = remark;
  remark = null;
  if (!me.role) return signInPage(said);
  if (!open.length) return [el("h1", {}, me.name), soft(`A ${me.role} key works through the API and the command line.`)];
  if (!screen) return [el("h1", {}, "There is no such page"), soft("Or it is not for your key. ", link("#/", "Go to the first page."))];
  return [said, await screen.show(namesIn(parts, screen) ?? {}, Object.fromEntries(new URLSearchParams(query)))];
}

// Someone else's link must not quietly take the place of a session.
async function useLink(kind, secret) {
  if (kind === "key") {
    const [present, owner] = await Promise.all([whoIsSignedIn(), ownerOf(encodeURIComponent(secret))]);
    const question = `You are signed in as ${present.name}, and this link is for ${owner.name}.`;
    if (present.id && present.id !== owner.id && !(await confirmed(question, "Use the link", "primary"))) return;
  }
  await signIn({ [kind]: secret });
}

// What the address has for each `:name` of a screen's path, fit to put in a request's path. Null if it is another screen's.
function namesIn(parts, { path }) {
  const pattern = path.split("/");
  if (pattern.length !== parts.length || pattern.some((word, index) => word[0] !== ":" && word !== parts[index])) return null;
  const named = pattern.map((word, index) => [word.slice(1), encodeURIComponent(decodeURIComponent(parts[index]))]);
  return Object.fromEntries(named.filter((_, index) => pattern[index][0] === ":"));
}

function showHeader(open, screen) {
  const tab = ({ path, tab }) => el("a", { href: `#/${path}`, "aria-current": tab === (screen?.tab ?? screen?.under) && "page" }, tab);
  const needsApi = !me.role || !open.length || RUNS_JOBS.includes(me.role);
  fill(nav, open.filter((each) => each.tab).map(tab), needsApi && !isLaunched && link(address("/docs"), "API"));
  fill(account, me.role && [el("span", { class: "soft" }, me.name), action("Sign out", leave)]);
}

async function leave() {
  await signOut().catch((error) => {
    throw new Error(`You are still signed in. ${error.message}`);
  });
  const removeDrafts = draftRemover();
  const remove = () => {
    removeDrafts();
    announce("Your drafts have been removed.");
    show();
  };
  const drafts = removeDrafts && [" Your unsent drafts stay in this browser. If others use it, ", button("remove the drafts", remove, { class: "quiet" }), "."];
  remark = el("p", { class: "lead" }, "You have signed out.", drafts);
  history.replaceState(null, "", "#/");
  await show();
}

function signInPage(said) {
  if (isLaunched) return [el("h1", {}, "Sign in"), said, signInForm()];
  return el(
    "div",
    { class: "narrow" },
    el("h1", {}, "Sign in"),
    said,
    signInForm(() => show()),
    soft("Students: open the link that your instructor sent you."),
    soft("If you run this service, use the link that ", el("code", {}, "linsep serve"), " printed, or admin.key in its data directory."),
  );
}
