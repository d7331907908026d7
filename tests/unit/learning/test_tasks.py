import threading
import time

import pytest

from core.base.context import Interrupted
from core.learning.threads import run_tasks


@pytest.mark.parametrize("threads", [1, 3])
def test_results_keep_their_order_and_only_the_caller_reports(threads):
    seen = []

    def square(number, report):
        report(0.5)
        return number**2

    def note(share):
        seen.append((share, threading.current_thread()))

    assert run_tasks(square, range(9), threads, note) == [n**2 for n in range(9)]
    shares, reporters = zip(*seen, strict=True)
    assert list(shares) == sorted(shares)
    assert set(reporters) == {threading.current_thread()}


def endless(number, report):
    while number != 1:
        report(0)
        time.sleep(0.001)
    raise ArithmeticError


@pytest.mark.parametrize("threads", [1, 2])
def test_cancelling_stops_every_thread(threads):
    def cancel(_):
        raise Interrupted

    before = threading.active_count()
    with pytest.raises(Interrupted):
        run_tasks(endless, [0] * 5, threads, cancel)
    assert threading.active_count() <= before


def test_one_failure_stops_the_other_tasks():
    with pytest.raises(ArithmeticError):
        run_tasks(endless, [0, 1, 0], 2, lambda _: None)
