"""One or more questions of every type, with random values, for tests that hold for all types."""

import functools
from pathlib import Path
from typing import NamedTuple

from core.base.documents import read_document
from core.grading.assignment import AssignmentDocument
from core.grading.question import Question
from core.grading.questions.catalogue import revive
from core.grading.variants import Poser
from core.jobs.local import MemoryContext
from linsep import codec

EXAMPLES = Path(__file__).parents[3] / "examples" / "assignments"
CONTEXT = MemoryContext()


class Posed(NamedTuple):
    question: Question
    copy: dict

    def credit(self, answer):
        return self.question.grade(codec.loads(codec.dumps(answer)), CONTEXT).credit

    def reason(self, answer):
        return self.question.grade(codec.loads(codec.dumps(answer)), CONTEXT).reason

    def fault(self, answer):
        return self.question.unreadable(codec.loads(codec.dumps(answer)), CONTEXT)

    @property
    def sentences(self):
        return " ".join(self.copy["display"][-1]["sentences"])


def pose(slot=0, **fields):
    """As the service stores it and reads it back."""
    written = codec.loads(codec.dumps({"title": "t", "questions": [fields | {"id": "q"}]}))
    posed = Poser(AssignmentDocument.model_validate(written), "seed", CONTEXT, None).variant(
        0, slot
    )
    return Posed(revive(posed.posed), codec.loads(codec.dumps(posed.statement)))


def from_sheet(sheet, name):
    document = read_document((EXAMPLES / f"{sheet}.yaml").read_bytes())
    [question] = [each for each in document["questions"] if each["id"] == name]
    conventions = document.get("conventions", {}) | question.get("conventions", {})
    return question | ({"conventions": conventions} if conventions else {})


def number(low, high, step=1):
    return {"draw": "number", "low": low, "high": high, "step": step}


def points(rows, **more):
    return {"draw": "points", "rows": rows, **more}


WEIGHT = number(-1, 1, 0.1)
LAYERED = {
    "layers": [
        {"weights": [[WEIGHT, WEIGHT]] * 2, "biases": [WEIGHT] * 2},
        {"weights": [[WEIGHT, WEIGHT]], "biases": [WEIGHT]},
    ]
}
FUNCTION = {"draw": "function", "inputs": 3}
TRACE = {"type": "trace", "dataset": points(5), "conventions": {"max_passes": 2}}
THREE_CLASSES = {"rows": [[1, 0], [0, 1], [1, 1], [2, 0]], "labels": ["a", "b", "c", "a"]}
BACKPROP = {
    "type": "backprop",
    "network": LAYERED,
    "examples": [{"inputs": [1, 0], "targets": [1]}],
}
ADDER = from_sheet("designing-networks", "adder")
ADDER["solution"] = {"layers": [ADDER["solution"][0], {"weights": [[1, -1, 1]], "biases": [-0.5]}]}
RECALL = from_sheet("designing-networks", "recall")
SPECIMENS = {
    "unit": {"type": "unit", "truth_table": FUNCTION, "integer": True},
    "unit with an added bias": {
        "type": "unit",
        "dataset": points(6),
        "conventions": {"bias": "added"},
    },
    "unit through the origin": {"type": "unit", "dataset": points(4), "through_origin": True},
    "separable": {
        "type": "separable",
        "truth_table": FUNCTION | {"separable": False},
        "proof": True,
    },
    "separable through the origin": {
        "type": "separable",
        "dataset": points(4),
        "through_origin": True,
        "proof": True,
    },
    "network": {"type": "network", "truth_table": "0110", "shape": [2, 2, 1], "at_most": True},
    "design": ADDER,
    "path": RECALL,
    "steps": RECALL | {"update": "synchronous", "steps": 2},
    "trace": TRACE,
    "trace in full": TRACE
    | {
        "ask": ["steps", "final", "converged", "passes"],
        "columns": ["score", "predicted", "mistake", "weights"],
    },
    "trace before": TRACE
    | {"ask": ["steps", "final"], "conventions": {"max_passes": 2, "record": "before"}},
    "trace of predictions": TRACE | {"columns": ["predicted"]},
    "trace's end": TRACE | {"ask": ["final", "converged", "passes"]},
    "trace by class": TRACE | {"dataset": THREE_CLASSES, "columns": ["score", "weights"]},
    "backprop": BACKPROP,
    "backprop in part": BACKPROP
    | {"ask": ["loss", "deltas", "gradients.h1->y", "weights.x1->h1", "weights.x2->h1"]},
    "number": {"type": "number", "value": number(1, 9, 0.01), "tolerance": 0.001},
    "vector": {"type": "number", "value": [0, number(1, 9), 0, "sqrt(2)", "∞"]},
    "matrix": {"type": "number", "value": [[0, number(1, 9)], [-1, 0]]},
    "count": {"type": "count", "value": number(1000, 9999)},
    "set": {"type": "set", "value": [number(2, 9), "1/2", -3]},
    "set of points": {"type": "set", "members": "points", "value": [[number(2, 9), 1], [1, 0]]},
    "set of words": {"type": "set", "members": "words", "value": ["01", "10"]},
    "choice": {"type": "choice", "options": ["one", "two", "three"], "value": "B"},
    "choices": {
        "type": "choice",
        "options": ["w", "x", "y", "z"],
        "value": ["B", "z"],
        "partial_credit": True,
    },
    "tree": {"type": "tree", "dataset": "restaurant"},
    "tree with cuts": {"type": "tree", "dataset": points(6), "thresholds": ["x1", "x2"]},
    "model": {
        "type": "model",
        "test": "and-2",
        "bands": [{"accuracy": 0.7, "credit": 0.5}, {"accuracy": 1, "credit": 1}],
        "solution": {"layers": [{"weights": [[1, 1]], "biases": [2]}]},
    },
    "margin": {"type": "margin", "dataset": points(6)},
    "knn": {"type": "knn", "dataset": points(7), "k": 3, "queries": [[number(-3, 3)] * 2] * 4},
    "knn with neighbours": {
        "type": "knn",
        "dataset": points(7),
        "k": 3,
        "queries": [[number(-3, 3)] * 2] * 2,
        "ask": ["classes", "neighbours"],
    },
}


@functools.cache
def variants(name):
    """The different ones among eight."""
    fields = SPECIMENS[name]
    return [pose(slot, **fields) for slot in range(8 if "draw" in str(fields) else 1)]
