"""A student's copy of an assignment as text, made from its displays and forms."""

from collections.abc import Iterator
from typing import Any

from cli import output

_RULES = ("student", "opens", "due", "late", "max_score")


def copy_text(shown: dict[str, Any]) -> str:
    lines = [shown["title"], *shown["description"].splitlines()]
    lines += output.field_lines({name: shown[name] for name in _RULES})
    for question in shown["questions"]:
        about = f"{question['type']}, points: {question['points']}"
        if most := shown["max_attempts"]:
            left = (shown.get("attempts_left") or {}).get(question["id"], most)
            about += f", attempts left: {left}"
        lines += ["", f"{question['id']} ({about})", *(f"  {line}" for line in _body(question))]
    return "\n".join(map(output.plain, lines))


def _body(question: dict[str, Any]) -> Iterator[str]:
    from core.grading.template import blank_answer

    if "answer_format" not in question:
        yield "It varies by student; give --student."
        return
    for block in question.get("display", ()):
        yield from _block(block)
    for field in question.get("form", ()):
        for option in (each for each in field.get("options", ()) if each["markdown"]):
            yield ") ".join(dict.fromkeys((option["value"], option["label"])))
    yield "Answer in this form:"
    yield from (f"  {line}" for line in blank_answer(question))


def _block(block: dict[str, Any]) -> list[str]:
    """Points are left out, since a table beside them has their values."""
    match block["kind"]:
        case "text":
            return list(block["markdown"].splitlines())
        case "conventions":
            return [f"- {sentence}" for sentence in block["sentences"]]
        case "table":
            return _table(block["caption"], block["columns"], block["rows"])
        case "network":
            units = [_unit(node, block) for node in block["nodes"] if node["layer"]]
            return _table("Network", ["Unit", "Activation", "Bias", "Fed by"], units)
    return []


def _unit(node: dict[str, Any], network: dict[str, Any]) -> list[str]:
    feeds = (
        "·".join(filter(None, (link["weight"], link["source"])))
        + f"[t−{link['delay']}]" * bool(link["delay"])
        for link in network["links"]
        if link["target"] == node["name"]
    )
    name = node["name"] + " (output)" * (node["name"] in network["outputs"])
    return [name, node["activation"] or "", node["bias"] or "", ", ".join(feeds)]


def _table(caption: str, columns: list[str], rows: list[list[str]]) -> list[str]:
    return [f"{caption}:", *(f"  {line}" for line in output.aligned([columns, *rows]))]
