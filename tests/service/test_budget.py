"""The API's budget for work that may turn out to be slow."""

import time
from fractions import Fraction

import pytest
from pydantic import TypeAdapter

from api.budget import OverBudget, time_budget
from core.exact.reader import Exact, to_fraction


def spin(seconds):
    began = time.thread_time()
    while time.thread_time() < began + seconds:
        to_fraction(1)


def test_running_out_inside_a_serializer_is_no_other_error():
    adapter, numbers = TypeAdapter(list[Exact]), [Fraction(1, 3)] * 100_000
    with pytest.raises(OverBudget), time_budget(0.001):
        adapter.dump_python(numbers)


def test_an_import_runs_to_its_end_and_buys_no_time_for_other_work():
    module = {"spin": spin}
    with pytest.raises(OverBudget), time_budget(0.05):
        exec("spin(0.1); is_whole = True", module)
        spin(0.001)
        module["went_on"] = True
        spin(0.2)
    assert module["is_whole"] and module["went_on"]
