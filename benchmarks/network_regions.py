"""`network.regions` beside regioncam and relucent, on seeded random ReLU networks.

python -m benchmarks.network_regions [PYTHON] [SIZES ...]

PYTHON is an interpreter that has the peers, and SIZES are such as 2-64-64-1. Times are CPU seconds.
Ours is the whole job on one core, from its JSON to the result.
"""

import json
import subprocess
import sys
import time
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import print_table, seconds
from core.jobs.local import run_job
from linsep import codec

CASES = [
    "2-16-16-1",
    "2-64-64-64-1",
    "2-128-128-128-128-1",
    "2-256-256-256-256-1",
    "2-100-300-50-1",
    "3-12-12-1",
    "4-10-10-1",
]
PEERS_SCRIPT = """
import json, os, sys, time
import numpy as np

layers = [(np.array(each["weights"]), np.array(each["biases"])) for each in json.load(sys.stdin)]
if layers[0][0].shape[1] == 2:
    import regioncam

    began, square = time.process_time(), regioncam.Regioncam(1.0)
    for weights, biases in layers[:-1]:
        square.linear(weights.T.astype("f4"), biases.astype("f4"))
        square.relu()
    name, regions = "regioncam", square.num_faces
else:
    import relucent

    began, found = time.process_time(), relucent.Complex(relucent.convert(layers))
    found.bfs(nworkers=1, verbose=0)
    name, regions = "relucent", len(found)
print(json.dumps([name, regions, time.process_time() - began + sum(os.times()[2:4])]))
"""


def drawn(sizes: list[int]) -> list[dict[str, object]]:
    """Normal weights and biases, rounded to multiples of 2^-16 so that every tool has the same."""
    draw, layers = np.random.default_rng(1), []
    for before, size in pairwise(sizes):
        weights, biases = (
            draw.normal(0, np.sqrt(2 / before), (size, before)),
            draw.normal(0, 0.3, size),
        )
        layers.append(
            {"weights": np.rint(weights * 2**16) / 2**16, "biases": np.rint(biases * 2**16) / 2**16}
        )
    return [{name: array.tolist() for name, array in layer.items()} for layer in layers]


def compare(name: str, peers: str | None) -> list[object]:
    sizes = list(map(int, name.split("-")))
    layers = drawn(sizes)
    params = {
        "network": {"layers": layers},
        "conventions": {"activation": "relu", "bias": "added"},
        "box": [[-1, 1]] * 2 if sizes[0] == 2 else None,
    }
    text, results = json.dumps(params), []
    ours = seconds(
        lambda: results.append(run_job("network.regions", codec.loads(text))),
        clock=time.process_time,
    )
    row = [name, f"{int(results[0]['regions']):,}", ours]
    if not peers:
        return [*row, "", "", "", ""]
    printed = subprocess.check_output(
        [peers, "-c", PEERS_SCRIPT], input=json.dumps(layers).encode()
    )
    peer, regions, taken = json.loads(printed.splitlines()[-1])
    return [*row, peer, f"{regions:,}", taken, taken / ours]


if __name__ == "__main__":
    threadpool_limits(1)
    names = [word for word in sys.argv[1:] if word[0].isdigit()]
    interpreter = next((word for word in sys.argv[1:] if word not in names), None)
    header = ["Layers", "Regions", "linsep", "Peer", "Its count", "Its time", "Ratio"]
    print_table(header, [compare(name, interpreter) for name in names or CASES])
