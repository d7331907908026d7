"""Answers for people, or as JSON for scripts. Users' text never reaches the terminal as codes."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import typer

from linsep import codec

_WIDTH, _TABLE_WIDTH, _MOST_LINES = 100, 140, 64
_CONTROL = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


def plain(text: object) -> str:
    return str(text).translate(_CONTROL)


def show(answer: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(codec.dumps(answer, indent=2))
        return
    if "explanation" in answer:
        print(plain(answer["explanation"]), end="\n\n")
    rest = {name: value for name, value in answer.items() if name != "explanation"}
    # Tables come first, so that the summary is what stays on the screen.
    for name, value in list(rest.items()):
        if lines := _as_table(value):
            print(plain(name), *(f"  {line}" for line in lines), "", sep="\n")
            del rest[name]
    print(*aligned(list(_fields(rest))), sep="\n")


def field_lines(answer: Mapping[str, Any]) -> list[str]:
    """Every field, however long."""
    return aligned(list(_fields(answer, whole=True)))


def table(items: Iterable[Mapping[str, Any]], columns: Sequence[str], as_json: bool) -> None:
    print(codec.dumps(list(items), indent=2) if as_json else "\n".join(_tabulated(items, columns)))


def note(text: object) -> None:
    """For the person at the terminal, and kept out of a script's input."""
    typer.echo(plain(text), err=True)


def save(content: bytes, file: Path | None) -> None:
    if file is None:
        sys.stdout.buffer.write(content)
    else:
        file.write_bytes(content)


def _tabulated(items: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> list[str]:
    cells = ([_text(item.get(name)) for name in columns] for item in items)
    return aligned([list(map(plain, columns)), *cells])


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _as_table(value: Any) -> list[str]:
    """A list of records that needs more than a line, if a table of it fits on a screen."""
    is_short_list = isinstance(value, list) and len(value) <= _MOST_LINES
    if not is_short_list or not all(isinstance(item, Mapping) for item in value):
        return []
    if len(_text(value)) <= _WIDTH:
        return []
    for items in (value, [point for item in value for point in _points(item)]):
        filled = (name for item in items for name, cell in item.items() if cell is not None)
        lines = _tabulated(items, list(dict.fromkeys(filled)))
        if len(items) <= _MOST_LINES and max(map(len, lines)) <= _TABLE_WIDTH:
            return lines
    return []


def _points(curve: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """A record for each place in a record's lists, if those are equally long. No settings."""
    series = {name: value for name, value in curve.items() if isinstance(value, list)}
    if len(set(map(len, series.values()))) != 1:
        return [curve]
    places = zip(*series.values(), strict=True)
    flat = {name: value for name, value in curve.items() if not isinstance(value, Mapping)}
    return [{**flat, **dict(zip(series, place, strict=True))} for place in places]


def _fields(
    answer: Mapping[str, Any], prefix: str = "", *, whole: bool = False
) -> Iterator[tuple[str, str]]:
    """A label and a line of text each. Whatever is too long for people is left to `--json`."""
    for name, value in answer.items():
        label = prefix + plain(name)
        if value is None or value == []:
            continue
        if isinstance(value, Mapping) and value.keys() == {"value", "standard_error"}:
            yield label, _with_error(float(value["value"]), float(value["standard_error"]))
        elif isinstance(value, Mapping):
            yield from _fields(value, f"{label}.", whole=whole)
        elif not isinstance(value, list) or len(_text(value)) <= _WIDTH:
            yield label, _text(value)
        elif whole or (
            len(value) <= _MOST_LINES and not any(isinstance(v, Mapping) for v in value)
        ):
            yield from ((label if at == 0 else "", _text(item)) for at, item in enumerate(value))
        else:
            yield label, f"({len(value)} entries; see --json)"


def _with_error(value: float, error: float) -> str:
    """An estimate, rounded to the second digit of its standard error."""
    if not error:
        return _text(value)
    places = 1 - math.floor(math.log10(error))
    about, within = (Decimal(repr(round(each, places))).normalize() for each in (value, error))
    form = f",.{max(places, 0)}f" if abs(value) < 1e15 else "e"
    return f"{about:{form}} ± {within:{form}}"


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float | Decimal):
        return f"{float(value):.6g}"
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, Mapping):
        return " ".join(f"{plain(name)}={_text(item)}" for name, item in value.items())
    return "" if value is None else plain(value)
