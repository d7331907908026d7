"""An answers file to fill in, made from the forms in a student's copy. It knows no type."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import yaml

from core.grading import forms
from core.grading.reading import BLANK
from linsep.codec import Json

_MOST_BLANKS = 24
"""In one list. A longer one is written by a program."""
_PLAIN_KEY = re.compile(r"\w[\w>-]*")


class _Slot(NamedTuple):
    """A value to fill in: text for one line, or a list or a mapping of further slots."""

    blank: "str | list[_Slot] | dict[str | int, _Slot]"
    note: str = ""


def answers_template(statement: Mapping[str, Json]) -> str:
    """YAML. What is left as it is cannot be read, and so uses no attempt."""
    lines = [_comment(statement["title"]), f"# Replace each {BLANK} with your answer."]
    for question in statement["questions"]:
        lines += ["", *blank_answer(question)]
    return "\n".join(lines) + "\n"


def blank_answer(question: Mapping[str, Json]) -> Iterator[str]:
    form = forms.FORM.validate_python(question.get("form", []))
    whole = _slot_of(form) if form else _Slot(BLANK, question.get("answer_format", ""))
    return _lines(f"{_key(question['id'])}:", whole, 0)


def _slot_of(fields: Sequence[forms.FormField], depth: int = 0) -> _Slot:
    """Of fields whose paths agree up to `depth`."""
    if len(fields[0].path) == depth:
        return _field(fields[0])
    steps = dict.fromkeys(field.path[depth] for field in fields)
    inner = {s: _slot_of([f for f in fields if f.path[depth] == s], depth + 1) for s in steps}
    return _Slot(list(inner.values()) if isinstance(fields[0].path[depth], int) else inner)


def _field(field: forms.FormField) -> _Slot:
    label = field.label + " (optional)" * field.optional
    if field.when:
        label += f" (if {field.when.path[-1]} is {field.when.value})"
    match field:
        case forms.Choices():
            values = _some([option.value for option in field.options])
            how = "a list with any of" if field.several else "one of"
            return _Slot(f"[{BLANK}]" if field.several else BLANK, f"{label}: {how} {values}")
        case forms.Vector():
            return _Slot(_blanks(field.entries), f"{label}: {_some(field.entries)}")
        case forms.Matrix():
            return _matrix(field.rows, field.columns, label)
        case forms.TableField():
            return _Slot([_slot_of(field.columns)], f"{label}: repeat the row as often as needed")
        case forms.Layers():
            return _layers(field, label)
        case forms.Tree():
            return _tree(field, label)
        case forms.Number() if field.unit:
            return _Slot(BLANK, f"{label}, in {field.unit}")
    return _Slot(BLANK, label)


def _matrix(rows: Sequence[str], columns: Sequence[str], label: str) -> _Slot:
    note = f"{label}; the columns are {_some(columns)}"
    if len(rows) > _MOST_BLANKS:
        return _Slot(BLANK, f"{note}, and the rows {_some(rows)}")
    return _Slot([_Slot(_blanks(columns), row) for row in rows], note)


def _layers(field: forms.Layers, label: str) -> _Slot:
    layers, before = [], field.inputs
    for layer in field.layers:
        rows = "A row for each unit" + " that you use" * layer.at_most
        parts: dict[str | int, _Slot] = {"weights": _matrix(layer.units, before, rows)}
        if layer.recurrent:
            parts["recurrent"] = _matrix(layer.units, layer.units, "From the step before")
        if layer.biases:
            parts["biases"] = _Slot(_blanks(layer.units), _some(layer.units))
        layers.append(_Slot(parts))
        before = layer.units
    if field.extra_layers:
        activations = ", ".join(field.activations)
        label += f". Up to {field.extra_layers} may come first, with an activation: {activations}"
    return _Slot(layers, label)


def _tree(field: forms.Tree, label: str) -> _Slot:
    names = [f"{each.name} ({_some(each.branches)})" for each in field.attributes]
    parts: dict[str | int, _Slot] = {"split": _Slot(BLANK, f"One of {_some(names)}")}
    if cut := [each.name for each in field.attributes if each.threshold]:
        parts["threshold"] = _Slot(BLANK, f"Only for {_some(cut)}")
    below = f"For each branch, another split or a class: {_some(field.classes)}"
    return _Slot(parts | {"branches": _Slot({BLANK: _Slot(BLANK)}, below)}, label)


def _blanks(entries: Sequence[str]) -> str:
    return f"[{', '.join(BLANK * (len(entries) if len(entries) <= _MOST_BLANKS else 1))}]"


def _some(names: Sequence[str]) -> str:
    is_short = len(names) <= _MOST_BLANKS
    return ", ".join(names) if is_short else f"{names[0]} to {names[-1]} ({len(names)} in all)"


def _lines(head: str, slot: _Slot, depth: int) -> Iterator[str]:
    """`head` is a key with its colon, or the dash of a list's item."""
    value = f" {slot.blank}" if isinstance(slot.blank, str) else ""
    yield f"{'  ' * depth}{head}{value}" + (f"  {_comment(slot.note)}" if slot.note else "")
    if isinstance(slot.blank, dict):
        for name, inner in slot.blank.items():
            yield from _lines(f"{_key(str(name))}:", inner, depth + 1)
    elif isinstance(slot.blank, list):
        for inner in slot.blank:
            yield from _lines("-", inner, depth + 1)


def _key(name: str) -> str:
    if _PLAIN_KEY.fullmatch(name):
        return name
    return yaml.safe_dump(name, default_style='"', allow_unicode=True, width=10**6).strip()


def _comment(text: str) -> str:
    return "# " + "".join(sign if sign.isprintable() else " " for sign in text)
