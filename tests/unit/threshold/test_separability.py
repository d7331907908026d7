"""The solvers, against checkers and oracles that share no code with them."""

import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

from core.base.errors import Refusal
from core.threshold import nearest_point, table_solver
from core.threshold.point_solver import decide_points
from core.threshold.proofs import (
    Certificate,
    Contradiction,
    LabelledPoints,
    Separation,
    TableRows,
    certificate_flaw,
    wrong_rows,
)
from core.threshold.separability import prove
from core.threshold.table_solver import decide_table
from core.threshold.truth_tables import computed_table


def cube(inputs):
    return list(product((0, 1), repeat=inputs))


def holds(verdict, points, outputs):
    """Whether the verdict is a proof, by the definitions. Outputs are "0", "1" or "-"."""
    if isinstance(verdict, Separation):
        nets = np.array(points, object) @ np.array(verdict.weights, object)
        return all(
            output in ("-", "01"[net >= verdict.threshold])
            for net, output in zip(nets, outputs, strict=True)
        )
    terms = [
        [{"1": times, "0": -times}[outputs[row]] * x for x in (*points[row], 1)]
        for row, times in verdict.multipliers.items()
    ]
    return min(verdict.multipliers.values()) > 0 and not any(map(sum, zip(*terms, strict=True)))


def decide_and_check(points, outputs):
    verdict = decide_points(LabelledPoints(points, [output == "1" for output in outputs]))
    assert holds(verdict, points, outputs)
    return verdict


def random_threshold_table(rng, inputs, dont_cares=0.0):
    weights = [rng.randint(-1000, 1000) for _ in range(inputs)]
    table = computed_table(weights, sum(weights) // 2 + rng.randint(-300, 300))
    return "".join("-" if rng.random() < dont_cares else output for output in table)


def least_sum_by_highs(table, inputs):
    rows = [row for row in zip(cube(inputs), table, strict=True) if row[1] != "-"]
    matrix = [[*point, *(-x for x in point), -1] for point, _ in rows]
    lower = [0 if output == "1" else -np.inf for _, output in rows]
    upper = [np.inf if output == "1" else -1 for _, output in rows]
    found = milp(
        [1] * 2 * inputs + [0],
        constraints=LinearConstraint(matrix, lower, upper),
        integrality=1,
        bounds=Bounds([0] * 2 * inputs + [-np.inf]),
    )
    return round(found.fun)


def test_exactly_1882_functions_of_four_inputs_are_separable_and_every_proof_holds():
    points, separable = cube(4), 0
    for number in range(65_536):
        verdict = decide_table(table := f"{number:016b}")
        assert holds(verdict, points, table), table
        separable += isinstance(verdict, Separation)
    assert separable == 1882


def test_every_partial_function_of_three_inputs_gets_the_least_weights_there_are():
    least = {}
    for *weights, threshold in product(*[range(-4, 5)] * 3, range(-4, 6)):
        table = computed_table(weights, threshold)
        least[table] = min(least.get(table, 99), sum(map(abs, weights)))
    complete = dict(least)
    for dont_cares in range(256):
        for table, total in complete.items():
            partial = "".join("-" if dont_cares >> i & 1 else c for i, c in enumerate(table))
            least[partial] = min(least.get(partial, 99), total)
    for table in map("".join, product("01-", repeat=8)):
        verdict = decide_table(table)
        assert holds(verdict, cube(3), table)
        total = sum(map(abs, verdict.weights)) if isinstance(verdict, Separation) else None
        assert total == least.get(table), table


def test_weights_are_least_where_the_real_optimum_is_fractional(monkeypatch):
    branches, split = [], table_solver._branches
    monkeypatch.setattr(table_solver, "_branches", lambda *a: branches.append(a) or split(*a))
    rng, compared = random.Random(3), 0
    while compared < 20:
        branches.clear()
        verdict = decide_table(table := random_threshold_table(rng, 9, rng.choice([0.7, 0.95])))
        assert verdict.least and holds(verdict, cube(9), table)
        if branches:
            assert sum(map(abs, verdict.weights)) == least_sum_by_highs(table, 9)
            compared += 1


def test_rounded_weights_separate_and_claim_to_be_least_only_when_they_are(monkeypatch):
    rng = random.Random(4)
    tables = [random_threshold_table(rng, 8, 0.85) for _ in range(150)]
    least = [sum(map(abs, decide_table(table).weights)) for table in tables]
    monkeypatch.setattr(table_solver, "_least_weights", lambda *_: None)
    rounded = [decide_table(table) for table in tables]
    assert {verdict.least for verdict in rounded} == {True, False}
    for table, total, verdict in zip(tables, least, rounded, strict=True):
        assert holds(verdict, cube(8), table)
        assert not verdict.least or sum(map(abs, verdict.weights)) == total


@pytest.mark.parametrize("inputs", [5, 8, 11])
def test_the_two_solvers_agree_on_tables_near_the_edge(inputs):
    rng, points, kinds = random.Random(inputs), cube(inputs), set()
    for _ in range(12):
        table = list(random_threshold_table(rng, inputs, 1 - 2.5 * inputs / 2**inputs))
        rows = [row for row, output in enumerate(table) if output != "-"]
        for row in rng.sample(rows, rng.randrange(len(rows) // 2)):
            table[row] = rng.choice("01")
        verdict = decide_table("".join(table))
        assert holds(verdict, points, table)
        other = decide_and_check([points[row] for row in rows], [table[row] for row in rows])
        assert type(other) is type(verdict)
        kinds.add(type(verdict))
    assert kinds == {Separation, Contradiction}


def test_a_unate_function_gets_a_certificate_of_four_rows():
    table = "".join("01"[a & b | c & d & e] for a, b, c, d, e in cube(5))
    assert list(decide_table(table).multipliers.values()) == [1] * 4


@pytest.mark.parametrize("sign", [1, -1])
def test_a_large_unate_function_gets_a_certificate_of_four_rows(sign):
    points = cube(12)
    table = "".join("01"[sum(x[:6]) > 3 and sign * (sum(x[6:]) - 3) > 0] for x in points)
    verdict = decide_table(table)
    assert holds(verdict, points, table)
    assert len(verdict.multipliers) == 4


def test_a_large_sparse_table_gets_a_certificate_of_few_rows():
    rng = random.Random(8)
    table = "".join(rng.choices("01-", [1, 1, 700], k=2**14))
    verdict = decide_table(table)
    assert holds(verdict, cube(14), table)
    assert 4 < len(verdict.multipliers) <= 16


def test_twenty_inputs_with_weights_that_must_grow_as_fibonacci_numbers():
    """x1 and (x2 or (x3 and …)) has the least weights 6765, 4181, …, 2, 1, 1."""
    table = "01"
    for level in range(19):
        table = table + "1" * len(table) if level % 2 else "0" * len(table) + table
    weights = prove(TableRows(table)).weights
    assert weights[-2:] == [1, 1]
    assert all(weights[i] == weights[i + 1] + weights[i + 2] for i in range(18))


@pytest.mark.parametrize("digits", [1, 9, 17, 400])
@pytest.mark.parametrize("offset", [0, 10**500], ids=["near", "far"])
def test_a_point_just_inside_or_outside_a_triangle(digits, offset):
    gap = Fraction(1, 10**digits)
    for shift, expected in (gap, Separation), (0, Contradiction), (-gap, Contradiction):
        points = [(0, 0), (1, 0), (0, 1), (Fraction(1, 3), Fraction(2, 3) + shift)]
        moved = [(x + offset, y - 3 * offset) for x, y in points]
        assert isinstance(decide_and_check(moved, "0001"), expected)


@pytest.mark.parametrize("seed", range(12))
def test_the_verdict_survives_an_affine_map_that_doubles_cannot_hold(seed):
    rng = random.Random(seed)
    features = rng.randint(1, 5)
    points = [[rng.randint(-4, 4) for _ in range(features)] for _ in range(2 * features + 2)]
    outputs = [rng.choice("01") for _ in points]
    units = [Fraction(10) ** rng.randint(-320, 320) for _ in range(features)]
    # All columns are the same but for the 40th digit, and one more is constant.
    mapped = [
        [*((sum(p) + Fraction(x, 7**48)) * u for x, u in zip(p, units, strict=True)), 10**90]
        for p in points
    ]
    assert type(decide_and_check(mapped, outputs)) is type(decide_and_check(points, outputs))


def test_a_wrong_proposal_changes_no_verdict(monkeypatch):
    rng = random.Random(5)
    cases = [
        ([[rng.randint(-3, 3) for _ in range(3)] for _ in range(8)], rng.choices("01", k=8))
        for _ in range(40)
    ]
    expected = [type(decide_and_check(*case)) for case in cases]
    monkeypatch.setattr(nearest_point, "propose", lambda *_: (rng.sample(range(8), 7), [1] * 4))
    assert [type(decide_and_check(*case)) for case in cases] == expected
    assert set(expected) == {Separation, Contradiction}


def test_many_points_get_small_weights_or_a_certificate_of_few_rows():
    rng = random.Random(6)
    points = [[rng.randint(-999, 999) for _ in range(4)] for _ in range(3000)]
    outputs = ["01"[3 * a - 2 * b + c > 40] for a, b, c, _ in points]
    assert decide_and_check(points, outputs).weights == [3, -2, 1, 0]
    assert len(decide_and_check([*points, [500, 0, 0, 0]], [*outputs, "0"]).multipliers) <= 6


def test_a_point_in_both_classes_is_the_whole_certificate():
    points = [[0, 0], [Fraction(1, 2), 1], [1, 1], [Fraction(2, 4), 1]]
    assert decide_and_check(points, "0110").multipliers == {1: 1, 3: 1}


def test_a_solve_that_would_outlast_a_lease_is_refused():
    rng = random.Random(7)
    points = [[rng.getrandbits(13_000) for _ in range(45)] for _ in range(140)]
    with pytest.raises(Refusal, match="fewer features or fewer digits"):
        decide_and_check(points, rng.choices("01", k=140))


def certificate(positive, negative):
    def side(terms):
        return [{"row": row, "multiplier": times} for row, times in terms.items()]

    return Certificate.model_validate({"positive": side(positive), "negative": side(negative)})


@pytest.mark.parametrize(
    ("table", "positive", "negative", "flaw"),
    [
        ("0110", {1: 1, 2: 1}, {0: 1, 3: 2}, "multipliers add up to 2"),
        ("0110", {1: 2}, {0: 1, 3: 1}, "input x1 adds up to 0"),
        ("0110", {0: 1, 3: 1}, {1: 1, 2: 1}, "row 0 is listed as positive"),
        ("011-", {1: 1, 2: 1}, {0: 1, 3: 1}, "row 3 is listed as negative"),
        ("0111", {1: 1, 2: 1, 3: -1}, {0: 1}, "below 0"),
        ("0110", {1: 1, 2: 1}, {0: 1, -1: 1}, "no row -1"),
        ("0110", {1: 0}, {0: 0}, "above 0"),
        ("0110", {}, {}, "above 0"),
    ],
)
def test_the_checker_names_the_flaw_in_a_certificate(table, positive, negative, flaw):
    assert flaw in certificate_flaw(TableRows(table), certificate(positive, negative))


def test_the_checker_takes_fractional_multipliers():
    halves = certificate({1: "1/2", 2: 0.5}, {0: "1/2", 3: "1/2"})
    assert certificate_flaw(TableRows("0110"), halves) is None


def test_the_checker_names_the_rows_that_weights_get_wrong():
    half, tenth = Fraction(1, 2), Fraction(1, 10)
    assert wrong_rows(TableRows("0001"), [half, half], half) == [1, 2]
    assert wrong_rows(TableRows("0001"), [half, half], half, ">") == []
    points = LabelledPoints([[tenth, 2 * tenth], [0, 0]], [True, False])
    assert wrong_rows(points, [1, 1], 3 * tenth) == []
    assert wrong_rows(points, [1, 1], 3 * tenth, ">") == [0]


@pytest.mark.parametrize("verdict", [Separation([1, 1], 1), Contradiction({0: 1, 3: 1})])
def test_a_solvers_mistake_never_becomes_an_answer(monkeypatch, verdict):
    monkeypatch.setattr(table_solver, "decide_table", lambda *_: verdict)
    with pytest.raises(ArithmeticError):
        prove(TableRows("0001"))
