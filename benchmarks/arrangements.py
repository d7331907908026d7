"""`regions.count` beside SageMath and CountingChambers.jl, and `regions.list` at a million rows.

python -m benchmarks.arrangements PATH/TO/arrangements.json [--sage PYTHON] [CASE ...]

The file is a JSON list of {"name", "hyperplanes"}. PYTHON is an interpreter that has SageMath.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

from benchmarks.measure import print_table, running_service, seconds
from core.jobs.local import run_job
from core.regions import families
from linsep.codec import Json

COUNTING_CHAMBERS = {
    "threshold5": 0.039,
    "threshold6": 11.3,
    "resonance6": 0.61,
    "rand30d5": 0.12,
    "rand40d6": 22.5,
}
"""Its CPU seconds without symmetry, measured once on the hardware that the docs name."""
SAGE_CASES = ("threshold5", "rand30d5", "rand20d4")
"""The others take it many minutes."""
SAGE_SCRIPT = """
import json, sys, time
import sage.all__sagemath_polyhedra
from sage.geometry.hyperplane_arrangement.arrangement import HyperplaneArrangements
from sage.rings.rational_field import QQ

def polynomial(rows):
    space = HyperplaneArrangements(QQ, tuple(f"x{i}" for i in range(len(rows[0]) - 1)))
    return space([[-row[-1], *row[:-1]] for row in rows]).characteristic_polynomial()

polynomial([[1, 0, 0], [0, 1, 0], [1, 1, 1]])  # loads what it imports lazily
rows, began = json.load(sys.stdin), time.process_time()
coefficients = [str(number) for number in reversed(polynomial(rows).list())]
json.dump({"seconds": time.process_time() - began, "polynomial": coefficients}, sys.stdout)
"""
LISTING = "listing"


def compare(name: str, rows: Json, sage: str | None) -> list[object]:
    """Ours is the whole job on one core: reading, costing, planning, counting and merging."""
    result = run_job("regions.count", {"hyperplanes": rows})
    ours = seconds(
        lambda: run_job("regions.count", {"hyperplanes": rows}), repeats=5, clock=time.process_time
    )
    peers = [None, COUNTING_CHAMBERS.get(name)]
    if sage and name in SAGE_CASES:
        output = subprocess.check_output([sage, "-c", SAGE_SCRIPT], input=json.dumps(rows).encode())
        answer = json.loads(output)
        assert answer["polynomial"] == result["characteristic_polynomial"]
        peers[0] = answer["seconds"]
    cells = (cell for peer in peers for cell in ((peer, round(peer / ours)) if peer else ("", "")))
    return [name, result["regions"], ours, *cells]


def listing() -> None:
    with running_service() as service:
        service.admin.result("regions.list", {"family": "resonance", "n": 4})
        began = time.perf_counter()
        result = service.admin.result("regions.list", {"family": "resonance", "n": 6})
        taken = time.perf_counter() - began
    print_table(
        ["regions.list", "Rows", "POST to result"], [["resonance6", result["regions"], taken]]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("cases", nargs="*", help=f"names, or `{LISTING}`; by default all")
    parser.add_argument("--sage", metavar="PYTHON")
    options = parser.parse_intermixed_args()
    cases = {
        "threshold5": families.arrangement("threshold", 5).rows.tolist(),
        "threshold6": families.arrangement("threshold", 6).rows.tolist(),
        "resonance6": families.arrangement("resonance", 6).rows.tolist(),
        **{case["name"]: case["hyperplanes"] for case in json.loads(options.file.read_text())},
    }
    cases["rand40d6, b × 10^30"] = [[*row[:-1], row[-1] * 10**30] for row in cases["rand40d6"]]
    chosen = options.cases or [*cases, LISTING]
    print_table(
        ["Case", "Regions", "linsep", "SageMath", "Ratio", "CountingChambers", "Ratio"],
        [compare(name, cases[name], options.sage) for name in chosen if name != LISTING],
    )
    if LISTING in chosen:
        listing()


if __name__ == "__main__":
    main()
