"""The answers that a request carries, to be graded or only tried."""

from typing import Any

from flask import request

from api.bodies import SMALL_BYTES, spooled_body
from api.dispatch import compute
from api.problems import Problem
from api.service import service
from core.base.values import Name, Strict
from core.grading.jobs import READ, AnswersFile
from core.grading.marking import (
    MAX_VALUES,
    has_too_many_values,
    sort_answers,
)
from linsep import codec
from linsep.codec import Json
from store.grading.assignments import AssignmentRow

MAX_SUBMISSION_MB = 10
READ_IN_API = 20_000
"""The most characters of a file of answers that are not left to a worker."""
EXAMPLE = {"student": "ada", "answers": {"and": {"weights": [1, 1], "threshold": 2}}}


class AnswersRequest(Strict):
    student: Name | None = None
    """Any of their names. A student's key may leave it out."""
    answers: dict[str, Any] | str
    """By question id; or the text of a JSON or YAML file that holds them so."""


def refuse_too_many_values() -> None:
    """Before the body is parsed, which is what takes the memory."""
    if request.method != "POST":
        return
    body = spooled_body(service().limits.max_json_mb)
    if has_too_many_values(iter(lambda: body.read(SMALL_BYTES), b"")):
        raise Problem(413, f"a submission may have {MAX_VALUES:,} values")
    body.seek(0)
    request.stream = body


def sorted_answers(found: AssignmentRow, sent: Json) -> tuple[dict[str, Json], list[str]]:
    if len(codec.dumps(sent)) > MAX_SUBMISSION_MB << 20:
        raise Problem(413, f"a submission may have {MAX_SUBMISSION_MB} MB")
    ids = [item.id for item in found.outline.questions]
    if not isinstance(sent, str):
        return sort_answers(ids, sent)
    if len(sent) <= READ_IN_API:
        return sort_answers(ids, sent.encode(errors="replace"))
    read = compute(READ, AnswersFile(text=sent.encode(errors="replace").decode(), ids=ids))
    return read["answers"], read["notes"]
