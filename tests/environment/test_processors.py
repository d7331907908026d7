"""Kernels that are compiled afresh for another processor give the same answers."""

import platform
import subprocess
import sys

import pytest

from tests.harness import clean_environment

COUNT = "from core.jobs.local import run_job; print(run_job('threshold.count', {'n': 8}))"
TRAIN = """
import hashlib
from tests.unit.learning.test_neural_engine import ADAM, UpdateRule, case, stepped
for shape in ([70], [], [100, 40, 5]), ([12, 12], [17, 33], [30, 5]):
    weights = stepped(*case(*shape, rows=50), UpdateRule(ADAM, 0.9), [[0.01] * 4], batch=16)
    print(hashlib.sha256(b"".join(each.tobytes() for each in weights.values())).hexdigest())
"""


def printed(code, **numba):
    env = clean_environment() | {f"NUMBA_{name.upper()}": str(v) for name, v in numba.items()}
    return subprocess.check_output([sys.executable, "-c", code], env=env, text=True)


def test_a_count_is_the_same_on_a_generic_processor(tmp_path):
    generic = printed(COUNT, cpu_name="generic", cache_dir=tmp_path)
    assert generic == printed(COUNT) and "17561539552946" in generic


@pytest.mark.skipif(platform.machine() != "x86_64", reason="compiles for AVX2")
def test_a_networks_weights_are_the_same_with_the_tiles_of_avx2(tmp_path):
    narrow = printed(TRAIN, cpu_name="haswell", cpu_features="+avx2,+fma", cache_dir=tmp_path)
    assert narrow == printed(TRAIN) and len(narrow.split()) == 2
