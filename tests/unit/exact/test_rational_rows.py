"""Doubles and machine integers in place of fractions, against `Fraction` itself."""

import random
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from pydantic import ValidationError

from core.base.errors import Refusal
from core.data.cells import is_number, written
from core.data.files.options import ReadOptions
from core.data.files.reader import read_dataset
from core.data.inline import InlineDataset
from core.data.source import load_exact
from core.exact.integers import dot_products, whole_multiple
from core.exact.rational_rows import RationalRows, net_bounds, whole_rows
from core.jobs.local import MemoryContext
from core.threshold import nearest_point, point_costs
from core.threshold.proofs import (
    Certificate,
    LabelledPoints,
    certificate_flaw,
    net_input,
    wrong_rows,
)
from core.threshold.separability import prove
from linsep import codec

EDGES = [
    *("0", "-0.0", "1e-18", "1e-19", "1e-400", "5e-324", "999999999999999", "1e15", "1e23"),
    *("9007199254740993", "9223372036854775808", "0.30000000000000004", "1.0000000000000000001"),
]


def loaded(texts, form):
    context, labels = MemoryContext(), [row % 2 for row in range(len(texts))]
    if form == "inline":
        rows = [list(map(codec.loads, row)) for row in texts]
        return load_exact(InlineDataset(rows=rows, labels=labels), context, "dataset")
    lines = [f"{','.join(row)},{label}\n" for row, label in zip(texts, labels, strict=True)]
    stored, _ = read_dataset("".join(lines).encode(), ReadOptions(header=False), context.limits)
    context.artifacts["dataset", "mine"] = stored.to_artifact()
    return load_exact("mine", context, "dataset")


@pytest.mark.parametrize("form", ["inline", "uploaded"])
@pytest.mark.parametrize("exponents", [[""], ["", *(f"e{k}" for k in range(-22, 4))]])
def test_every_cell_keeps_its_value_and_equal_points_get_equal_rows(form, exponents):
    rng = random.Random(0)

    def cell():
        size = 10 ** rng.randint(1, 19)
        return f"{rng.randint(-size, size)}{rng.choice(exponents)}"

    texts = [[cell(), cell()] for _ in range(1500)]
    texts += [[edge, other] for edge in EDGES for other in ("0", "0.5")] * (len(exponents) > 1)
    data, expected = loaded(texts, form), [list(map(Fraction, row)) for row in texts]
    assert data.rows == expected
    assert data.points.doubles.tolist() == [list(map(float, row)) for row in expected]
    assert data.points.faithful.sum() > 100 or (form, len(exponents) > 1) == ("inline", True)
    whole = [whole_multiple([*row, 1]) for row in expected]
    assert whole_rows(data.points, range(len(texts))).tolist() == whole


def test_inline_decimals_beside_a_tie_round_as_float_does():
    rng, texts = random.Random(0), [["1E+5", "0E-7", "-0.0"], ["7", "0.5", "9007199254740993"]]
    with localcontext(prec=200):
        for _ in range(300):
            low = rng.uniform(-1, 1) * 10.0 ** rng.randint(-20, 20)
            tie = (Decimal(low) + Decimal(np.nextafter(low, np.inf))) / 2
            texts.append([str(near) for near in (tie.next_minus(), tie, tie.next_plus())])
    points = loaded(texts, "inline").points
    assert points.doubles.tolist() == [list(map(float, row)) for row in texts]
    assert np.flatnonzero(points.faithful).tolist() == [0]


@pytest.mark.parametrize("seed", range(20))
def test_bounds_from_doubles_enclose_the_exact_net_input(seed):
    rng, width = random.Random(seed), 1 + 7 * seed

    def number(most):
        return rng.randint(-(10**20), 10**20) * Fraction(10) ** rng.randint(-most, most)

    most = rng.choice([0, 3, 100, 400])
    weights, offset = [int(number(most)) for _ in range(width)], int(number(most))
    points = [[number(most) / 3 for _ in range(width)] for _ in range(20)]
    if weights[0]:  # Half of the points lie on the boundary, where every digit cancels.
        for point in points[::2]:
            point[0] -= (net_input(weights, point) + offset) / weights[0]
    low, high = net_bounds(RationalRows.of(points).doubles, weights, offset)
    scale = max(1, abs(offset), *map(abs, weights))
    for point, below, above in zip(points, low.tolist(), high.tolist(), strict=True):
        assert below <= (net_input(weights, point) + offset) / scale <= above
    assert most > 3 or np.isfinite(low).all()


@pytest.mark.parametrize("form", ["inline", "uploaded"])
def test_points_that_share_their_doubles_are_told_apart(form):
    texts = [["0.5", "1.00000000000000000001"], ["0.5", "1.00000000000000000002"], ["-0.0", "0"]]
    examples = LabelledPoints(loaded(texts, form).points, [False, True, False])
    unit = prove(examples)
    nets = [net_input(unit.weights, list(map(Fraction, row))) for row in texts]
    assert [net >= unit.threshold for net in nets] == [False, True, False]
    assert wrong_rows(examples, [0, 1], Fraction("1.00000000000000000002"), ">") == [1]


@pytest.mark.parametrize("cell", ["NaN", "sNaN", "-Infinity", "1e4001"])
@pytest.mark.parametrize("others", [[], [1], [Decimal("0.5")]])
def test_a_bad_cell_among_numbers_is_invalid(cell, others):
    with pytest.raises(ValidationError, match=r"rows\.0\.0"):
        InlineDataset(rows=[[Decimal(cell), *others]], labels=[1])


@pytest.mark.parametrize("cell", ["1e-4001", "0." + "1" * 4001])
def test_a_cell_past_the_limits_is_named(cell):
    with pytest.raises(Refusal) as refusal:
        loaded([["1"], [cell]], "inline")
    assert refusal.value.field == "dataset.rows[1][0]"


@pytest.mark.parametrize("weight", [2**31 - 1, 2**31, -(2**31) - 1, 2**70])
@pytest.mark.parametrize("entry", [0, 2**31, -(2**31)])
def test_sums_at_the_edge_of_int64_do_not_wrap(entry, weight):
    sums = dot_products(np.array([[entry, entry, 1]]), [weight, weight])
    assert sums.tolist() == [2 * entry * weight]


@pytest.mark.parametrize("digits", [3, 12, 17])
@pytest.mark.parametrize("comparison", [">=", ">"])
def test_proofs_about_many_decimals_hold_in_fractions(digits, comparison):
    rng = random.Random(digits)
    texts = [[f"{rng.gauss(0, 10**k):.{digits}g}" for k in (-2, 0, 3)] for _ in range(300)]
    exact, points = [list(map(Fraction, row)) for row in texts], loaded(texts, "inline").points
    positive = [100 * a - b + c / 1000 > 0.1 for a, b, c in exact]
    unit = prove(LabelledPoints(points, positive), comparison)
    excess = np.array(exact, object) @ np.array(unit.weights, object) - unit.threshold
    assert (excess >= 0 if comparison == ">=" else excess > 0).tolist() == positive
    noisy = [label != (row % 9 == 0) for row, label in enumerate(positive)]
    wrong = wrong_rows(LabelledPoints(points, noisy), unit.weights, unit.threshold, comparison)
    assert wrong == list(range(0, 300, 9))
    certificate = prove(LabelledPoints(points, noisy), comparison)
    assert isinstance(certificate, Certificate)
    assert certificate_flaw(LabelledPoints(exact, noisy), certificate) is None


def test_a_proposal_that_runs_out_of_steps_changes_no_verdict(monkeypatch):
    points = np.random.default_rng(0).integers(-99, 99, (60, 4)).tolist()
    cases = [[sum(point) > 7 for point in points], [row % 2 == 0 for row in range(60)]]
    expected = [type(prove(LabelledPoints(points, labels))) for labels in cases]
    caps, nnls = set(), nearest_point.nnls
    monkeypatch.setattr(point_costs, "_SECONDS_PER_PASSED_CELL", 1)
    monkeypatch.setattr(
        nearest_point, "nnls", lambda *a, maxiter: caps.add(maxiter) or nnls(*a, maxiter=maxiter)
    )
    assert [type(prove(LabelledPoints(points, labels))) for labels in cases] == expected
    assert caps == {1}
    assert len(set(expected)) == 2


def test_a_cell_is_a_number_just_when_it_can_be_read_as_one():
    rng = random.Random(1)
    for _ in range(20_000):
        cell = "".join(rng.choices("0011239..,-+eE \n", k=rng.randint(0, 8)))
        assert is_number(cell) == (written(cell) is not None), cell
