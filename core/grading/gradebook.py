"""A class's standing: each student's kept score on each question, as JSON or CSV."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal

from core.base.spreadsheets import csv_lines
from core.grading.assignment import Item, Outline
from core.grading.marking import Marking, as_number
from linsep.codec import Json

Layout = Literal["plain", "canvas", "moodle"]
History = Sequence[Marking | None]
"""A student's submissions in order. None for one that is queued, or whose job failed."""

_RESERVED_BY_CANVAS = re.compile(
    r"\b(current|final|override) (?=score|points|grade|status)", re.IGNORECASE
)


def _kept(item: Item, history: History, keep: str) -> tuple[str, Fraction | None]:
    """The outcome that stands. While the last one is open, the score is not known."""
    status, score, is_open = "unanswered", Fraction(0), False
    for marking in history:
        if marking is None:
            is_open = True
            continue
        for mark in (m for m in marking.marks if m.id == item.id and not m.carried):
            if mark.status == "graded":
                earned = (mark.score or 0) * (1 - marking.penalty)
                status, score = "graded", max(score, earned) if keep == "best" else earned
            elif mark.status == "malformed" and status != "graded":
                status = "malformed"
            is_open = {"error": True, "graded": False}.get(mark.status, is_open)
    is_settled = keep == "best" and status == "graded" and score >= item.points
    return ("pending", None) if is_open and not is_settled else (status, score)


def standings(
    outline: Outline, roster: Mapping[str, Json], histories: Mapping[str, History]
) -> list[dict[str, Json]]:
    lines = []
    for student in sorted(roster.keys() | histories.keys()):
        history = histories.get(student, ())
        kept = {item.id: _kept(item, history, outline.keep) for item in outline.questions}
        scores = [score for _, score in kept.values() if score is not None]
        outcomes = {status for status, _ in kept.values()}
        status = next((s for s in ("pending", "graded") if s in outcomes), "missing")
        lines.append(
            {
                "student": student,
                "details": roster.get(student, {}),
                "status": status,
                "submissions": len(history),
                "score": as_number(sum(scores, Fraction(0))) if status == "graded" else None,
                "questions": [
                    {"id": name, "status": outcome}
                    | {"score": as_number(score or Fraction(0)) if outcome == "graded" else None}
                    for name, (outcome, score) in kept.items()
                ],
            }
        )
    return lines


def summary(outline: Outline, lines: Sequence[Json]) -> dict[str, Json]:
    questions = []
    for index, item in enumerate(outline.questions):
        cells = [line["questions"][index] for line in lines]
        scores = [cell["score"] for cell in cells if cell["status"] == "graded"]
        outcomes, points = Counter(cell["status"] for cell in cells), as_number(item.points)
        full = sum(score >= points for score in scores)
        partial = sum(0 < score < points for score in scores)
        questions.append(
            {"id": item.id, "type": item.type, "max_score": points, "mean_score": _mean(scores)}
            | {"full": full, "partial": partial, "zero": len(scores) - full - partial}
            | {name: outcomes[name] for name in ("malformed", "unanswered", "pending")}
        )
    totals = [line["score"] for line in lines if line["status"] == "graded"]
    return {
        "title": outline.title,
        "students": len(lines),
        "graded": len(totals),
        "submissions": sum(line["submissions"] for line in lines),
        "max_score": as_number(outline.max_score),
        "mean_score": _mean(totals),
        "questions": questions,
    }


def _mean(scores: Sequence[float]) -> float | None:
    return round(sum(scores) / len(scores), 6) if scores else None


def as_csv(outline: Outline, lines: Sequence[Json], layout: Layout) -> str:
    """A score that is not known is left empty, never 0."""
    if layout == "canvas":
        title = _RESERVED_BY_CANVAS.sub(r"\1-", outline.title)
        rows: list[list[Json]] = [
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title],
            ["Points Possible", "", "", "", "", as_number(outline.max_score)],
        ]
    elif layout == "moodle":
        rows = [["Username", "Full name", "ID number", "Email address", outline.title]]
    else:
        rows = [["student", "name", "status", *(item.id for item in outline.questions), "score"]]
    for line in lines:
        student, detail = line["student"], line["details"].get
        login, scores = detail("login", student), [cell["score"] for cell in line["questions"]]
        cells = {
            "canvas": [
                detail("name", student),
                detail("id"),
                detail("sis_id"),
                login,
                detail("section"),
            ],
            "moodle": [login, detail("name"), detail("sis_id"), detail("email")],
            "plain": [student, detail("name"), line["status"], *scores],
        }
        rows.append([*cells[layout], line["score"]])
    return csv_lines(rows)
