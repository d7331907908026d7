"""What is shown of an assignment and of a grade, here and on other platforms."""

from collections.abc import Mapping, Sequence

from core.grading.assignment import Level, Outline
from core.grading.marking import Mark, Marking, as_number
from linsep import codec
from linsep.codec import Json

_LONGEST_SOLUTION = 2000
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


def statement(
    outline: Outline, student: str | None, variants: Mapping[str, Json]
) -> dict[str, Json]:
    """`variants` has the statement of each question, unless that depends on an unnamed student."""
    questions = [
        {"id": item.id, "type": item.type, "points": as_number(item.points)}
        | {"varies": item.slots > 1, **variants.get(item.id, {})}
        for item in outline.questions
    ]
    due, shared = outline.due_for(student), {"title", "description", "opens", "late", "keep"}
    return outline.model_dump(include=shared) | {
        "student": student,
        "due": due and due.isoformat(),
        "max_attempts": outline.attempts_for(student),
        "max_score": as_number(outline.max_score),
        "questions": questions,
    }


def report(
    outline: Outline,
    status: str,
    marking: Marking | None,
    notes: Sequence[str],
    *,
    level: Level | None = None,
    withheld: bool = False,
) -> dict[str, Json]:
    """A grade as its student may see it, or else at the `level` that an instructor asks for."""
    levels = {item.id: item.feedback or outline.feedback for item in outline.questions}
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
            _question(mark, level or levels.get(mark.id, "score"), withheld)
            for mark in (marking.marks if marking else ())
        ],
    }


def _question(mark: Mark, level: Level, withheld: bool) -> dict[str, Json]:
    score, feedback = mark.score, mark.reason
    if mark.status == "graded" and withheld:
        score, feedback = None, "Received."
    elif mark.status == "graded" and level == "score":
        feedback = "Correct." if score == mark.points else "Partly right." if score else "Wrong."
    elif level == "answer" and mark.solution is not None:
        feedback += f" A right answer: {codec.dumps(mark.solution)[:_LONGEST_SOLUTION]}"
    if mark.carried:
        feedback = f"No attempts are left, so your earlier answer stands. {feedback}"
    return {
        "id": mark.id,
        "status": mark.status,
        "score": None if score is None else as_number(score),
        "max_score": as_number(mark.points),
        "feedback": feedback,
    }


def gradescope(shown: Json, outline: Outline) -> dict[str, Json]:
    """Gradescope's `results.json`, for a report that is graded or malformed."""
    seen = {"output_format": "text", "visibility": _VISIBILITY[outline.show_grades]}
    tests = [
        {
            "name": question["id"],
            "number": str(number),
            "score": question["score"],
            "max_score": question["max_score"],
            "status": "passed" if _is_full(question) else "failed",
            "output": question["feedback"],
        }
        | seen
        | ({} if question["status"] == "graded" else {"visibility": "visible"})
        for number, question in enumerate(shown["questions"], 1)
    ]
    top = {"score": shown["score"] or 0, "output": shown["message"], "tests": tests}
    return top | seen | {"visibility": "visible"}


def _is_full(question: Json) -> bool:
    return bool(question["status"] == "graded" and question["score"] == question["max_score"])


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
