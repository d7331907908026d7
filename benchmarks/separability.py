"""`threshold.check` beside one SciPy `linprog` call on all rows.

python -m benchmarks.separability
"""

import csv
import io
import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog

from benchmarks.measure import print_table, seconds
from core.data.files.options import ReadOptions
from core.data.files.reader import read_dataset
from core.jobs.local import MemoryContext, run_job
from core.threshold.truth_tables import computed_table, input_matrix, row_signs, table_of
from linsep import codec
from linsep.codec import Json

Case = tuple[str, Json, NDArray[Any], NDArray[np.int8]]
CONTEXT = MemoryContext()
cpu_seconds = partial(seconds, clock=time.process_time)


def random_unit(inputs: int) -> str:
    rng = random.Random(inputs)
    weights = [rng.randint(-(10**6), 10**6) for _ in range(inputs)]
    return computed_table(weights, sum(weights) // 2 + 10**5)


def tables() -> Iterator[tuple[str, str]]:
    rng, bits = random.Random(0), input_matrix(16)
    yield "16 inputs, random weights", random_unit(16)
    yield "16 inputs, majority", computed_table([1] * 16, 9)
    yield "16 inputs, half don't-care", "".join(rng.choice([c, "-"]) for c in random_unit(16))
    two_majorities = (bits[:, :8].sum(axis=1) > 4) & (bits[:, 8:].sum(axis=1) > 3)
    yield "16 inputs, unate, not separable", table_of(two_majorities)
    yield "16 inputs, random outputs", "".join(rng.choices("01", k=2**16))
    for inputs in (2, 4, 9, 12, 14):
        yield f"{inputs} inputs, random weights", random_unit(inputs)


def cases() -> Iterator[Case]:
    for name, table in tables():
        points = input_matrix(len(table).bit_length() - 1).astype(np.int64)
        yield name, {"truth_table": table}, points, row_signs(table)
    rng = np.random.default_rng(0)
    for rows, features, noise in (200, 60, 0), (5000, 20, 0), (5000, 20, 300):
        points = rng.integers(-999, 1000, (rows, features))
        labels = points @ rng.normal(size=features) + noise * rng.normal(size=rows) > 0
        yield from data_set(
            f"{rows} × {features}, integers{', noisy' * bool(noise)}", points, labels
        )
    for rows, features, digits in (1000, 8, 4), (5000, 20, 6), (5000, 20, 17):
        points = np.char.mod(f"%.{digits}g", rng.normal(size=(rows, features))).astype(float)
        labels = points @ rng.normal(size=features) > 0
        yield from data_set(f"{rows} × {features}, decimals of {digits} digits", points, labels)


def data_set(name: str, points: NDArray[Any], labels: NDArray[np.bool_]) -> Iterator[Case]:
    """Inline, as the service decodes it, and as the stored form of an uploaded CSV file."""
    rows, classes = points.tolist(), labels.astype(int).tolist()
    signs = np.where(labels, 1, -1).astype(np.int8)
    inline = codec.loads(codec.dumps({"rows": rows, "labels": classes}))
    yield f"{name}, inline", {"dataset": inline}, points, signs
    file = io.StringIO()
    csv.writer(file).writerows([*row, label] for row, label in zip(rows, classes, strict=True))
    stored, _ = read_dataset(file.getvalue().encode(), ReadOptions(), CONTEXT.limits)
    CONTEXT.artifacts["dataset", name] = stored.to_artifact()
    yield f"{name}, uploaded", {"dataset": name}, points, signs


def feasibility(points: NDArray[Any], signs: NDArray[np.int8]) -> Callable[[], bool]:
    """The call alone, with no objective: the matrix is built beforehand and nothing is checked."""
    matrix = (np.c_[points, -np.ones(len(points))] * -signs[:, None])[signs != 0]
    limits, nothing = np.minimum(signs[signs != 0], 0), np.zeros(matrix.shape[1])
    return lambda: bool(linprog(nothing, matrix, limits, bounds=(None, None)).status == 0)


def compare(name: str, params: Json, points: NDArray[Any], signs: NDArray[np.int8]) -> Json:
    job, peer = partial(run_job, "threshold.check", params, CONTEXT), feasibility(points, signs)
    separable, answers = job()["separable"], []
    ours = cpu_seconds(job, repeats=5, warm_up=False)
    repeats = 1 if len(points) > 5000 else 5
    theirs = cpu_seconds(lambda: answers.append(peer()), repeats=repeats, warm_up=False)
    assert answers[0] == separable
    return name, "yes" if separable else "no", 1000 * ours, 1000 * theirs, theirs / ours


def main() -> None:
    header = ["Case", "Separable", "linsep, ms", "`linprog`, ms", "Ratio"]
    print_table(header, [compare(*case) for case in cases()])
    jobs = {
        "Check 20 inputs, random weights": ("threshold.check", {"truth_table": random_unit(20)}),
        "List the 94,572 functions of 5 inputs": ("threshold.list", {"n": 5}),
        "List the 29,375 classes of 7 inputs": ("threshold.list", {"n": 7}),
    }
    times = [(name, cpu_seconds(partial(run_job, *job), repeats=1)) for name, job in jobs.items()]
    print()
    print_table(["Job", "Seconds"], times)


if __name__ == "__main__":
    main()
