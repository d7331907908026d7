"""How an answer is entered: a list of fields, each with its place in the answer.

A page needs to know only these kinds. It sends what was typed, as text, and the grader reads it.
"""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from core.base.errors import Refusal
from core.base.values import Output

Path = list[str | int]
_STEP = re.compile(r"\[(\d+)\]|([^.\[]+)")


class When(Output):
    path: Path
    value: str


class _Field(Output):
    label: str
    path: Path
    """Names and indices that lead to its value in the answer. With none, it is the answer."""
    optional: bool = False
    when: When | None = None
    """It is asked only while another field has this value."""


class Number(_Field):
    kind: Literal["number"] = "number"
    whole: bool = False
    unit: str | None = None


class TextField(_Field):
    kind: Literal["text"] = "text"


class Option(Output):
    value: str
    label: str
    markdown: bool = False
    """Whether the label is Markdown, as an instructor's own options are."""


class Choices(_Field):
    """Its value is an option's `value`, or a list of them if `several`."""

    kind: Literal["choices"] = "choices"
    options: list[Option]
    several: bool = False


class Vector(_Field):
    """Its value is a list of numbers."""

    kind: Literal["vector"] = "vector"
    entries: list[str]
    """A label for each."""


class Matrix(_Field):
    """Its value is a list of rows."""

    kind: Literal["matrix"] = "matrix"
    rows: list[str]
    columns: list[str]


Cell = Annotated[Number | TextField | Choices | Vector | Matrix, Field(discriminator="kind")]


class TableField(_Field):
    """Its value is a list of as many rows as the student adds. Columns have paths within a row."""

    kind: Literal["table"] = "table"
    columns: list[Cell]


class Layer(Output):
    units: list[str]
    at_most: bool = False
    """Whether the student may use fewer of the units."""
    recurrent: bool = False
    biases: bool = True


class Layers(_Field):
    """Its value has an object for each layer: `weights` (a row for each unit, a column for each
    unit before), `biases`, and if the layer is recurrent a square matrix `recurrent`."""

    kind: Literal["layers"] = "layers"
    inputs: list[str]
    layers: list[Layer]
    extra_layers: int = 0
    """How many layers of any width may come before these, each with an `activation`."""
    activations: list[str] = []
    """For the extra layers."""


class Attribute(Output):
    name: str
    branches: list[str]
    threshold: bool = False


class Tree(_Field):
    """Its value is a class, or `{"split": attribute, "branches": {branch: tree}}`, with a number
    `threshold` if the attribute has one."""

    kind: Literal["tree"] = "tree"
    attributes: list[Attribute]
    classes: list[str]


FormField = Annotated[
    Number | TextField | Choices | Vector | Matrix | TableField | Layers | Tree,
    Field(discriminator="kind"),
]
FORM: TypeAdapter[list[FormField]] = TypeAdapter(list[FormField])


def options(names: Sequence[str]) -> list[Option]:
    return [Option(value=name, label=name) for name in names]


def yes_or_no(label: str, path: Path) -> Choices:
    return Choices(label=label, path=path, options=options(["yes", "no"]))


class Unreadable(Output):
    field: int | None
    """The index of the form's field at fault, or None if the fault is in no one field."""
    path: Path
    """The place in the answer, which may be one cell of that field."""
    message: str


def unreadable(refusal: Refusal, form: Sequence[FormField]) -> Unreadable:
    place = f".{refusal.field.lstrip('.')}".replace(".[", "[").rstrip(".")
    for index, field in enumerate(form):
        own = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in field.path)
        if place.startswith(own) and place[len(own) :][:1] in ("", ".", "["):
            path = [*field.path, *_steps(place[len(own) :])]
            return Unreadable(field=index, path=path, message=refusal.message)
    path = _steps(place)
    inside = (index for index, each in enumerate(form) if path and each.path[: len(path)] == path)
    return Unreadable(field=next(inside, None), path=path, message=refusal.message)


def _steps(place: str) -> Path:
    return [int(index) if index else name for index, name in _STEP.findall(place)]
