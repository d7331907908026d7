// One question to answer: its form, its draft, and what became of the last answer.
import { badge, counted, el, fill, row, soft } from "../shell/dom.js";
import { draft } from "../shell/drafts.js";
import { button, flag, form, isTick, unflag } from "../shell/forms.js";
import { answerForm, fits, writtenAnswer } from "./answer.js";
import { feedback, questionSection, scoreBadge, scoreText } from "./marks.js";
import { amongBlanks, filled } from "./paths.js";

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const nameOf = (control) => !isTick(control) && (control.getAttribute("aria-label") ?? control.labels[0]?.textContent);

// `sheet` has `isTrial`, its `draftName`, `check(cards)`, `handIn(cards)` and `changed()`.
export function questionCard(question, index, sheet) {
  const kept = draft(`${sheet.draftName} ${question.id}`);
  const answer = answerForm(question.form, kept.read() ?? "");
  const [state, outcome, attempts, earlier] = [row(), el("div", { class: "outcome-of-answer", tabindex: -1 }), el("span", { class: "soft" }), el("div")];
  // What was last handed in, as the form would give it; and what the service last said.
  let sent, known, hasBeenTyped;

  const isBlank = () => !filled(answer.read()).length;
  const isUnsent = () => !isBlank() && !same(answer.read(), sent);

  function showState() {
    const left = known.standing?.attempts_left;
    const words = known.isClosed ? "" : left == null ? "" : left ? `${counted(left, "attempt")} left` : "No attempts left";
    const isGiven = known.standing && known.standing.status !== "unanswered";
    fill(state, isUnsent() && badge("Not handed in", "warning"), words && el("span", { class: "soft" }, words), isGiven && scoreBadge(known.standing));
    fill(attempts, known.isClosed ? "This assignment has closed." : words);
    undo.hidden = !isUnsent() || sent === undefined || known.isWrittenOtherwise;
    handIn.querySelector("button.primary").hidden = !card.isOpen();
  }

  function showOutcome() {
    const { standing, last } = known;
    const countsOtherwise = standing && last && standing.submission_id && standing.score !== last.mark.score;
    fill(
      outcome,
      last && feedback(question, last.mark, sheet.isTrial ? "This answer" : "Your last answer"),
      standing?.override ? el("p", { class: "feedback" }, standing.feedback) : countsOtherwise && soft(`What counts is ${scoreText(standing)}, ${standing.submission_id === last.submission ? "since it was late" : "from an earlier answer"}.`),
    );
    fill(earlier, known.isWrittenOtherwise && [soft("You last handed in:"), writtenAnswer(question.form, last.answer)]);
    const path = last?.mark.explanation?.failure?.path;
    if (path && !isUnsent()) for (const control of answer.controlsIn(amongBlanks(answer.read(), path))) control.classList.add("pointed-at");
  }

  const card = {
    id: question.id,
    read: () => answer.read(),
    isBlank,
    isUnsent,
    isOpen: () => !known.isClosed && known.standing?.attempts_left !== 0,
    standing: () => known.standing,

    // `last` is the newest `answer` that was handed in, with its `mark`.
    update({ standing, last, isClosed }) {
      const isNews = !same([standing, last], [known?.standing, known?.last]);
      const asSent = last && answerForm(question.form, last.answer);
      known = { standing, last, isClosed, isWrittenOtherwise: Boolean(last) && !fits(asSent, last.answer) };
      sent = asSent?.read();
      if (last && !known.isWrittenOtherwise && kept.read() === null && !hasBeenTyped) answer.show(last.answer);
      if (last && same(answer.read(), sent) && !sheet.isTrial) kept.clear();
      if (isNews) showOutcome();
      showState();
    },

    showFeedback() {
      outcome.focus({ preventScroll: true });
      outcome.scrollIntoView({ block: "nearest" });
    },

    // Shows what the service says of the answer's readability, and gives the control at fault.
    showFault(reading) {
      unflag(handIn);
      if (reading?.status !== "malformed") return null;
      const control = answer.controlAt(reading.path) ?? handIn.querySelector("button.primary");
      const isAboutIt = control.path && (String(control.path) === String(reading.path) || !control.value);
      const name = (isAboutIt && nameOf(control)) || (question.form[reading.field]?.label ?? "Your answer");
      flag(control, `${name}${/^(is|has|should|needs) /.test(reading.message) ? "" : ":"} ${reading.message}.`);
      return control;
    },
  };

  const changed = () => {
    hasBeenTyped = true;
    unflag(handIn);
    kept.write(answer.read({ all: true }));
    answer.node.querySelectorAll(".pointed-at").forEach((control) => control.classList.remove("pointed-at"));
    showState();
    sheet.changed();
  };
  const revert = () => {
    answer.show(known.last.answer);
    changed();
    answer.controlAt([])?.focus();
  };
  const undo = button("Go back to my last answer", revert, { class: "quiet" });
  const label = sheet.isTrial ? "Try it" : "Hand in";
  const handIn = form({ label, name: `${label}: ${question.id}`, beside: [attempts, undo] }, () => sheet.handIn([card]), answer.node);
  answer.node.addEventListener("input", changed);
  // Leaving a question has its answer read, so that a slip is seen before the answer is sent.
  let lastChecked;
  handIn.addEventListener("focusout", ({ relatedTarget }) => {
    if (!relatedTarget || handIn.contains(relatedTarget) || !isUnsent() || same(lastChecked, (lastChecked = answer.read()))) return;
    sheet.check([card]).catch(() => (lastChecked = undefined));
  });
  card.node = questionSection(question, index, state, earlier, handIn, outcome);
  return card;
}
