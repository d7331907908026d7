"""What is shown of an assignment and of a grade, here and on other platforms."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from core.grading.assignment import Level, Outline, Terms
from core.grading.marking import Mark, Marking, as_number
from core.grading.standing import Kept, Override, Standing
from linsep import codec
from linsep.codec import Json

_LONGEST_SOLUTION, _LONGEST_EXPLAINED = 2000, 20_000
"""In characters: in the feedback's text, and as a value."""
_VISIBILITY = {
    "immediately": "visible",
    "after_due": "after_due_date",
    "withheld": "after_published",
}
_HEADLINES = {
    "queued": "This submission is waiting to be graded.",
    "malformed": "No answer could be read, so this submission uses no attempt.",
    "error": "linsep could not finish grading. This is not a zero: submit again, or tell your "
    "instructor.",
}


@dataclass(frozen=True)
class View:
    """How much of a grade its reader may see."""

    level: Level | None = None
    """What staff ask for, in place of what the assignment shows."""
    withheld: bool = False
    finished: Collection[str] = ()
    """The questions whose right answer could no longer be sent in for credit."""


def statement(
    outline: Outline, student: str | None, terms: Terms, variants: Mapping[str, Json]
) -> dict[str, Json]:
    """`variants` has the statement of each question, unless that depends on an unnamed student."""
    questions = [
        {"id": item.id, "type": item.type, "points": as_number(item.points)}
        | {"varies": item.slots > 1, **variants.get(item.id, {})}
        for item in outline.questions
    ]
    shared = {"title", "description", "draft", "opens", "late", "keep"}
    return outline.model_dump(include=shared) | {
        "student": student,
        "due": terms.due and terms.due.isoformat(),
        "closes": terms.closes and terms.closes.isoformat(),
        "max_attempts": terms.max_attempts,
        "max_score": as_number(outline.max_score),
        "questions": questions,
    }


def report(
    outline: Outline,
    status: str,
    marking: Marking | None,
    notes: Sequence[str],
    view: View,
) -> dict[str, Json]:
    """One submission's own marks."""
    levels, withheld = _levels(outline), view.withheld
    lines = [_HEADLINES[status]] if status in _HEADLINES else []
    if withheld and status == "graded":
        lines.append("Your answers are in. Scores are not shown yet.")
    if marking and marking.penalty and status == "graded":
        lines.append(f"It was late, and loses {as_number(100 * marking.penalty)}% of its score.")
    return {
        "status": status,
        "score": marking.score if marking and not withheld else None,
        "max_score": marking.max_score if marking else as_number(outline.max_score),
        "message": " ".join([*lines, *notes]),
        "questions": [
            _question(mark, levels.get(mark.id, "score"), view)
            for mark in (marking.marks if marking else ())
        ],
    }


def _levels(outline: Outline) -> dict[str, Level]:
    return {item.id: item.feedback or outline.feedback for item in outline.questions}


def _question(mark: Mark, level: Level, view: View) -> dict[str, Json]:
    feedback = _feedback(mark, level, view)
    if mark.carried:
        feedback = f"No attempts are left, so your earlier answer stands. {feedback}"
    return {
        "id": mark.id,
        "status": mark.status,
        "score": None if mark.status == "graded" and view.withheld else _number(mark.score),
        "max_score": as_number(mark.points),
        "feedback": feedback,
        "explanation": _explanation(mark, level, view),
        "carried": mark.carried,
    }


def _feedback(mark: Mark, level: Level, view: View) -> str:
    level = view.level or level
    if mark.status == "graded" and view.withheld:
        return "Received."
    if mark.status == "graded" and level == "score":
        is_right = mark.score == mark.points
        return "Correct." if is_right else "Partly right." if mark.score else "Wrong."
    if level != "answer" or mark.solution is None:
        return mark.reason
    if _shows_solution(mark, level, view):
        return f"{mark.reason} A right answer: {codec.dumps(mark.solution)[:_LONGEST_SOLUTION]}"
    return f"{mark.reason} A right answer is shown once you can no longer submit."


def _shows_solution(mark: Mark, level: Level, view: View) -> bool:
    is_due = view.level is not None or mark.id in view.finished
    return level == "answer" and mark.solution is not None and is_due


def _explanation(mark: Mark, level: Level, view: View) -> dict[str, Json] | None:
    """The parts of the feedback that a page can draw, and the words that go with them."""
    if view.withheld or (level := view.level or level) == "score":
        return None
    if not _shows_solution(mark, level, view):
        words, solution = _feedback(mark, level, view), None
    elif len(codec.dumps(mark.solution)) <= _LONGEST_EXPLAINED:
        words, solution = mark.reason, mark.solution
    else:
        words, solution = f"{mark.reason} A right answer is too long to show.", None
    if words == mark.reason and solution is None and mark.failure is None:
        return None
    return {"reason": words, "failure": mark.failure, "solution": solution}


def _number(score: Fraction | None) -> float | None:
    return None if score is None else as_number(score)


def standing_report(outline: Outline, standing: Standing, view: View) -> dict[str, Json]:
    """What counts for a student, with the reason for each score."""
    levels, override = _levels(outline), None if view.withheld else standing.override
    status, message = standing.status, _override_text(override, "assignment") if override else ""
    if view.withheld and any(kept.is_open for kept in standing.questions):
        status = "pending"  # or else not being pending would give away full marks
    if view.withheld and status == "graded":
        message = "Scores are not shown yet."
    elif status == "pending":
        message = "Some answer is waiting to be graded, or linsep could not grade it."
    return {
        "status": status,
        "score": None if view.withheld else _number(standing.score),
        "max_score": as_number(outline.max_score),
        "message": message,
        "override": override and override.shown(),
        "questions": [_kept(kept, levels[kept.id], view) for kept in standing.questions],
    }


def _kept(kept: Kept, level: Level, view: View) -> dict[str, Json]:
    override = None if view.withheld else kept.override
    feedback = _feedback(kept.mark, level, view) if kept.mark else "No answer was given."
    status = "pending" if view.withheld and kept.is_open else kept.status
    if override:
        feedback = _override_text(override, "question")
    elif status == "pending":
        feedback = "It is not graded yet."
    elif kept.penalty and not view.withheld:
        feedback += f" It was late, and loses {as_number(100 * kept.penalty)}% of its score."
    return {
        "id": kept.id,
        "status": status,
        "score": None if view.withheld else _number(kept.score),
        "max_score": as_number(kept.points),
        "feedback": feedback,
        "attempts_left": kept.attempts_left,
        "submission_id": None if view.withheld else kept.submission_id,
        "override": override and override.shown(),
    }


def _override_text(override: Override, what: str) -> str:
    if override.credit is not None:
        return f"Staff set this score. {override.comment}".strip()
    return f"You are excused from this {what}. {override.comment}".strip()


def with_submission(standing: Json, submission: Json, notes: Sequence[str]) -> dict[str, Json]:
    """A standing that also tells what became of a submission's answers, where they do not count."""
    own = {each["id"]: each for each in submission["questions"]}
    unread = [f"{q['id']}: {q['feedback']}" for q in own.values() if q["status"] == "malformed"]
    notes = [_HEADLINES.get(submission["status"], ""), *notes]
    questions = []
    for kept in standing["questions"]:
        sent, feedback = own.get(kept["id"]), kept["feedback"]
        is_beaten = kept["submission_id"] != submission["id"] and not kept["override"]
        if sent and sent["status"] == "graded" and is_beaten:
            feedback = f"Another submission's answer counts. {feedback}"
            feedback += f"\nThis submission's answer: {sent['feedback']}"
        questions.append(kept | {"feedback": feedback})
    return dict(standing, notes=list(filter(None, [*notes, *unread])), questions=questions)


def gradescope(shown: Json, outline: Outline) -> dict[str, Json]:
    """Gradescope's `results.json`, for a standing or a report in which nothing is pending."""
    seen = {"output_format": "text", "visibility": _VISIBILITY[outline.show_grades]}
    tests = [
        {
            "name": question["id"],
            "number": str(number),
            "score": question["score"] or 0,
            "max_score": question["max_score"],
            "status": "passed" if _is_full(question) else "failed",
            "output": question["feedback"],
        }
        | seen
        | ({} if question["status"] in ("graded", "excused") else {"visibility": "visible"})
        for number, question in enumerate(shown["questions"], 1)
    ]
    notes = shown.get("notes", [shown["message"]])
    if shown.get("override"):  # as a test, so that it is hidden while the scores are
        notes = shown.get("notes", [])
        tests.append({"name": "Total", "output": shown["message"]} | seen)
    top = {"score": shown["score"] or 0, "output": "\n".join(notes), "tests": tests}
    return top | seen | {"visibility": "visible"}


def _is_full(question: Json) -> bool:
    is_right = question["status"] == "graded" and question["score"] == question["max_score"]
    return bool(is_right or question["status"] == "excused")


def prairielearn(shown: Json) -> dict[str, Json]:
    """PrairieLearn's `results.json`. What is not gradable costs no attempt there either."""
    questions = shown["questions"]
    if shown["status"] != "graded":
        faulty = (q for q in questions if q["status"] in ("malformed", "error"))
        errors = [shown["message"], *(f"{q['id']}: {q['feedback']}" for q in faulty)]
        return {"gradable": False, "format_errors": errors}
    tests = [
        {"name": q["id"], "points": q["score"], "max_points": q["max_score"]}
        | {"message": q["feedback"]}
        for q in questions
    ]
    share = shown["score"] / shown["max_score"] if shown["max_score"] else 0
    return {"gradable": True, "score": share, "message": shown["message"], "tests": tests}
