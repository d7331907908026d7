"""Files that people write by hand, in JSON or YAML, read as JSON values with every digit kept.

A bare YAML word means what it would in JSON, and is otherwise text: `0001` stays a truth table,
and `no`, `1:30` and `2027-01-15` stay as they were typed.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import chain

import yaml

from core.base.errors import Refusal
from linsep import codec
from linsep.codec import Json

MAX_DEPTH = 100
MAX_JSON_DEPTH = 200
MAX_GROWTH = 20
"""How many times its own length aliases may add to a document, in values and characters."""
MAX_REPEATED = 1_000_000
"""The same, however long it is."""

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_INTEGER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,3999})")
_DECIMAL = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?")
_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spelling in (word, word.title(), word.upper())
}
_NOT_TEXT = "this is not a text file; save it as JSON or YAML, in UTF-8"
_FENCED = re.compile(r"(\s*+)```\w*+(.*)```\s*", re.DOTALL)
_PASTED = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\u2060": None})
_CURLY = re.compile("[“„]([^“”]*)[“”]|‘([^‘’]*)’")
_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_COLON = re.compile(r"\s*:")
_SLASHES = re.compile(r"\s*//")
_SLIPS = {
    re.compile(r" *\t"): "indent with spaces, not tabs",
    _SLASHES: "a comment starts with #, not //",
    re.compile(r"[^\"']*[^\W\d]:[^\s/]"): "put a space after each colon",
    re.compile(r"[^\"'{\[:]*: [^\"'{\[]*: "): "put text that holds a colon in quotes",
    re.compile(r".*: +[>%@`*]"): "put text that starts with a symbol in quotes",
}
"""By the look of a line that YAML refuses, what was probably meant."""


def read_text(data: bytes) -> str:
    """A file's text, without the Markdown fence that it may have been copied with."""
    from core.base.text import decoded

    try:
        text, _ = decoded(data)
    except Refusal:
        raise Refusal(_NOT_TEXT) from None
    if text.startswith("{\\rtf"):
        raise Refusal("this is rich text; save it as plain text")
    return "".join(fenced.groups()) if (fenced := _FENCED.fullmatch(text)) else text


def read_json(data: bytes) -> Json:
    """Raises ValueError for anything but JSON."""
    value = codec.loads(data.decode("utf-8-sig"))
    level: list[Json] = [[value]]
    for _ in range(MAX_JSON_DEPTH + 1):
        inner = chain.from_iterable(item.values() if type(item) is dict else item for item in level)
        if not (level := [item for item in inner if type(item) in (dict, list)]):
            return value
    raise Refusal(f"JSON may nest {MAX_JSON_DEPTH} deep")


def read_body(data: bytes) -> dict[str, Json]:
    """A request's JSON object."""
    try:
        body = read_json(data)
    except ValueError as error:
        raise Refusal(f"the body is not valid JSON: {error}") from None
    if not isinstance(body, dict):
        raise Refusal("the body should be a JSON object")
    return body


def read_document(data: bytes) -> Json:
    """Raises `Refusal` with the line at fault."""
    with suppress(ValueError):
        return read_json(data)
    text = read_text(data).translate(_PASTED)
    lines = _BREAK.split(text)
    try:
        return _Reader(yaml.parse(text, _PARSER), lines).document()
    except yaml.MarkedYAMLError as error:
        raise _invalid(error, lines) from None
    except yaml.YAMLError:
        raise Refusal(_NOT_TEXT) from None


def _invalid(error: yaml.MarkedYAMLError, lines: list[str]) -> Refusal:
    # YAML notices a missing colon, or a // comment, only on a later line.
    mark = error.context_mark if "simple key" in (error.context or "") else error.problem_mark
    at = min(mark.line if mark else 0, len(lines) - 1)
    at = next((above for above in range(at) if _SLASHES.match(lines[above])), at)
    mends = (mend for slip, mend in _SLIPS.items() if slip.match(lines[at][:500]))
    cause = " ".join(filter(None, (error.problem, error.context)))
    usual = f"{cause}; check its indentation, brackets and quotes"
    return Refusal(f"line {at + 1} is not valid JSON or YAML: {next(mends, usual)}")


class _Reader:
    def __init__(self, events: Iterator[yaml.Event], lines: list[str]) -> None:
        self._events, self._lines = events, lines
        self._anchors: dict[str | None, tuple[Json, int, int]] = {}
        """Each one's value, size and levels of nesting."""
        self._size = self._repeated = self._deepest = 0
        self._most_repeated = min(MAX_GROWTH * sum(len(line) + 1 for line in lines), MAX_REPEATED)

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
            return self._alias(event, depth)
        before, deepest_before, self._deepest = self._size, self._deepest, 0
        self._reach(event, depth)
        if getattr(event, "tag", None):
            raise _fault(event, "tags are not read; put text that starts with ! in quotes")
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            self._size += len(event.value)
            value = event.value if event.style else _bare(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._members()]
        else:
            value = self._mapping(depth)
        self._anchors[event.anchor] = value, self._size - before, self._deepest - depth
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _reach(self, event: yaml.Event, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise _fault(event, f"a document may nest {MAX_DEPTH} deep")
        self._deepest = max(self._deepest, depth)

    def _members(self) -> Iterator[yaml.NodeEvent]:
        while isinstance(event := next(self._events), yaml.NodeEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Json]:
        fields: dict[str, Json] = {}
        members = self._members()
        for key in members:
            if not isinstance(key, yaml.ScalarEvent):
                raise _fault(key, "a field's name should be a word or a number")
            if (name := _unquoted(key.value)) in fields:
                raise _fault(key, f"{name[:40]!r} is given twice; keep one")
            self._size += len(name)
            fields[name] = self._value(next(members), depth + 1)
            if fields[name] is None:
                self._require_colon(key)
        return fields.pop("<<") | fields if isinstance(fields.get("<<"), dict) else fields

    def _require_colon(self, key: yaml.ScalarEvent) -> None:
        """YAML would read `{n: 1,882}` as n = 1, beside an empty field that is called 882."""
        end = key.end_mark
        if end and not _COLON.match(self._lines[end.line], end.column):
            raise _fault(
                key,
                f"{key.value[:40]!r} stands alone between braces; put a space after each colon, "
                "a list in [ ], and other values that hold a comma in quotes",
            )

    def _alias(self, event: yaml.AliasEvent, depth: int) -> Json:
        if event.anchor not in self._anchors:
            raise _fault(event, f"no &{event.anchor} ends before this alias")
        value, size, levels = self._anchors[event.anchor]
        self._reach(event, depth + levels)
        self._size, self._repeated = self._size + size, self._repeated + size
        if self._repeated > self._most_repeated:
            most = f"{MAX_GROWTH} times the document's length, up to {MAX_REPEATED:,} characters"
            raise _fault(event, f"aliases may repeat at most {most}")
        return value


def _bare(word: str) -> Json:
    if _INTEGER.fullmatch(word):
        return int(word)
    return Decimal(word) if _DECIMAL.fullmatch(word) else _WORDS.get(word, _unquoted(word))


def _unquoted(word: str) -> str:
    """Word processors curl the quotes that were typed."""
    return word[1:-1] if _CURLY.fullmatch(word) else word


def _fault(event: yaml.Event, message: str) -> Refusal:
    return Refusal(f"line {event.start_mark.line + 1 if event.start_mark else 1}: {message}")
