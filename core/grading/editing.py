"""An assignment as an editor holds it: its rules as values, and all else as YAML."""

from collections.abc import Iterator

import yaml

from core.base.documents import read_document
from core.base.errors import Refusal
from core.grading.assignment import Rules
from linsep import codec
from linsep.codec import Json

RULES = frozenset(Rules.model_fields) - {"extensions"}
_WORDS = ("null", "true", "false")
_LONGEST_FLOW = 60


def read_sheet(text: str, rules: dict[str, Json]) -> dict[str, Json]:
    """The document that has this text's fields and these rules."""
    try:
        document = read_document(text.encode(errors="replace"))
    except Refusal as refusal:
        raise Refusal(refusal.message, "questions") from None
    if isinstance(document, list):
        document = {"questions": document}
    if not isinstance(document, dict):
        raise Refusal("should start with `questions:`, and then list them", "questions")
    if twice := rules.keys() & document.keys():
        raise Refusal(f"`{min(twice)}` has a field of its own; remove it here", "questions")
    return rules | document


def split(document: dict[str, Json]) -> tuple[dict[str, Json], str]:
    """The rules, and the rest with its questions last, where more can be added."""
    rest = sorted((name for name in document if name not in RULES), key="questions".__eq__)
    rules = {name: value for name, value in document.items() if name in RULES}
    return rules, as_yaml({name: document[name] for name in rest})


def as_yaml(document: Json) -> str:
    """Text that `read_document` reads back exactly: JSON, for the few that no YAML gives."""
    start, end = (yaml.StreamStartEvent(), yaml.DocumentStartEvent()), yaml.DocumentEndEvent()
    events = [*start, *_events(document, depth=0), end, yaml.StreamEndEvent()]
    exact = codec.dumps(document)
    for is_readable in (True, False):
        text: str = yaml.emit(events, allow_unicode=is_readable, width=100)
        try:
            if codec.dumps(read_document(text.encode())) == exact:
                return text
        except Refusal:
            continue
    return exact


def _events(value: Json, depth: int) -> Iterator[yaml.Event]:
    if not isinstance(value, list | dict):
        yield _scalar(value)
        return
    is_short = depth > 2 and len(codec.dumps(value)) <= _LONGEST_FLOW
    if isinstance(value, list):
        is_flat = not any(isinstance(item, list | dict) for item in value)
        yield yaml.SequenceStartEvent(None, None, True, flow_style=is_short or is_flat)
        for item in value:
            yield from _events(item, depth + 1)
        yield yaml.SequenceEndEvent()
        return
    yield yaml.MappingStartEvent(None, None, True, flow_style=is_short)
    for name, item in value.items():
        yield _scalar(name)
        yield from _events(item, depth + 1)
    yield yaml.MappingEndEvent()


def _scalar(value: Json) -> yaml.ScalarEvent:
    if not isinstance(value, str):
        return yaml.ScalarEvent(None, None, (True, True), codec.dumps(value))
    is_word = value[:1].isalpha() and value.lower() not in _WORDS
    style = "|" if "\n" in value else None if is_word else "'"
    return yaml.ScalarEvent(None, None, (True, True), value, style=style)
