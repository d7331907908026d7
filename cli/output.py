"""Answers for people, or as JSON for scripts. Users' text never reaches the terminal as codes."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the API gives it.")]
Destination = Annotated[Path | None, typer.Option("--output", "-o", help="Instead of stdout.")]

_WIDTH, _MOST_LINES = 100, 64
_CONTROL = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


def plain(text: object) -> str:
    return str(text).translate(_CONTROL)


def show(answer: Mapping[str, Any], as_json: bool) -> None:
    from linsep import codec

    if as_json:
        print(codec.dumps(answer, indent=2))
        return
    if "explanation" in answer:
        print(plain(answer["explanation"]), end="\n\n")
    lines = list(_fields({name: v for name, v in answer.items() if name != "explanation"}))
    width = max((len(name) for name, _ in lines), default=0)
    print(*(f"{name:{width}}  {text}" for name, text in lines), sep="\n")


def table(items: Iterable[Mapping[str, Any]], columns: Sequence[str], as_json: bool) -> None:
    from linsep import codec

    if as_json:
        print(codec.dumps(list(items), indent=2))
        return
    rows = [list(columns), *([_text(item.get(name)) for name in columns] for item in items)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def save(content: bytes, file: Path | None) -> None:
    if file is None:
        sys.stdout.buffer.write(content)
    else:
        file.write_bytes(content)


def _fields(answer: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A label and a line of text each. Whatever is too long for people is left to `--json`."""
    for name, value in answer.items():
        label = prefix + plain(name)
        if value is None or value == []:
            continue
        if isinstance(value, Mapping):
            yield from _fields(value, f"{label}.")
        elif not isinstance(value, list) or len(_text(value)) <= _WIDTH:
            yield label, _text(value)
        elif len(value) <= _MOST_LINES and not any(isinstance(item, Mapping) for item in value):
            yield from ((label if at == 0 else "", _text(item)) for at, item in enumerate(value))
        else:
            yield label, f"({len(value)} entries; see --json)"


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
