"""The time to fetch a plot from a running service. Usage: python -m benchmarks.plots"""

from functools import partial

import numpy as np

from benchmarks.measure import print_table, running_service, seconds

POINTS = np.random.default_rng(0).normal(size=(1000, 2)).round(3)
RING = {"rows": POINTS.tolist(), "labels": (np.hypot(*POINTS.T) > 1.2).tolist()}
IMAGES = np.random.default_rng(0).integers(0, 256, (400, 64)).tolist()
GRID = {"axes": [{"input": name, "from": -4, "to": 4, "points": 300} for name in ("x1", "x2")]}
CASES = {
    "XOR on its square": ("threshold.check", {"truth_table": "0110"}, "space"),
    "Learning curves": ("learning_curve", {"dataset": "restaurant"}, "curves"),
    "The restaurant's tree": (
        "train",
        {"dataset": "restaurant", "model": {"type": "tree"}},
        "tree",
    ),
    "A bump": ("network.construct", {"bump": {}}, "surface"),
    "An MLP's boundary, 1,000 rows": (
        "train",
        {"dataset": RING, "model": {"type": "mlp"}},
        "boundary",
    ),
    "40 misread images": (
        "train",
        {"dataset": {"rows": IMAGES, "labels": [0, 1, 2, 3] * 100}, "model": {"type": "lenet"}},
        "misread",
    ),
    "30 lines": (
        "regions.count",
        {"hyperplanes": [[1, at, at * at] for at in range(30)]},
        "regions",
    ),
    "A map of 300 × 300 points": (
        "network.run",
        {"network": {"layers": [{"weights": [[2, 1]], "activation": "sigmoid"}]}, "grid": GRID},
        "map",
    ),
}


def main() -> None:
    rows = []
    with running_service() as service:
        api = service.admin

        def fetch(path: str) -> None:
            api.get(path).raise_for_status()

        for title, (kind, params, view) in CASES.items():
            job = api.finish(api.submit(kind, params))
            paths = (f"/v1/jobs/{job['id']}/plot.{end}?view={view}" for end in ("svg", "png"))
            rows.append([title, *(seconds(partial(fetch, path), repeats=3) for path in paths)])
    print_table(["Plot", "SVG (s)", "PNG (s)"], rows)


if __name__ == "__main__":
    main()
