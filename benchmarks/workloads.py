"""Inputs that nothing was tuned for, each at a size and at ten times that size."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np

Request = tuple[str, dict[str, Any]]
"""A kind and its parameters."""


def table_file(rows: int, features: int, classes: int) -> bytes:
    """A CSV file of overlapping Gaussian classes."""
    random = np.random.default_rng(rows + features)
    labels = random.integers(classes, size=rows)
    values = random.normal(size=(rows, features)) + random.normal(size=(classes, features))[labels]
    text = io.BytesIO()
    np.savetxt(text, np.column_stack([values, labels]), ["%.4f"] * features + ["%d"], ",")
    return text.getvalue()


def integers(rows: int, columns: int, digits: int) -> list[list[int]]:
    random = np.random.default_rng(rows)
    chunks = random.integers(-9, 10, (rows, columns, digits)).astype(object)
    numbers = chunks @ 10 ** np.arange(digits).astype(object)
    numbers[:, 0] = abs(numbers[:, 0]) + 1
    return numbers.tolist()


def degenerate(rows: int) -> list[list[int]]:
    """Planes with tiny coefficients in five dimensions, of which very many meet in each flat."""
    planes = np.random.default_rng(rows).integers(-1, 2, (rows, 6))
    planes[:, 0] = 1
    return planes.tolist()


def weighted_table(inputs: int) -> str:
    sums = np.zeros(1, np.int64)
    for weight in np.random.default_rng(inputs).integers(-99, 100, inputs):
        sums = np.add.outer(sums, [0, weight]).ravel()
    return "".join(np.where(sums >= np.median(sums), "1", "0"))


def points(rows: int) -> dict[str, Any]:
    return {"rows": integers(rows, 6, 3), "labels": [row % 2 for row in range(rows)]}


def ring(units: int, steps: int) -> dict[str, Any]:
    layer = {"recurrent": np.roll(np.eye(units, dtype=int), 1, 0).tolist(), "biases": [1] * units}
    return {"network": {"layers": [layer]}, "start": [1] + [0] * (units - 1), "steps": steps}


def surface(side: int) -> dict[str, Any]:
    axis = np.arange(side)
    values = np.round(np.sin(axis / 5)[:, None] * np.cos(axis / 7), 3)
    return {"surface": {"x1": axis.tolist(), "x2": axis.tolist(), "values": values.tolist()}}


def jobs(upload: Callable[[int, int, int], str]) -> dict[str, Callable[[int], Request]]:
    """By title, a function of the scale, 1 or 10. `upload` stores a table and gives its id."""

    def train(model: str, rows: int, features: int, classes: int, **settings: Any) -> Request:
        asked = {"type": model, **settings}
        return "train", {"dataset": upload(rows, features, classes), "model": asked}

    def pick(scale: int, small: Any, large: Any) -> Any:
        return small if scale == 1 else large

    net = {"layers": [{"weights": integers(30, 2, 2)}, {"weights": integers(1, 30, 2)}]}
    axes = [{"input": name, "from": -1, "to": 1} for name in ("x1", "x2")]
    return {
        "check: a table of 2^15 rows (×8)": lambda k: (
            "threshold.check",
            {"truth_table": weighted_table(pick(k, 15, 18))},
        ),
        "check: 2,000 points": lambda k: ("threshold.check", {"dataset": points(2000 * k)}),
        "list: 1,882 functions (×50)": lambda k: ("threshold.list", {"n": pick(k, 4, 5)}),
        "bound: d = 1,000": lambda k: (
            "regions.bound",
            {"hyperplanes": 2000 * k, "dimension": 1000 * k},
        ),
        "count: 40 planes of 30 digits": lambda k: (
            "regions.count",
            {"hyperplanes": integers(40, 5, 30 * k)},
        ),
        "count: 60 degenerate planes (×1.7)": lambda k: (
            "regions.count",
            {"hyperplanes": degenerate(pick(k, 60, 100))},
        ),
        "list: 10,000 regions": lambda k: (
            "regions.list",
            {"hyperplanes": integers(pick(k, 39, 84), 4, 3)},
        ),
        "perceptron: 10,000 × 20, 30 classes": lambda k: train("perceptron", 10_000 * k, 20, 30),
        "perceptron: 300 × 500 wide": lambda k: train("perceptron", 300, 500 * k, 2),
        "tree: 10,000 × 20, 30 classes": lambda k: train("tree", 10_000 * k, 20, 30),
        "mlp: 10,000 × 20, 30 classes": lambda k: train("mlp", 10_000 * k, 20, 30, epochs=10),
        "knn: 10,000 × 20, 30 classes": lambda k: train("knn", 10_000 * k, 20, 30),
        "svm: 2,000 × 20, 30 classes": lambda k: train("svm", 2000 * k, 20, 30),
        "curve: 20 trials": lambda k: (
            "learning_curve",
            {"dataset": "parity-9", "models": [{"type": "tree"}], "trials": 20 * k},
        ),
        "trace: 100 points, 10 passes": lambda k: (
            "perceptron.trace",
            {"dataset": points(100 * k), "max_passes": 10},
        ),
        "run: a grid of 10,000": lambda k: (
            "network.run",
            {"network": net, "grid": {"axes": [a | {"points": pick(k, 100, 316)} for a in axes]}},
        ),
        "simulate: 20 units, 1,000 steps": lambda k: ("network.simulate", ring(20, 1000 * k)),
        "construct: 900 samples": lambda k: ("network.construct", surface(pick(k, 30, 95))),
    }
