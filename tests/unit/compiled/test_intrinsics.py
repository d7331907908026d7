import random
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from core.compiled import intrinsics


@pytest.mark.parametrize("prime", [3, 2**31 - 1, 2**61 - 1, 2**62 - 57])
def test_a_montgomery_product_equals_that_of_python_integers(prime):
    draw, inverse = random.Random(0), np.uint64(pow(prime, -1, 2**64)).astype(np.int64)
    factors = [0, 1, prime - 1, 1 - prime, *(draw.randrange(1 - prime, prime) for _ in range(20))]
    for left in factors:
        for right in factors:
            found = product(left, right, prime, inverse)
            assert abs(found) < prime
            assert (found * 2**64 - left * right) % prime == 0


@numba.njit
def product(left, right, prime, inverse):
    return intrinsics.montgomery_product(left, right, prime, inverse)


def test_atomics_give_the_value_before_the_change():
    @numba.njit
    def change(counters):
        return (
            intrinsics.atomic_add(counters, 1, 2**40),
            intrinsics.atomic_max(counters, 2, 4),
            intrinsics.atomic_max(counters, 2, -9),
            intrinsics.atomic_read(counters, 1),
            intrinsics.yield_core(),
        )

    counters = np.array([1, 2, -3])
    assert change(counters) == (2, -3, 4, 2 + 2**40, 0)
    assert counters.tolist() == [1, 2 + 2**40, 4]


def test_threads_draw_each_ticket_once():
    @numba.njit(nogil=True)
    def draw(counter, tickets):
        for place in range(len(tickets)):
            tickets[place] = intrinsics.atomic_add(counter, 0, 1)

    counter, tickets = np.zeros(1, np.int64), np.empty((4, 200_000), np.int64)
    draw(counter, tickets[0, :0])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(draw, [counter] * 4, tickets))
    assert np.array_equal(np.sort(tickets, axis=None), np.arange(tickets.size))


@pytest.mark.parametrize(
    ("prefetch", "purpose_and_locality"),
    [
        (intrinsics.prefetch, "i32 0, i32 3"),
        (intrinsics.prefetch_to_read, "i32 0, i32 2"),
        (intrinsics.prefetch_to_write, "i32 1, i32 2"),
    ],
)
def test_a_prefetch_is_emitted_and_is_harmless_anywhere(prefetch, purpose_and_locality):
    ask, values = numba.njit(lambda array, index: prefetch(array, index)), np.arange(4.0)
    for index in (0, 3, -(2**40), 2**40):
        ask(values, index)
    assert values.tolist() == [0, 1, 2, 3]
    calls = [
        line for line in ask.inspect_llvm(ask.signatures[0]).splitlines() if "llvm.pref" in line
    ]
    assert any(purpose_and_locality in line for line in calls)
