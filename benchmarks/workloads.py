"""Inputs that nothing was tuned for, each at a size and at ten times that size."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np

Request = tuple[str, dict[str, Any]]
"""A kind and its parameters."""
Upload = Callable[[int, int, int], str]
"""Stores a table with so many rows, features and classes, and gives its id."""
Workload = Callable[[int, Upload], Request]
"""It takes the scale, 1 or 10."""

TRIVIAL = "regions.bound", {"hyperplanes": 1, "dimension": 1}
LISTING, NETWORK = "list: 10,000 regions", "mlp: 10,000 × 20, 30 classes"
SURFACE = "construct: 900 samples"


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


def trained(model: str, shape: Callable[[int], tuple[int, int, int]], **settings: Any) -> Workload:
    asked = {"type": model, **settings}
    return lambda k, upload: ("train", {"dataset": upload(*shape(k)), "model": asked})


def inline(kind: str, params: Callable[[int], dict[str, Any]]) -> Workload:
    return lambda k, _: (kind, params(k))


def pick(scale: int, small: Any, large: Any) -> Any:
    return small if scale == 1 else large


def tall(scale: int) -> tuple[int, int, int]:
    return 10_000 * scale, 20, 30


def grid(side: int) -> dict[str, Any]:
    layers = [{"weights": integers(30, 2, 2)}, {"weights": integers(1, 30, 2)}]
    axes = [{"input": name, "from": -1, "to": 1, "points": side} for name in ("x1", "x2")]
    return {"network": {"layers": layers}, "grid": {"axes": axes}}


JOBS: dict[str, Workload] = {
    "check: a table of 2^15 rows (×8)": inline(
        "threshold.check", lambda k: {"truth_table": weighted_table(pick(k, 15, 18))}
    ),
    "check: 2,000 points": inline("threshold.check", lambda k: {"dataset": points(2000 * k)}),
    "list: 1,882 functions (×50)": inline("threshold.list", lambda k: {"n": pick(k, 4, 5)}),
    "count: 8 inputs (then 9)": inline("threshold.count", lambda k: {"n": pick(k, 8, 9)}),
    "bound: d = 1,000": inline(
        "regions.bound", lambda k: {"hyperplanes": 2000 * k, "dimension": 1000 * k}
    ),
    "count: 40 planes of 30 digits": inline(
        "regions.count", lambda k: {"hyperplanes": integers(40, 5, 30 * k)}
    ),
    "count: 60 degenerate planes (×1.7)": inline(
        "regions.count", lambda k: {"hyperplanes": degenerate(pick(k, 60, 100))}
    ),
    LISTING: inline("regions.list", lambda k: {"hyperplanes": integers(pick(k, 39, 84), 4, 3)}),
    "perceptron: 10,000 × 20, 30 classes": trained("perceptron", tall),
    "perceptron: 300 × 500 wide": trained("perceptron", lambda k: (300, 500 * k, 2)),
    "tree: 10,000 × 20, 30 classes": trained("tree", tall),
    NETWORK: trained("mlp", tall, epochs=10),
    "knn: 10,000 × 20, 30 classes": trained("knn", tall),
    "svm: 2,000 × 20, 30 classes": trained("svm", lambda k: (2000 * k, 20, 30)),
    "lenet: 500 images of 20 × 20": trained("lenet", lambda k: (500 * k, 400, 10)),
    "curve: 20 trials": inline(
        "learning_curve",
        lambda k: {"dataset": "parity-9", "models": [{"type": "tree"}], "trials": 20 * k},
    ),
    "trace: 100 points, 10 passes": inline(
        "perceptron.trace", lambda k: {"dataset": points(100 * k), "max_passes": 10}
    ),
    "run: a grid of 10,000": inline("network.run", lambda k: grid(pick(k, 100, 316))),
    "simulate: 20 units, 1,000 steps": inline("network.simulate", lambda k: ring(20, 1000 * k)),
    SURFACE: inline("network.construct", lambda k: surface(pick(k, 30, 95))),
}
