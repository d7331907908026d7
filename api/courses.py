"""Who may act for which student."""

from api.auth import caller
from api.problems import Problem
from store.tables import Role

IN_COURSE: tuple[Role, ...] = ("instructor", "grader", "student")


def student_meant(named: str | None) -> str | None:
    if caller().role != "student":
        return named
    if named not in (None, caller().name):
        raise Problem(403, f"this key reaches only the work of {caller().name!r}")
    return caller().name
