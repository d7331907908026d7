"""A class list, as Canvas, Moodle or Gradescope export it, or as one name a line."""

import re
from email.utils import parseaddr
from itertools import islice
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from core.base.errors import Refusal
from core.base.values import Name
from core.data.cells import quoted, tidy
from core.data.files.formats import open_table
from core.data.files.options import TableOptions, locate
from core.data.files.table import Table
from core.grading.assignment import student_name
from linsep.limits import Limits

MAX_STUDENTS = 5000
_HEADINGS = {
    "email": ("email", "e-mail", "email address", "e-mail address"),
    "login": ("sis login id", "login", "username"),
    "name": ("student", "students", "student name", "name", "names", "full name"),
    "first": ("first name", "firstname", "given name"),
    "last": ("last name", "lastname", "surname", "family name"),
    "sis_id": ("sis user id", "id number", "sid", "student id"),
    "id": ("id",),
    "section": ("section",),
}
_DETAILS = {heading: detail for detail, headings in _HEADINGS.items() for heading in headings}
_IDENTIFYING = ("email", "login", "name", "sis_id", "id")
_WITH_POINT = re.compile(r"^([0-9]+)\.0$")
_NAME: TypeAdapter[str] = TypeAdapter(Name)


class Roster(NamedTuple):
    students: dict[str, dict[str, str]]
    """Their details, by the name that their key and their submissions will bear."""
    notes: list[str]
    """The rows that were left out, such as titles."""


def read_roster(data: bytes, column: str | None, limits: Limits) -> Roster:
    table, places = _open(data, column, limits)
    naming = _naming_columns(table, places, column)
    students: dict[str, dict[str, str]] = {}
    for line, raw in table.rows():
        cells = list(map(_cell, raw))
        if not any(cells) or "Points Possible" in cells:
            continue
        student = student_name(" ".join(cells[at] for at in naming).strip())
        try:
            _NAME.validate_python(student)
        except ValidationError:
            wanted = f"a name of at most 200 characters under {table.names[naming[0]]!r}"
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
    return Roster(students, table.reading.notes)


def _open(data: bytes, column: str | None, limits: Limits) -> tuple[Table, dict[str, int]]:
    """The table, and the column that holds each detail."""

    def opened(header: bool, separator: str | None) -> Table:
        return open_table(data, TableOptions(header=header, separator=separator), limits, _DETAILS)

    # In a class list, spaces part the words of a name.
    separator = "," if (bare := opened(False, None)).reading.separator == " " else None
    bare = opened(False, separator) if separator else bare
    if not (first_rows := [cells for _, cells in islice(bare.rows(), 2)]):
        raise Refusal("lists no students", "file")
    top, *below = first_rows
    if column is None and any("@" in cell for cell in top):
        return bare, {"name": 0} if len(top) == 1 else _addresses(bare)
    is_heading = _heading(top[0]) in _DETAILS or any("@" in cells[0] for cells in below)
    if column is None and len(top) == 1 and not is_heading:
        return bare, {"name": 0}
    table = opened(True, separator)
    headings = enumerate(map(_heading, table.names))
    places = {_DETAILS[heading]: at for at, heading in headings if heading in _DETAILS}
    return table, places if places.keys() & {"email", "login"} else _addresses(table) | places


def _addresses(table: Table) -> dict[str, int]:
    """The only column of e-mail addresses, under a heading in any language or under none."""
    columns = zip(*(cells for _, cells in table.rows()), strict=True)
    found = [at for at, cells in enumerate(columns) if all("@" in cell for cell in cells)]
    return {"email": found[0]} if len(found) == 1 else {}


def _naming_columns(table: Table, places: dict[str, int], column: str | None) -> list[int]:
    if column is not None:
        return [locate(column, table.names, "column")]
    for details in (*zip(_IDENTIFYING), ("first", "last")):
        if places.keys() >= set(details):
            return [places[detail] for detail in details]
    raise Refusal(
        f"should name the column of students, of {quoted(table.names)}; or start the file "
        "with a heading for each column, such as `Last name,First name`",
        "column",
    )


def _heading(cell: str) -> str:
    return _cell(cell).casefold().replace("_", " ")


def _cell(raw: str) -> str:
    """`Ada <ada@example.edu>` is the address, and the id 12.0, as pandas saves it, is 12."""
    text = " ".join(tidy(raw).split())
    if "@" in text and text.endswith(">"):
        return parseaddr(text)[1] or text
    return _WITH_POINT.sub(r"\1", text)
