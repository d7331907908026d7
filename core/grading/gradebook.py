"""A class's standings side by side, as JSON or CSV."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

from core.base.spreadsheets import for_excel
from core.grading import reports
from core.grading.assignment import Outline
from core.grading.marking import as_number
from core.grading.standing import Standing
from linsep.codec import Json

Layout = Literal["plain", "canvas", "moodle"]

_RESERVED_BY_CANVAS = re.compile(
    r"\b(current|final|override) (?=score|points|grade|status)", re.IGNORECASE
)


def line_of(outline: Outline, student: Mapping[str, Json], standing: Standing) -> dict[str, Json]:
    """`student` has `student`, `student_id`, `details` and `enrolled`."""
    shown = reports.standing_report(outline, standing, reports.View(level="score"))
    return {**student, **shown, "submissions": standing.submissions}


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
            | {name: outcomes[name] for name in ("malformed", "unanswered", "pending", "excused")}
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


def as_csv(outline: Outline, lines: Sequence[Json], layout: Layout) -> bytes:
    """Of enrolled students. A score that is not known is left empty, never 0."""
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
    for line in (each for each in lines if each["enrolled"]):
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
        is_excused = line["status"] == "excused" and layout == "canvas"
        rows.append([*cells[layout], "EX" if is_excused else line["score"]])
    return for_excel(rows)
