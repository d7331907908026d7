// Scores, deadlines and feedback, in words.
import { now } from "../shell/api.js";
import { badge, counted, el, folded, prose, signs } from "../shell/dom.js";
import { writtenAnswer } from "./answer.js";
import { display, failureFigures } from "./display.js";
import { typeset } from "./typeset.js";

const UNSCORED = {
  malformed: ["Unreadable", "warning"],
  error: ["Not graded", "warning"],
  pending: ["Being graded"],
  queued: ["Being graded"],
  excused: ["Excused"],
  graded: ["Handed in"],
  missing: ["Nothing handed in"],
  unanswered: ["Not answered"],
};

export const rounded = (score) => String(+score.toFixed(2));
export const outOf = (score, most) => `${rounded(score)} of ${rounded(most)}`;
const hasScore = ({ status, score }) => status === "graded" && score !== null;
const toneOf = (mark) => (hasScore(mark) ? (mark.score >= mark.max_score ? "good" : mark.score ? "warning" : "bad") : (UNSCORED[mark.status][1] ?? ""));
export const scoreText = (mark) => (hasScore(mark) ? outOf(mark.score, mark.max_score) : UNSCORED[mark.status][0]);
export const scoreBadge = (mark) => badge(scoreText(mark), toneOf(mark));

// In the reader's own time zone, which it names.
export const moment = (time) =>
  new Date(time).toLocaleString([], { weekday: "short", day: "numeric", month: "short", year: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" });
export const hasPassed = (time) => Boolean(time) && Date.parse(time) < now();

function timeLeft(time) {
  const minutes = (Date.parse(time) - now()) / 60_000;
  const [size, unit] = [[1440, "day"], [60, "hour"]].find(([size]) => minutes >= 2 * size) ?? [1, "minute"];
  return minutes < 1 ? "under a minute" : counted(Math.floor(minutes / size), unit);
}

export function deadline({ due, closes = due }) {
  if (!due) return "No deadline";
  if (!hasPassed(due)) return `Due ${moment(due)}, in ${timeLeft(due)}`;
  return hasPassed(closes) ? `Closed on ${moment(closes)}` : `Late: taken until ${moment(closes)}`;
}

// What stands above a sheet's questions.
export function preamble(sheet) {
  const { max_attempts: attempts, keep, late, due, closes } = sheet;
  const [top, bottom = 1] = late?.penalty.split("/").map(parseFloat) ?? [];
  const loss = late?.penalty.includes("%") ? top : (100 * top) / bottom;
  const rules = [
    attempts ? `You have ${counted(attempts, "attempt")} at each question.` : "You may try each question as often as you like.",
    attempts !== 1 && `Your ${keep} answer to each counts.`,
    late && closes !== due && `Late work is taken until ${moment(closes)}${loss ? `, and loses ${rounded(loss)}% of its score` : ""}.`,
    "Write numbers as you would on paper: −1, 0.5 or 1/2.",
  ];
  return [sheet.description && el("div", { class: "prompt" }, typeset(sheet.typeset, sheet.description)), el("p", { class: "soft" }, rules.filter(Boolean).join(" "))];
}

export function questionSection(question, index, state, ...content) {
  const name = el("h2", {}, `${index + 1}. ${question.id} `, el("span", { class: "soft" }, counted(question.points, "point")));
  return el("section", { class: "question" }, el("div", { class: "heading" }, name, state), display(question), content);
}

// The reason for a mark, with its failing input and a right answer where the service gives them.
export function feedback(question, mark, heading) {
  const { reason = mark.feedback, failure, solution } = mark.explanation ?? {};
  return el(
    "div",
    { class: `feedback ${toneOf(mark)}` },
    el("p", {}, el("strong", {}, `${heading}: ${scoreText(mark)}.`), " ", prose(signs(reason))),
    failure && failureFigures(question, failure),
    solution != null && folded("A right answer", () => writtenAnswer(question.form, solution)),
  );
}
