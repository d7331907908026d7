// The steps between a platform and the page. api/routes/lti.py explains the secret and the ticket.
import { address, call } from "../shell/api.js";
import { el, fill, link, problem, soft } from "../shell/dom.js";
import { field, form, input } from "../shell/forms.js";
import { AGAIN, headersOf, keepLaunch } from "./launched.js";

const main = document.querySelector("main");
const secretName = (nonce) => `login ${nonce}`;

function show(title, ...nodes) {
  document.title = title;
  fill(main, el("h1", {}, title), nodes).focus();
}

function login({ secret, nonce, onward, again }) {
  try {
    sessionStorage.setItem(secretName(nonce), secret);
  } catch {
    if (window === top) return show("linsep cannot open this", problem("This browser lets linsep store nothing."), el("p", {}, "Allow data for this site. ", AGAIN));
    const open = el("a", { href: again, target: "_blank" }, "Open linsep in a new window");
    return show("linsep needs its own window", el("p", {}, "Your browser does not let it work inside this page."), el("p", { class: "lead" }, open));
  }
  location.replace(onward);
}

async function launch({ nonce, ticket, platform, course, picks }) {
  const secret = sessionStorage.getItem(secretName(nonce)) ?? "none";
  sessionStorage.removeItem(secretName(nonce));
  const { token } = await call("POST", "/lti/session", { secret, ticket });
  const enter = async (how) => {
    const { course_id, assignment_id, remark } = await call("POST", "/lti/entry", how, { headers: headersOf(token) });
    if (!course_id) return askToConnect(course, enter);
    keepLaunch(nonce, { token, course_id, picks });
    const screen = picks ? "pick" : assignment_id ? `assignments/${assignment_id}` : "";
    const page = `${address("/embedded", { platform, launch: nonce })}#/${screen}`;
    if (remark) return show("This link does not work for students", problem(remark), el("p", {}, link(page, "Go on to linsep")));
    location.replace(page);
  };
  await enter({});
}

function askToConnect(course, enter) {
  const where = "In linsep, open the course's Platform tab, or run `linsep platforms code`.";
  show(
    `Connect “${course}” to linsep`,
    soft("This is done once. Students cannot open linsep from this course until then."),
    el("h2", {}, "If you have no course in linsep yet"),
    form("Start a new course", () => enter({ connect: true })),
    el("h2", {}, "If its assignments or students are in linsep already"),
    form({ label: "Connect that course", look: "plain" }, (data) => enter({ connect: true, code: data.get("code") }), field("Connection code", input("code", { required: "" }), where)),
  );
}

// The platform closes this page when it is told. The message holds nothing secret.
function registered() {
  main.append(soft("Go on in the platform, which may ask you to switch the tool on."));
  (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
}

try {
  await { login, launch, registered }[main.dataset.step](JSON.parse(main.dataset.given));
} catch (error) {
  show("linsep cannot open this", problem(error.message), !(error.status < 500) && el("p", {}, AGAIN));
}
