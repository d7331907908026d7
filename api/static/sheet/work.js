// A sheet being answered: by a student, or as a trial by staff.
import { call, everything, get, postOnce } from "../shell/api.js";
import { announce, counted, el, fill } from "../shell/dom.js";
import { confirmed, form, told } from "../shell/forms.js";
import { pause, whileShown } from "../shell/notice.js";
import { refresh } from "../shell/router.js";
import { deadline, hasPassed, moment, preamble, scoreBadge } from "./marks.js";
import { questionCard } from "./question.js";

// Staff may extend a deadline or change a score while the page is open.
const REFRESH_SECONDS = 120;
const CHECK_SECONDS = 5;

// A student's own work. `load` gives their standing, and by question their last answer with its mark.
export function ownWork(path) {
  const answers = new Map();
  const answersOf = async (id) => answers.get(id) ?? answers.set(id, (await get(`/v1/submissions/${id}/answers`, { exact: true })).answers).get(id);
  return {
    send: (given) => postOnce(`${path}/submissions?wait=20`, { answers: given }),
    async load() {
      const standing = await get(`${path}/standing`);
      const submissions = standing.submissions ? await everything(`${path}/submissions`) : [];
      const last = new Map();
      for (const { id, status, questions } of submissions) {
        const ungraded = async () => Object.keys(await answersOf(id)).map((question) => ({ id: question, status, feedback: "" }));
        for (const mark of questions.length ? questions : await ungraded()) {
          if (mark.status !== "unanswered" && !mark.carried && !last.has(mark.id)) last.set(mark.id, { mark, submission: id, answer: (await answersOf(id))[mark.id] });
        }
      }
      return { standing, last, isWaiting: submissions.some(({ status }) => status === "queued") };
    },
  };
}

// Answers that are graded as this student's would be, and stored nowhere.
export function trial(path, student) {
  const last = new Map();
  return {
    student,
    async send(answers) {
      const { questions } = await call("POST", `${path}/preview`, { student, answers }, { exact: true });
      for (const mark of questions) if (Object.hasOwn(answers, mark.id)) last.set(mark.id, { mark, answer: answers[mark.id] });
    },
    load: async () => ({ last }),
  };
}

// What a question shows, to compare.
const asked = ({ questions }, id) => JSON.stringify(questions.find((each) => each.id === id), (name, value) => (name === "typeset" ? undefined : value));

function warningFor(cards, sheet) {
  const named = (fits) => cards.filter((card) => card.standing() && fits(card.standing())).map(({ id }) => `“${id}”`).join(", ");
  const lastTry = named(({ attempts_left }) => attempts_left === 1);
  const atRisk = sheet.keep === "latest" && named(({ score, max_score }) => score === max_score);
  return [lastTry && `This is your last attempt at ${lastTry}.`, atRisk && `You have full marks for ${atRisk}, and the latest answer counts.`].filter(Boolean).join(" ");
}

export async function workOn(sheet, work) {
  const isTrial = Boolean(work.student);
  const answersOf = (some) => Object.fromEntries(some.map((card) => [card.id, card.read()]));
  let known, loads = 0;

  // Gives the first control that cannot be read.
  async function check(some) {
    const answers = answersOf(some);
    const { questions } = await call("POST", `/v1/assignments/${sheet.id}/readability`, { student: work.student, answers });
    const unchanged = some.filter((card) => JSON.stringify(card.read()) === JSON.stringify(answers[card.id]));
    return unchanged.map((card) => card.showFault(questions.find(({ id }) => id === card.id))).find(Boolean);
  }

  async function handIn(some) {
    if (!some.length) throw new Error("There is no new answer to hand in.");
    if (some[0].isBlank()) throw new Error("Fill in your answer first.");
    // A busy service must not make the work late. What cannot be read uses no attempt anyway.
    const checking = Promise.race([check(some).catch(() => null), pause(CHECK_SECONDS)]);
    const [fault, present] = await Promise.all([checking, get(`/v1/assignments/${sheet.id}`, { query: { student: work.student, preview: isTrial } })]);
    const edited = some.find(({ id }) => asked(present, id) !== asked(sheet, id));
    if (edited) return refresh().then(() => told(`Staff have just changed “${edited.id}”, so nothing was handed in. Please read it again.`));
    if (fault) return fault.focus();
    const warning = warningFor(some.filter((card) => card.isUnsent()), sheet);
    if (warning && !(await confirmed(warning, "Hand in", "primary"))) return;
    await work.send(answersOf(some)).catch(async (error) => {
      if (error.status === 409) await update();
      throw new Error(`This was not ${error.status < 500 ? "" : "known to be "}handed in: ${error.message.replace(/\d{4}-\d\d-\d\dT\S+/, moment)}`);
    });
    await update();
    some[0].showFeedback();
    if (some.length > 1) announce(`${some.length} answers are in. Each has its feedback beneath it.`);
  }

  async function update() {
    const turn = ++loads;
    const loaded = await work.load();
    if (turn !== loads) return;
    known = { ...loaded, loadedAt: Date.now() };
    const isClosed = hasPassed(known.standing?.closes);
    for (const card of cards) card.update({ standing: known.standing?.questions.find(({ id }) => id === card.id), last: known.last.get(card.id), isClosed });
    fill(note, known.standing?.message).hidden = !known.standing?.message;
    showSummary();
  }

  function showSummary() {
    const count = unsent().length;
    fill(score, known.standing ? ["Your score: ", scoreBadge(known.standing)] : "A trial: nothing is stored");
    fill(time, deadline(known.standing ?? sheet));
    fill(waiting, count ? `${counted(count, "answer")} not handed in` : "");
    handInAll.hidden = cards.length < 2 || !cards.some((card) => card.isOpen());
  }

  const draftName = `answer ${sheet.id} ${work.student ?? ""}`;
  const cards = sheet.questions.map((question, index) => questionCard(question, index, { isTrial, draftName, check, handIn, changed: showSummary }));
  const unsent = () => cards.filter((card) => card.isUnsent() && card.isOpen());
  const [score, time, waiting, note] = [el("strong"), el("span"), el("span", { class: "unsent" }), el("p", { class: "lead" })];
  const handInAll = form(isTrial ? "Try all new answers" : "Hand in all new answers", () => handIn(unsent()));
  const node = el("div", { class: "sheet" }, preamble(sheet), note, cards.map((card) => card.node), handInAll, el("div", { class: "summary" }, score, time, waiting));
  await update();
  whileShown(node, async () => {
    const isStale = !document.hidden && Date.now() - known.loadedAt > 1000 * REFRESH_SECONDS;
    if (known.isWaiting || isStale) await update();
    if (time.textContent !== deadline(known.standing ?? sheet)) await (hasPassed(known.standing?.due) ? update() : showSummary());
    return true;
  });
  return node;
}
