"""A student's copy with its Markdown typeset, which a worker does once for each set of texts."""

import copy
import functools
from contextlib import suppress
from typing import Any

from api.dispatch import compute
from api.problems import Problem
from core.base.errors import Refusal
from core.grading.page_jobs import TYPESET, Texts
from store.errors import QueueFull

PATIENCE_SECONDS = 15


def with_trees(statement: dict[str, Any]) -> dict[str, Any]:
    """Each text gets its `typeset`. If no worker gives that in time, the copy goes out without."""
    statement = copy.deepcopy(statement)
    blocks, lines = [(statement, statement["description"])] * bool(statement["description"]), []
    for question in statement["questions"]:
        blocks += [(b, b["markdown"]) for b in question.get("display", ()) if b["kind"] == "text"]
        for field in question.get("form", ()):
            lines += [(o, o["label"]) for o in field.get("options", ()) if o["markdown"]]
    if blocks or lines:
        with suppress(Problem, Refusal, QueueFull):
            trees = _trees(*(tuple(text for _, text in some) for some in (blocks, lines)))
            for (holder, _), tree in zip(blocks + lines, trees, strict=True):
                holder["typeset"] = tree
    return statement


@functools.lru_cache(32)
def _trees(blocks: tuple[str, ...], lines: tuple[str, ...]) -> list[Any]:
    made = compute(TYPESET, Texts(blocks=[*blocks], lines=[*lines]), patience=PATIENCE_SECONDS)
    return [*made["blocks"], *made["lines"]]
