"""Inputs that nothing was tuned for, each at a size and at ten times that size."""

import functools
import io
from collections.abc import Callable
from itertools import pairwise, product
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa
from pyarrow import parquet

Request = tuple[str, dict[str, Any]]
"""A kind and its parameters."""
Upload = Callable[[int, int, int], str]
"""Stores a table with so many rows, features and classes, and gives its id."""
Workload = Callable[[int, Upload], Request]
"""It takes the scale, 1 or 10."""

TRIVIAL = "regions.bound", {"hyperplanes": 1, "dimension": 1}
LISTING, NETWORK = "list: 10,000 regions", "mlp: 10,000 × 20, 30 classes"
TRACE = "trace: 100 points, 10 passes"


def table(rows: int, features: int, classes: int) -> Any:
    """Overlapping Gaussian classes. With none, the last column is a number to predict."""
    random = np.random.default_rng(rows + features)
    labels = random.integers(classes or 1, size=rows)
    values = random.normal(size=(rows, features))
    values += random.normal(size=(classes or 1, features))[labels]
    return np.column_stack([values, labels if classes else np.sin(values).sum(1)]).round(4)


@functools.cache
def table_file(rows: int, features: int, classes: int) -> bytes:
    text, last = io.BytesIO(), "%d" if classes else "%.4f"
    np.savetxt(text, table(rows, features, classes), ["%.4f"] * features + [last], ",")
    return text.getvalue()


def parquet_file(*shape: int) -> bytes:
    file = io.BytesIO()
    parquet.write_table(pa.table({f"c{at}": each for at, each in enumerate(table(*shape).T)}), file)
    return file.getvalue()


def workbook_file(*shape: int) -> bytes:
    file, book = io.BytesIO(), openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in table(*shape).tolist():
        sheet.append(row)
    book.save(file)
    return file.getvalue()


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


def symmetric(dimension: int) -> list[list[int]]:
    """The planes ±xi ± xj ± xk = 1, shuffled, so that the job must find their symmetries."""
    rows = [[*a, 1] for a in product((-1, 0, 1), repeat=dimension) if np.count_nonzero(a) == 3]
    return np.random.default_rng(dimension).permutation(rows).tolist()


def with_roots(rows: int) -> list[list[str]]:
    """Planes in four dimensions, with coefficients a + b√5."""
    parts = np.random.default_rng(rows).integers(1, 4, (rows, 5, 2))
    return [[f"{a} - {b}*sqrt(5)" for a, b in row] for row in parts]


def relu_network(*sizes: int) -> dict[str, Any]:
    random = np.random.default_rng(sizes)
    layers = [
        {
            "weights": random.normal(0, fed**-0.5, (units, fed)).round(4).tolist(),
            "biases": random.normal(0, 0.3, units).round(4).tolist(),
        }
        for fed, units in pairwise(sizes)
    ]
    relu, box = {"activation": "relu"}, [[-1, 1]] * sizes[0]
    return {"network": {"layers": layers}, "conventions": relu, "box": box}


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


def compared(scale: int, upload: Upload) -> Request:
    models = [{"type": name} for name in ("tree", "knn", "svm")]
    grid = {"k": [1, 5, 15], "max_depth": [4, 8]}
    return "compare", {"dataset": upload(500 * scale, 20, 5), "models": models, "grid": grid}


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
    "count: 80 symmetric planes (×2)": inline(
        "regions.count", lambda k: {"hyperplanes": symmetric(pick(k, 5, 6))}
    ),
    "count: faces of 30 degenerate planes (×1.7)": inline(
        "regions.count", lambda k: {"hyperplanes": degenerate(pick(k, 30, 50)), "faces": True}
    ),
    "count: 40 planes with √5 (×2)": inline(
        "regions.count", lambda k: {"hyperplanes": with_roots(pick(k, 40, 80))}
    ),
    "regions of a 2-40-40-1 network": inline(
        "network.regions", lambda k: relu_network(2, *[pick(k, 40, 126)] * 2, 1)
    ),
    LISTING: inline("regions.list", lambda k: {"hyperplanes": integers(pick(k, 39, 84), 4, 3)}),
    "perceptron: 10,000 × 20, 30 classes": trained("perceptron", tall),
    "perceptron: 300 × 500 wide": trained("perceptron", lambda k: (300, 500 * k, 2)),
    "tree: 10,000 × 20, 30 classes": trained("tree", tall),
    NETWORK: trained("mlp", tall, epochs=10),
    "mlp: the same, with class weights": trained("mlp", tall, epochs=10, class_weight="balanced"),
    "mlp: regression on 10,000 × 20": trained("mlp", lambda k: (10_000 * k, 20, 0), epochs=10),
    "compare: 6 candidates on 500 × 20": compared,
    "knn: 10,000 × 20, 30 classes": trained("knn", tall),
    "svm: 2,000 × 20, 30 classes": trained("svm", lambda k: (2000 * k, 20, 30)),
    "lenet: 500 images of 20 × 20": trained("lenet", lambda k: (500 * k, 400, 10)),
    "curve: 20 trials": inline(
        "learning_curve",
        lambda k: {"dataset": "parity-9", "models": [{"type": "tree"}], "trials": 20 * k},
    ),
    TRACE: inline("perceptron.trace", lambda k: {"dataset": points(100 * k), "max_passes": 10}),
    "run: a grid of 10,000": inline("network.run", lambda k: grid(pick(k, 100, 316))),
    "simulate: 20 units, 1,000 steps": inline("network.simulate", lambda k: ring(20, 1000 * k)),
    "construct: 900 samples": inline("network.construct", lambda k: surface(pick(k, 30, 95))),
}


def margin(scale: int) -> tuple[dict[str, Any], Any]:
    rows = [[1, 0], [-1, 0]] + [[(-1) ** k * (x + 1), y] for k, (x, y) in enumerate(_plane(scale))]
    dataset = {"rows": rows[: 20 * scale], "labels": [1, 0] * 10 * scale}
    answer = {"separator": "x1 = 0", "margin": 1, "support_vectors": rows[:2]}
    return {"type": "margin", "dataset": dataset}, answer


def neighbours(scale: int) -> tuple[dict[str, Any], Any]:
    """Each query is one of the rows, which is its nearest."""
    rows, labels = _plane(scale), ["a", "b"] * 10 * scale
    dataset = {"rows": rows, "labels": labels}
    return {"type": "knn", "dataset": dataset, "queries": rows[: 2 * scale]}, labels[: 2 * scale]


def members(scale: int) -> tuple[dict[str, Any], Any]:
    value = _plane(scale)[: 10 * scale]
    return {"type": "set", "members": "points", "value": value, "tolerance": 0.01}, value[::-1]


def options(scale: int) -> tuple[dict[str, Any], Any]:
    offered = [f"{number} units" for number in range(2 * scale)]
    return {"type": "choice", "options": offered, "value": offered[::2]}, offered[::2]


def _plane(scale: int) -> list[list[int]]:
    return integers(20 * scale, 2, 3)


QUESTIONS = {
    "`margin` of 20 points": margin,
    "`knn`: 20 points, 2 queries": neighbours,
    "`set` of 10 points": members,
    "`choice` of 2 options": options,
}
"""Each gives a question and its right answer."""
