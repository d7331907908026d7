"""Who may act for which student."""

from api.auth import caller
from api.problems import Problem
from core.grading.assignment import student_name
from store.tables import Role

IN_COURSE: tuple[Role, ...] = ("instructor", "grader", "student")


def student_meant(named: str | None) -> str | None:
    if caller().role != "student":
        return named and student_name(named)
    own = student_name(caller().name)
    if named and student_name(named) != own:
        raise Problem(403, f"this key reaches only the work of {own!r}")
    return own
