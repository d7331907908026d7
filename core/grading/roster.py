"""A class list, as Canvas, Moodle or Gradescope export it, or as one name a line."""

from pydantic import TypeAdapter, ValidationError

from core.errors import Refusal
from core.learning.data.cells import quoted
from core.learning.data.files.formats import open_table
from core.learning.data.files.options import TableOptions
from core.learning.data.files.table import tidy
from core.values import Name
from linsep.limits import Limits

MAX_STUDENTS = 5000
_HEADINGS = {
    "email": ("email", "e-mail", "email address"),
    "login": ("sis login id", "login", "username"),
    "name": ("student", "name", "full name"),
    "first": ("first name",),
    "last": ("last name", "surname"),
    "sis_id": ("sis user id", "id number", "sid", "student id"),
    "id": ("id",),
    "section": ("section",),
}
_DETAILS = {heading: detail for detail, headings in _HEADINGS.items() for heading in headings}
_IDENTIFYING = ("email", "login", "name", "sis_id", "id")
_NAME: TypeAdapter[str] = TypeAdapter(Name)


def read_roster(data: bytes, column: str | None, limits: Limits) -> dict[str, dict[str, str]]:
    """Each student's details, by the name that their key and their submissions will bear."""
    table = open_table(data, TableOptions(header=True), limits, _DETAILS)
    headings = [name.casefold() for name in table.names]
    if len(headings) == 1 and headings[0] not in _DETAILS and column is None:
        table, headings = open_table(data, TableOptions(header=False), limits), ["student"]
    places = {_DETAILS[heading]: at for at, heading in enumerate(headings) if heading in _DETAILS}
    chosen = next((places[detail] for detail in _IDENTIFYING if detail in places), None)
    if column is not None:
        chosen = headings.index(column.casefold()) if column.casefold() in headings else None
    if chosen is None:
        raise Refusal(f"should name the column of students: {quoted(table.names)}", "column")
    students: dict[str, dict[str, str]] = {}
    for line, raw in table.rows():
        cells = list(map(tidy, raw))
        if not any(cells) or cells[0] == "Points Possible":
            continue
        student = cells[chosen].lower() if "@" in cells[chosen] else cells[chosen]
        try:
            _NAME.validate_python(student)
        except ValidationError:
            wanted = f"one line of at most 200 characters under {table.names[chosen]!r}"
            raise Refusal(f"line {line} needs {wanted}", "file") from None
        if student in students:
            raise Refusal(f"line {line} repeats {student!r}; choose another `column`", "file")
        if len(students) == MAX_STUDENTS:
            raise Refusal(f"a roster may list {MAX_STUDENTS} students", "file")
        details = {detail: cells[at][:200] for detail, at in places.items() if cells[at]}
        if parts := " ".join(details.pop(part) for part in ("first", "last") if part in details):
            details.setdefault("name", parts)
        students[student] = details
    if not students:
        raise Refusal("lists no students", "file")
    return students
