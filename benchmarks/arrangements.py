"""`regions.count` beside SageMath and a plain cone splitter, and `regions.list` at a million rows.

python -m benchmarks.arrangements [--sage PYTHON] [--yardstick cone_count.py] [PART ...]

PYTHON is an interpreter that has SageMath. Times are CPU seconds of whole jobs on one core:
reading, costing, planning, counting and merging.
"""

import argparse
import json
import subprocess
import sys
import time
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_table, running_service, seconds
from core.jobs.local import run_job
from core.regions import coxeter, families
from core.regions.arrangement import Arrangement
from linsep.codec import Json

SAGE_SCRIPT = """
import json, sys, time
import sage.all__sagemath_polyhedra
from sage.geometry.hyperplane_arrangement.arrangement import HyperplaneArrangements
from sage.rings.rational_field import QQ

def answer(rows):
    space = HyperplaneArrangements(QQ, tuple(f"x{i}" for i in range(len(rows[0]) - 1)))
    arrangement = space([[-row[-1], *row[:-1]] for row in rows])
    if sys.argv[1] == "face_vector":
        return arrangement.face_vector()
    return reversed(arrangement.characteristic_polynomial().list())

answer([[1, 0, 0], [0, 1, 0], [1, 1, 1]])  # loads what it imports lazily
rows, began = json.load(sys.stdin), time.process_time()
numbers = [str(number) for number in answer(rows)]
json.dump({"seconds": time.process_time() - began, "numbers": numbers}, sys.stdout)
"""


def drawn(size: int, dimension: int, most: int = 2) -> Json:
    rows = np.random.default_rng(0).integers(-most, most + 1, (2 * size, dimension + 1))
    rows = rows[rows[:, :-1].any(axis=1)]
    # SageMath refuses a hyperplane that is given with both signs.
    return rows[Arrangement.of(rows.tolist(), dimension, "").distinct][:size].tolist()


def rows_of(family: families.Family, n: int) -> Json:
    return families.arrangement(family, n).rows.tolist()


def timed(params: Json) -> tuple[Json, float]:
    began, result = time.process_time(), run_job("regions.count", params)
    if (first := time.process_time() - began) > 3:
        return result, first
    again = seconds(
        lambda: run_job("regions.count", params), repeats=5, warm_up=False, clock=time.process_time
    )
    return result, again


def beside_sage(cases: dict[str, Json], field: str, sage: str | None) -> None:
    table = []
    for name, rows in cases.items():
        result, ours = timed({"hyperplanes": rows, "faces": field == "face_vector"})
        table.append([name, f"{int(result['regions']):,}", ours, "", ""])
        if sage:
            command = [sage, "-c", SAGE_SCRIPT, field]
            answer = json.loads(subprocess.check_output(command, input=json.dumps(rows).encode()))
            assert answer["numbers"] == result[field]
            table[-1][-2:] = answer["seconds"], answer["seconds"] / ours
    print_table([field, "Regions", "linsep", "SageMath", "Ratio"], table)


def polynomials(options: argparse.Namespace) -> None:
    cases = {"20 in 4 dimensions": drawn(20, 4), "30 in 5 dimensions": drawn(30, 5)}
    beside_sage(cases, "characteristic_polynomial", options.sage)


def faces(options: argparse.Namespace) -> None:
    cases = {
        "30 lines": drawn(30, 2, 20),
        "15 in 3 dimensions": drawn(15, 3),
        "12 in 4 dimensions": drawn(12, 4),
        "braid 6": rows_of("braid", 6),
        "threshold 4": rows_of("threshold", 4),
    }
    beside_sage(cases, "face_vector", options.sage)


def symmetry(options: argparse.Namespace) -> None:
    cases = {
        "threshold 7": {"family": "threshold", "n": 7},
        "resonance 7": {"family": "resonance", "n": 7},
        "threshold 8, as points": {"points": list(map(list, product((0, 1), repeat=8)))},
        "resonance 8, as rows": {"hyperplanes": rows_of("resonance", 8)},
        "E8, as rows": {"hyperplanes": coxeter.arrangement("E8").rows.tolist()},
        "B12, as rows": {"hyperplanes": coxeter.arrangement("B12").rows.tolist()},
        "braid 16, as rows": {"hyperplanes": rows_of("braid", 16)},
        "threshold 9": {"family": "threshold", "n": 9},
        "resonance 9": {"family": "resonance", "n": 9},
    }
    run_job("regions.count", cases["threshold 7"])
    base, table = None, []
    if options.yardstick:
        command = [sys.executable, options.yardstick, "threshold", "9"]
        base = json.loads(subprocess.check_output(command))["cpu_seconds"]
        print(f"The yardstick takes {base} s.\n")
    for name, params in cases.items():
        result, ours = timed(params)
        counts = (f"{int(result[field]):,}" for field in ("regions", "symmetries"))
        table.append([name, *counts, ours, ours / base if base else ""])
    print_table(["Case", "Regions", "Symmetries", "Seconds", "Share of the yardstick"], table)


def no_symmetry(options: argparse.Namespace) -> None:
    table = []
    for size, dimension, most in [(40, 6, 2), (60, 6, 2), (24, 14, 1), (300, 3, 9), (3000, 2, 99)]:
        asked = {"hyperplanes": drawn(size, dimension, most)}
        (result, default), (_, off) = timed(asked), timed(asked | {"symmetry": False})
        name = f"{size} in {dimension} dimensions"
        table.append([name, f"{int(result['regions']):,}", default, off, default / off])
    print_table(["Case", "Regions", "Default", "`symmetry: false`", "Ratio"], table)


def listing(options: argparse.Namespace) -> None:
    with running_service() as service:
        service.admin.result("regions.list", {"family": "resonance", "n": 4})
        began = time.perf_counter()
        result = service.admin.result("regions.list", {"family": "resonance", "n": 6})
        taken = time.perf_counter() - began
    print_table(
        ["regions.list", "Rows", "POST to result"], [["resonance 6", result["regions"], taken]]
    )


def main() -> None:
    parts = {part.__name__: part for part in (polynomials, symmetry, no_symmetry, faces, listing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; by default all")
    parser.add_argument("--sage", metavar="PYTHON")
    parser.add_argument("--yardstick", metavar="FILE")
    options = parser.parse_intermixed_args()
    threadpool_limits(1)
    for name in options.parts or parts:
        parts[name](options)
        print()


if __name__ == "__main__":
    main()
