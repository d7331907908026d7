"""Files that people write by hand, in JSON or YAML, read as JSON values with every digit kept.

A bare YAML word means what it would in JSON, and is otherwise text: `0001` stays a truth table,
and `no`, `1:30` and `2027-01-15` stay as they were typed.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

import yaml

from core.errors import Refusal
from linsep import codec
from linsep.codec import Json

MAX_DEPTH = 100
MAX_REPEATED = 1_000_000
"""How many values and characters aliases may add to a document."""

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INTEGER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,3999})")
_DECIMAL = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?")
_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}


def read_document(data: bytes) -> Json:
    """Raises `Refusal` with the line at fault."""
    with suppress(ValueError):
        return codec.loads(data.decode("utf-8-sig"))
    try:
        return _Reader(yaml.parse(data, _PARSER)).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = " ".join(filter(None, (error.problem, error.context)))
        raise Refusal(f"line {line} is not valid JSON or YAML: {cause}") from None
    except yaml.YAMLError:
        raise Refusal("this is not a text file; save it as JSON or YAML, in UTF-8") from None


class _Reader:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._anchors: dict[str | None, tuple[Json, int]] = {}
        self._size = self._repeated = 0

    def document(self) -> Json:
        documents: list[Json] = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if documents:
                    raise _fault(event, "a file holds one document; remove the `---` before this")
                documents.append(self._value(event, 0))
        return documents[0] if documents else None

    def _value(self, event: yaml.NodeEvent, depth: int) -> Json:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if depth > MAX_DEPTH:
            raise _fault(event, f"a document may nest {MAX_DEPTH} deep")
        if getattr(event, "tag", None):
            raise _fault(event, "tags are not read; put text that starts with ! in quotes")
        before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = event.value if event.style else _bare(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._members()]
        else:
            value = self._mapping(depth)
        self._anchors[event.anchor] = value, self._size - before
        return value

    def _members(self) -> Iterator[yaml.NodeEvent]:
        while isinstance(event := next(self._events), yaml.NodeEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Json]:
        fields: dict[str, Json] = {}
        members = self._members()
        for key in members:
            if not isinstance(key, yaml.ScalarEvent):
                raise _fault(key, "a field's name should be a word or a number")
            if key.value in fields:
                raise _fault(key, f"{key.value[:40]!r} is given twice; keep one")
            self._size += len(key.value)
            fields[key.value] = self._value(next(members), depth + 1)
        return fields.pop("<<") | fields if isinstance(fields.get("<<"), dict) else fields

    def _alias(self, event: yaml.AliasEvent) -> Json:
        if event.anchor not in self._anchors:
            raise _fault(event, f"no &{event.anchor} ends before this alias")
        value, size = self._anchors[event.anchor]
        self._size, self._repeated = self._size + size, self._repeated + size
        if self._repeated > MAX_REPEATED:
            raise _fault(event, f"aliases may repeat at most {MAX_REPEATED:,} characters in all")
        return value


def _bare(word: str) -> Json:
    if _INTEGER.fullmatch(word):
        return int(word)
    return Decimal(word) if _DECIMAL.fullmatch(word) else _WORDS.get(word, word)


def _fault(event: yaml.Event, message: str) -> Refusal:
    return Refusal(f"line {event.start_mark.line + 1 if event.start_mark else 1}: {message}")
