"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from itertools import islice

from core.base.errors import Refusal
from core.base.text import lines_of
from core.data.cells import tidy
from core.data.files.options import Reading
from core.data.files.table import Row, Table, distinct_names

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_UNCOMMENTED = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_VALUE = re.compile(rf"\s*+((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*+) *+(?:[,\t]|$)")
_WEIGHT = re.compile(r",\s*\{[^{}]*\}$")
_ESCAPE = re.compile(r"\\(.)")
_NUMERIC = ("numeric", "real", "integer")


def arff_table(text: str, reading: Reading) -> Table:
    names: list[str] = []
    declared: dict[int, tuple[str, ...] | None] = {}
    for count, (number, line) in enumerate(_statements(text), 1):
        if line.lower().startswith("@data"):
            header_length = count
            break
        if line.lower().startswith("@relation"):
            continue
        if not (match := _ATTRIBUTE.fullmatch(line)):
            raise Refusal(f"row {number} should be `@attribute NAME TYPE` or `@data`", "file")
        kind = match[2].lower()
        if kind.startswith("{"):
            values = map(_unquoted, _split(match[2][1:].removesuffix("}")))
            declared[len(names)] = tuple(dict.fromkeys(filter(None, map(tidy, values))))
        elif kind.startswith(_NUMERIC):
            declared[len(names)] = None
        elif not kind.startswith(("string", "date")):
            message = f"row {number}: the type should be numeric, string, date or {{a, b, …}}"
            raise Refusal(message, "file")
        names.append(_unquoted(match[1]))
    else:
        raise Refusal("has no @data line", "file")
    # What a sparse row leaves out is zero, or the first of the declared values.
    zeros = [(declared.get(at) or ("0",))[0] for at in range(len(names))]

    def rows() -> Iterator[Row]:
        for number, line in islice(_statements(text), header_length, None):
            yield number, _cells(number, _WEIGHT.sub("", line) if line[-1] == "}" else line, zeros)

    return Table(distinct_names(names), rows, reading, declared=declared)


def _statements(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines_of(text), 1):
        if "%" in line and (match := _UNCOMMENTED.match(line)):
            line = match[0]
        if line := line.strip():
            yield number, line


def _split(line: str) -> list[str]:
    if "'" not in line and '"' not in line and "\t" not in line:
        return line.split(",")
    return _VALUE.findall(line.strip())[:-1]


def _unquoted(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return _ESCAPE.sub(lambda m: {"n": "\n", "t": "\t"}.get(m[1], m[1]), value[1:-1])
    return "" if value == "?" else value


def _cells(number: int, line: str, zeros: list[str]) -> list[str]:
    if not line.startswith("{"):
        cells = list(map(_unquoted, _split(line.removesuffix(","))))
        if len(cells) != len(zeros):
            message = f"row {number} has {len(cells)} cells, but there are {len(zeros)} attributes"
            raise Refusal(message, "file")
        return cells
    cells = zeros.copy()
    for entry in filter(str.strip, _split(line[1:].removesuffix("}"))):
        index, _, value = entry.strip().partition(" ")
        if not (index.isdecimal() and len(index) < 9 and int(index) < len(cells)):
            message = f"row {number}: {entry[:40]!r} should be an attribute's position and a value"
            raise Refusal(message, "file")
        cells[int(index)] = _unquoted(value)
    return cells
