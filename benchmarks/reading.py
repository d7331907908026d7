"""Reading large files, beside NumPy and, if it is installed, pandas.

python -m benchmarks.reading [FOLDER_WITH_MNIST]
"""

import gzip
import importlib.util
import io
import sys
import tracemalloc
from pathlib import Path

import numpy as np

from benchmarks.measure import print_table, running_service, seconds
from core.data.files.options import ReadOptions
from core.data.files.reader import read_dataset
from linsep.limits import Limits


def table(rows: int, features: int) -> bytes:
    random, file, distinct = np.random.default_rng(0), io.BytesIO(), min(rows, 5000)
    cells = np.c_[random.normal(size=(distinct, features)), random.integers(2, size=distinct)]
    np.savetxt(file, cells, fmt="%.6g", delimiter=",")
    return file.getvalue() * (rows // distinct)


def read(data: bytes, labels: bytes | None = None) -> None:
    read_dataset(data, ReadOptions(), Limits(), labels)


def peak_mb(data: bytes, labels: bytes | None = None) -> int:
    """What Python and NumPy allocate beyond the file itself."""
    tracemalloc.start()
    read(data, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak >> 20


def peers(data: bytes) -> list[float | str]:
    numpy = seconds(lambda: np.loadtxt(io.BytesIO(data), delimiter=","), repeats=1, warm_up=False)
    if not importlib.util.find_spec("pandas"):
        return [numpy, "-"]
    pandas = importlib.import_module("pandas")
    return [numpy, seconds(lambda: pandas.read_csv(io.BytesIO(data), header=None))]


def main() -> None:
    shapes = [(200, 60), (100_000, 100), (1_000_000, 5)]
    cases = {f"CSV, {rows:,} × {width}": (table(rows, width), None) for rows, width in shapes}
    if len(sys.argv) > 1:
        names = ("train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz")
        pair = tuple((Path(sys.argv[1]) / name).read_bytes() for name in names)
        cases |= {"MNIST, gzipped": pair, "MNIST": tuple(map(gzip.decompress, pair))}
    with running_service() as service:

        def measured(data: bytes, labels: bytes | None) -> list[object]:
            files = {"file": data} | ({"labels": labels} if labels else {})
            return [
                len(data) / 2**20,
                seconds(lambda: read(data, labels)),
                *(["-", "-"] if labels else peers(data)),
                seconds(lambda: service.admin.post("/v1/datasets", files=files).raise_for_status()),
                peak_mb(data, labels),
            ]

        rows = [[name, *measured(*case)] for name, case in cases.items()]
    header = ["File", "MB", "linsep, s", "loadtxt, s", "pandas, s", "Whole upload, s", "Peak MB"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
