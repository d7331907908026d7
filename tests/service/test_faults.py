"""One fault of each kind. `python -m tests.faults` runs hundreds."""

import sys

import pytest

from tests.faults import weather
from tests.harness import empty_postgresql

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="limits other processes' files")


def test_serve_loses_nothing(tmp_path):
    faults, jobs, grades = weather(tmp_path, None, {}, faults=6, jobs=30, seed=1)
    assert (len(faults), jobs, grades) == (6, 30, 6)


def test_production_loses_nothing(tmp_path, own_servers):
    with empty_postgresql(own_servers[0].url) as database_url:
        settings = {"database_url": database_url, "broker_url": own_servers[1].url}
        faults, jobs, grades = weather(tmp_path, own_servers, settings, faults=7, jobs=35, seed=1)
    assert (len(faults), jobs, grades) == (7, 35, 7)
