"""Each SIMD operation against NumPy."""

import operator

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from core.compiled import vectors
from core.compiled.vectors import load, store

FLOATS = [np.float32, np.float64]
LEFT = [1.5, -2.5, 0.0, 3.0, -0.0, 7.25, np.inf, 2.0]
RIGHT = [2.0, -2.5, -0.0, np.nan, 4.0, -1.0, 3.0, 0.0]


def applied(operation, *arrays):
    """The vector that the operation makes of each array's first eight elements."""
    first, second, out = arrays[0], arrays[-1], np.empty(8, arrays[0].dtype)

    def unary(first, _, out):
        store(out, 0, operation(load(first, 0, 8)))

    def binary(first, second, out):
        store(out, 0, operation(load(first, 0, 8), load(second, 0, 8)))

    numba.njit(unary if len(arrays) == 1 else binary)(first, second, out)
    return out


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("operation", "oracle"),
    [
        (operator.add, np.add),
        (operator.sub, np.subtract),
        (operator.mul, np.multiply),
        (operator.truediv, np.divide),
        (vectors.larger, np.fmax),
        (vectors.smaller, np.fmin),
        (vectors.if_negative, lambda value, sign: np.where(np.signbit(sign), value, np.nan)),
        (vectors.unless_negative, lambda value, sign: np.where(np.signbit(sign), np.nan, value)),
    ],
)
def test_operations_on_two_vectors(operation, oracle, dtype):
    left, right = np.array([LEFT, RIGHT], dtype)
    with np.errstate(all="ignore"):
        assert_array_equal(applied(operation, left, right), oracle(left, right))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("operation", "oracle"),
    [(vectors.magnitude, np.abs), (vectors.square_root, np.sqrt), (vectors.nearest_whole, np.rint)],
)
def test_operations_on_one_vector(operation, oracle, dtype):
    values = np.array(LEFT, dtype)
    with np.errstate(all="ignore"):
        assert_array_equal(applied(operation, values), oracle(values))


def test_powers_of_two_are_exact_over_the_whole_range():
    exponents = np.array([-126, -30, -1, 0, 1, 2, 64, 127], np.float32)
    assert applied(vectors.power_of_two, exponents).tolist() == [2.0**n for n in exponents.tolist()]


def test_integers_combine_their_bits():
    left, right = np.random.default_rng(0).integers(-(2**31), 2**31, (2, 8), np.int32)
    assert_array_equal(applied(operator.or_, left, right), left | right)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_pick_takes_the_elements_that_are_named(dtype):
    values, places = np.arange(10, 18, dtype=dtype), np.array([7, 0, 0, 3, 5, 1, 6, 2], np.int32)
    assert_array_equal(applied(vectors.pick, values, places), values[places])


@pytest.mark.parametrize("dtype", [*FLOATS, np.int32])
def test_a_comparison_has_a_bit_for_each_element(dtype):
    @numba.njit
    def compare(left, right):
        one, other = load(left, 0, 8), load(right, 0, 8)
        return one < other, one == other, one > other, one > 1

    whole = [[1, -2, 0, 3, -5, 7, 9, 2], [2, -2, 0, -3, 4, -1, 3, 0]]
    left, right = np.array(whole if dtype is np.int32 else [LEFT, RIGHT], dtype)
    truths = left < right, left == right, left > right, left > 1
    assert compare(left, right) == tuple(truth @ 2 ** np.arange(8) for truth in truths)


@pytest.mark.parametrize("dtype", FLOATS)
def test_scalars_stand_for_whole_vectors(dtype):
    @numba.njit
    def compute(values, out):
        vector = load(values, 0, 8)
        store(out, 0, vectors.fill(vector, 3))
        store(out, 8, vectors.multiply_add(vector, 0.5, vector))
        store(out, 16, vectors.where_greater(vector, 2, vector, -1))

    values, out = np.array(RIGHT, dtype), np.empty((3, 8), dtype)
    compute(values, out)
    assert_array_equal(out, [[3] * 8, 1.5 * values, np.where(values > 2, values, -1)])


def test_loads_and_stores_count_through_flat_memory_and_need_no_alignment():
    @numba.njit
    def move(table, out):
        store(out, 1, load(table, 3, 4))
        store(out, 6, vectors.load_column(table, 2, 5))
        return vectors.element(table, 13)

    table, out = np.arange(40, dtype=np.float32).reshape(8, 5), np.full(15, -1, np.float32)
    assert move(table, out) == 13
    assert out.tolist() == [-1, 3, 4, 5, 6, -1, *table[:, 2], -1]


def test_singles_are_widened_and_a_tail_ends_in_one_and_zeros():
    @numba.njit
    def widen(singles, count, out):
        store(out, 0, vectors.load_doubles(singles, 1, 16))
        store(out, 16, vectors.load_tail(singles, 1, count, 16))

    singles, out = np.random.default_rng(0).random(17, np.float32), np.empty((2, 16))
    for count in range(16):
        widen(singles, count, out)
        assert_array_equal(out, [singles[1:], [*singles[1 : 1 + count], 1, *[0] * (15 - count)]])


def test_a_total_adds_halves():
    values = np.random.default_rng(0).normal(size=16) * 10.0 ** np.arange(16)
    sums = values
    while len(sums) > 1:
        sums = np.add(*np.split(sums, 2))
    assert numba.njit(lambda array: vectors.total(load(array, 0, 16)))(values) == sums[0]


def test_bits_are_counted_and_found():
    bits = numba.njit(lambda number: (vectors.bit_count(number), vectors.lowest_bit(number)))
    for number in (1, 12, 2**62, 2**63 - 1, 0x5A5A00):
        assert bits(number) == (number.bit_count(), (number & -number).bit_length() - 1)
    assert (bits(0), bits(-1)) == ((0, 64), (64, 0))


def test_pieces_are_loaded_and_stored_a_step_apart():
    @numba.njit
    def move(source, out):
        vectors.store_pieces(out, 1, 5, 4, vectors.load_pieces(source, 2, 3, 2, 4))

    out = np.zeros(11, np.float32)
    move(np.arange(14, dtype=np.float32), out)
    assert_array_equal(out, [0, 2, 3, 5, 6, 0, 8, 9, 11, 12, 0])
