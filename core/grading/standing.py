"""What counts for a student on an assignment. Every score that is shown or sent comes from here."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal

from core.base.values import Output
from core.exact.reader import Exact
from core.grading.assignment import Item, Outline, Terms
from core.grading.marking import Mark
from linsep import codec
from linsep.codec import Json

KeptStatus = Literal["graded", "malformed", "unanswered", "pending", "excused"]
StandingStatus = Literal["graded", "pending", "missing", "excused"]


class Override(Output):
    """A score that staff have set. It is a share, so that it follows a change of points."""

    credit: Exact | None
    """None excuses the student."""
    comment: str
    by: str
    at: float

    def shown(self) -> dict[str, Json]:
        return {"excused": self.credit is None} | self.model_dump(exclude={"credit"})


class Overrides(Output):
    total: Override | None = None
    questions: dict[str, Override] = {}


@dataclass(frozen=True)
class Work:
    """One submission. A student's history has them in the order of `submitted_at`."""

    id: str
    submitted_at: float
    digests: Mapping[str, str]
    """By question, the `digest` of each answer that it gives."""
    counted: Collection[str]
    """The questions whose answers were graded, or are waiting to be."""
    is_waiting: bool = False
    marks: Mapping[str, Mark] = field(default_factory=dict)
    """Empty while it waits, and if its job failed."""


@dataclass(frozen=True)
class Kept:
    """What counts on one question."""

    id: str
    points: Fraction
    status: KeptStatus = "unanswered"
    score: Fraction | None = None
    penalty: Fraction = Fraction(0)
    mark: Mark | None = None
    submission_id: str | None = None
    attempts_left: int | None = None
    is_spent: bool = False
    """No attempt is left, and none can be handed back."""
    is_open: bool = False
    """Some answer has no grade yet, even if it cannot change the score."""
    override: Override | None = None


@dataclass(frozen=True)
class Standing:
    status: StandingStatus
    score: Fraction | None
    questions: Sequence[Kept]
    submissions: int
    override: Override | None

    def finished(self, terms: Terms, now: float) -> set[str]:
        """The questions whose right answers may be shown."""
        is_over = terms.is_practice or terms.is_closed(now)
        return {kept.id for kept in self.questions if is_over or kept.is_spent}


def digest(answer: Json) -> str:
    """The same for answers that differ only in their layout or in the order of their fields."""
    return hashlib.sha256(codec.dumps(answer, sort_keys=True).encode()).hexdigest()[:24]


def attempts(history: Sequence[Work], question: str) -> list[Work]:
    """The submissions that use an attempt on it: those that change the answer before them."""
    used: list[Work] = []
    for work in history:
        is_new = not used or work.digests.get(question) != used[-1].digests.get(question)
        if question in work.counted and is_new:
            used.append(work)
    return used


def attempts_left(history: Sequence[Work], question: str, terms: Terms) -> int | None:
    most = terms.max_attempts
    return most and max(most - len(attempts(history, question)), 0)


def standing_of(
    outline: Outline, terms: Terms, history: Sequence[Work], overrides: Overrides
) -> Standing:
    """An excused question is left out, and the others are scaled up to the whole."""
    settled, questions = [work for work in history if not work.is_waiting], []
    for item in outline.questions:
        kept = replace(
            _kept(item, outline.keep, terms, history),
            attempts_left=attempts_left(history, item.id, terms),
            is_spent=attempts_left(settled, item.id, terms) == 0,
        )
        questions.append(_overridden(kept, overrides.questions.get(item.id)))
    status, score = _total(questions, outline.max_score, overrides.total)
    return Standing(status, score, questions, len(history), overrides.total)


def _kept(item: Item, keep: str, terms: Terms, history: Sequence[Work]) -> Kept:
    """An answer is as late as the first of the submissions that have given it unchanged."""
    kept = Kept(item.id, item.points)
    first_sent: dict[str, float] = {}
    last_graded, is_waiting, has_failed = None, False, False
    for work in (each for each in history if item.id in each.digests):
        answer, mark = work.digests[item.id], work.marks.get(item.id)
        sent_at = first_sent.setdefault(answer, work.submitted_at)
        if work.is_waiting:
            is_waiting |= answer != last_graded
        elif mark is None or mark.status == "error":
            has_failed |= answer != last_graded
        elif mark.status == "graded":
            last_graded, first_sent, has_failed = answer, {answer: sent_at}, False
            penalty = terms.penalty(sent_at)
            score = mark.credit * item.points * (1 - penalty)
            if keep == "latest" or kept.score is None or score >= kept.score:
                kept = Kept(item.id, item.points, "graded", score, penalty, mark, work.id)
        elif mark.status == "malformed" and kept.status != "graded":
            kept = Kept(item.id, item.points, "malformed", mark=mark)
    if not (is_waiting or has_failed):
        return kept
    cannot_change = keep == "best" and kept.score == item.points
    return replace(kept if cannot_change else Kept(item.id, item.points, "pending"), is_open=True)


def _overridden(kept: Kept, override: Override | None) -> Kept:
    if override is None:
        return kept
    if override.credit is None:
        return replace(kept, status="excused", score=None, override=override)
    return replace(kept, status="graded", score=override.credit * kept.points, override=override)


def _total(
    questions: Sequence[Kept], most: Fraction, override: Override | None
) -> tuple[StandingStatus, Fraction | None]:
    if override:
        return ("excused", None) if override.credit is None else ("graded", override.credit * most)
    asked = [kept for kept in questions if kept.status != "excused"]
    possible = sum((kept.points for kept in asked), Fraction(0))
    outcomes = {kept.status for kept in asked}
    if not asked or (most and not possible):
        return "excused", None
    if "pending" in outcomes:
        return "pending", None
    if "graded" not in outcomes:
        return "missing", None
    earned = sum((kept.score for kept in asked if kept.score), Fraction(0))
    return "graded", earned * most / possible if possible else earned
