"""Problems as courses set them, and answers as students fairly write them."""

import itertools
import math
from collections import Counter
from fractions import Fraction
from random import Random

import numpy as np
import pytest

from core.base.documents import read_document
from core.base.errors import Refusal
from core.exact.rational_rows import RationalRows
from core.grading.classifier import Layer, classify
from core.grading.marking import sort_answers
from core.grading.questions.catalogue import revive
from core.grading.widest import widest
from core.networks.circuit import evaluate
from core.networks.description import Network, NetworkConventions
from core.networks.wiring import wire
from linsep import codec
from tests.unit.grading.specimens import (
    BACKPROP,
    CONTEXT,
    THREE_CLASSES,
    from_sheet,
    number,
    points,
    pose,
)

TWO_PASSES = {"type": "trace", "dataset": "and-2", "conventions": {"max_passes": 2}}
MOMENTUM = from_sheet("trees-and-gradients", "momentum")
ONE_STEP = from_sheet("trees-and-gradients", "one-step")


def credits(posed, *answers):
    """None for one that cannot be read."""
    return [None if posed.fault(answer) else posed.credit(answer) for answer in answers]


def test_a_trace_gives_nothing_for_repeating_a_separator():
    posed = pose(**TWO_PASSES)
    first, *_ = posed.question.solution["steps"]
    fits = [1.5, 1, 1]
    assert credits(posed, [fits] * 8, [[0, 0, 0]] * 8, [first, *[fits] * 7]) == [
        0,
        0,
        Fraction(1, 8),
    ]
    with_ends = pose(**TWO_PASSES, ask=["steps", "final", "converged"])
    assert with_ends.credit({"steps": [fits] * 8, "final": fits, "converged": "yes"}) == 0


def test_one_slip_in_the_middle_of_a_run_costs_one_row():
    conventions = {"max_passes": 4, "stop": "limit"}
    rows = pose(**TWO_PASSES | {"conventions": conventions}).question.solution["steps"]
    slip = {"bias": 2, "weights": [1, 2]}
    rest = pose(**TWO_PASSES | {"conventions": conventions | {"max_passes": 2}}, start=slip)
    answer = [*rows[:7], [2, 1, 2], *rest.question.solution["steps"]]
    assert pose(**TWO_PASSES | {"conventions": conventions}).credit(answer) == Fraction(15, 16)


def test_a_trace_may_list_its_start_and_predict_labels():
    posed = pose(**TWO_PASSES)
    rows = [row["weights"] for row in posed.question.solution["steps"]]
    assert (
        credits(posed, [[0, 0, 0], *rows], [[0, 0, 1], *rows])[0]
        == 1
        > posed.credit([[0, 0, 1], *rows])
    )
    before = pose(**TWO_PASSES | {"conventions": {"max_passes": 2, "record": "before"}})
    assert (
        before.credit([[0, 0, 0], *rows]) == 1 > before.credit([[0, 0, 0], *rows[:-1], [9, 9, 9]])
    )
    signed = {"rows": [[1], [-1]], "labels": [-1, 1]}
    posed = pose(
        type="trace",
        dataset=signed,
        columns=["predicted", "weights"],
        conventions={"max_passes": 1, "update": "label"},
    )
    table = [{"predicted": "+", "weights": [1, -1]}, {"predicted": "+1", "weights": [1, -1]}]
    start = {"predicted": "–", "weights": [0, 0]}
    assert credits(posed, table, [start, *table], [{"weights": [0, 0]}, *table]) == [1, 1, 1]
    assert "row 2: predicted" in posed.reason([table[0], table[1] | {"predicted": "−1"}])


def test_a_trace_may_have_a_class_that_no_row_has():
    data = {"rows": [[1, 0], [0, 1]], "labels": ["b", "c"]}
    conventions = {"bias": "none", "max_passes": 1}
    posed = pose(
        type="trace", dataset=data, classes=["a", "b", "c"], ask=["final"], conventions=conventions
    )
    assert posed.credit({"final": [[-1, -1], [1, 0], [0, 1]]}) == 1
    assert "in the order a, b, c" in posed.sentences


def test_a_copy_states_what_was_left_to_be_decided():
    assert (
        pose(type="trace", dataset=THREE_CLASSES, ask=["final"]).copy["conventions"]["vectors"]
        == "per_class"
    )
    shuffled = pose(**TWO_PASSES | {"conventions": {"max_passes": 2, "order": "random"}})
    orders = [s for s in shuffled.copy["display"][-1]["sentences"] if s.startswith("Pass ")]
    order = [int(sign) for line in orders for sign in line.partition("(")[2] if sign.isdigit()]
    listed = pose(**TWO_PASSES | {"conventions": {"max_passes": 1, "order": order}})
    assert shuffled.credit(listed.question.solution) == 1


@pytest.mark.parametrize(
    ("question", "changes"),
    [
        (
            TWO_PASSES | {"ask": ["steps"]},
            {
                "bias": "added",
                "on_zero": "silent",
                "update": "label",
                "labels": "-1/1",
                "rate": 2,
                "decay": {},
                "order": "first_misclassified",
                "first_row": 1,
                "stop": "all_correct",
                "max_passes": 3,
                "max_steps": 5,
                "max_updates": 2,
                "record": "before",
                "show": "mistakes",
                "vectors": "per_class",
            },
        ),
        (TWO_PASSES | {"dataset": THREE_CLASSES}, {"ties": "last"}),
        ({"type": "unit", "truth_table": "0001"}, {"bias": "added", "on_zero": "mistake"}),
        (
            {"type": "network", "truth_table": "0001", "shape": [2, 1]},
            {"bias": "added", "on_zero": "silent", "activation": "sign"},
        ),
        (
            BACKPROP | {"ask": ["deltas"]},
            {"bias": "added", "loss": "squared", "delta": "gradient", "activation": "tanh"},
        ),
        (
            {"type": "tree", "dataset": "and-2"},
            {"split_ties": "last", "zero_gain": "stop", "max_depth": 1},
        ),
        ({"type": "margin", "dataset": "and-2"}, {"bias": "subtracted", "margin": "width"}),
        (
            {"type": "knn", "dataset": "and-2", "queries": [[0, 0]]},
            {"distance": "manhattan", "distance_ties": "first", "vote_ties": "nearest"},
        ),
    ],
)
def test_each_convention_changes_the_sentences(question, changes):
    usual = pose(**question).sentences
    for name, value in changes.items():
        conventions = question.get("conventions", {}) | {name: value}
        assert pose(**question | {"conventions": conventions}).sentences != usual, name


def test_a_copy_keeps_numbers_as_they_were_written():
    copy = pose(**MOMENTUM | {"momentum": "9/10"}).copy
    assert (copy["rate"], copy["momentum"], copy["tolerance"]) == ("0.3", "9/10", "0.00001")
    assert copy["network"]["layers"][0]["weights"] == [["0.1", "0.1"]]
    assert {link["weight"] for link in copy["display"][1]["links"]} == {"0.1"}
    assert pose(**ONE_STEP).copy["tolerance"] == "0.0001"
    drawn = {"weights": [number(0.1, 0.9, 0.2), number("1/4", "3/4", "1/2")]}
    posed = pose(**TWO_PASSES | {"conventions": {"rate": 0.3, "max_passes": 1}}, start=drawn)
    tenths, quarters = posed.copy["start"]["weights"]
    assert (tenths[:2], quarters[1:]) == ("0.", "/4")
    assert "The rate is 0.3." in posed.sentences


def test_backpropagation_gives_nothing_for_the_starting_weights():
    start = {"M->A": 1, "M->B": -2, "S->B": 5, "G->C": 3, "A->C": -2, "B->C": 1}
    for tolerance in (0.0001, 0.01):
        assert pose(**ONE_STEP | {"ask": ["weights"], "tolerance": tolerance}).credit(start) == 0
    for wide in ({"tolerance": 0.005}, {"relative_tolerance": 0.05}):
        with pytest.raises(Refusal, match="too wide to tell") as refusal:
            pose(**MOMENTUM | wide)
        assert refusal.value.field.endswith(f".{next(iter(wide))}")
    stored = pose(**MOMENTUM).question.model_dump() | {"tolerance": 1}
    assert revive(codec.dumps(stored)).grade({"weights": ["0.1"] * 5}, CONTEXT).credit == 0


def test_backpropagation_may_ask_for_some_values_under_either_sign():
    output = 0.8398464137
    delta, loss = output * (1 - output) * output, output**2 / 2
    ask = {"ask": ["loss", "deltas.C", "weights.M → A"]}
    answer = {"loss": loss, "deltas": {"C": delta}, "weights": 1.04442}
    posed = pose(**ONE_STEP | ask, conventions={"delta": "gradient"})
    assert posed.credit(answer) == 1
    assert "delta is ∂loss" in posed.sentences
    usual = pose(**ONE_STEP | ask)
    assert "delta is −∂loss" in usual.sentences
    assert "deltas had the opposite sign" in usual.reason(answer)
    with pytest.raises(Refusal, match="deltas has A, B, C"):
        pose(**ONE_STEP | {"ask": ["deltas.D"]})


def test_backpropagation_takes_matrices():
    layers = [
        {"weights": [[0.101617, 0.098799]], "biases": [0.100416]},
        {"w": 0.113474, "b": 0.124522},
    ]
    posed = pose(**MOMENTUM)
    assert credits(posed, {"weights": layers}, {"layers": layers}, layers) == [1, 1, 1]
    assert posed.credit([layers[0], {"w": 0.1, "b": 0.124522}]) == Fraction(4, 5)


def test_a_guess_under_a_second_spelling_is_never_free():
    posed = pose(type="unit", truth_table="0001")
    guesses = [{"weights": [1, 1], "threshold": "x", "Threshold": t} for t in (1, 2, 3)]
    assert {posed.fault(guess).message for guess in guesses} == {"is given twice; keep one"}


def test_a_wrong_answer_that_overflows_is_wrong_and_not_unreadable():
    huge = [f"1/{10**3990 + 1}", f"1/{10**3990 + 3}", f"1/{10**3990 + 7}"]
    assert credits(pose(**TWO_PASSES), [huge] * 8) == [0]


@pytest.mark.parametrize("typed", ["sqrt(2)", "√2", "2^0.5", "2**(1/2)", "2/√2", "√8/2", "SQRT 2"])
def test_a_root_is_read_exactly(typed):
    assert credits(pose(type="number", value="sqrt(2)"), typed, "1.4142135623730951") == [1, 0]
    assert pose(type="number", value=1.414, tolerance=0.001).credit(typed) == 1


def test_infinity_and_units():
    assert credits(pose(type="number", value="∞"), "inf", "+∞", "Infinity", "−∞", "1e999") == [
        1,
        1,
        1,
        0,
        0,
    ]
    for unit in ({}, {"unit": "bits"}):
        posed = pose(type="number", value=0.97095, tolerance=0.001, **unit)
        typed = ("0.971 bits", "≈ 0.971 bit", "0,971bits", "0.9 bits", "0.971 nats", "1 million")
        assert credits(posed, *typed) == [1, 1, 1, 0, None, None]
    assert credits(pose(type="count", value=16), "16 regions", "8 + 8") == [1, None]


def test_what_reads_two_ways_is_unreadable_whatever_the_value():
    for value in ("sqrt(2)", 1414, 5):
        posed = pose(type="number", value=value, tolerance=0.001)
        assert "may be 1414 or 1.414" in posed.fault("1,414").message
        assert posed.fault("1/2√2")
    assert pose(type="unit", truth_table="0001").fault({"w": [1, 1], "t": "1,414"})
    assert credits(pose(type="count", value=1000), "1,000", "1.000") == [1, None]
    assert credits(pose(type="set", value=[1, 414]), "1,414", "1, 414", "0,5, 1,5") == [
        None,
        1,
        None,
    ]
    assert credits(pose(type="number", value=7919), "7,919", "7,918") == [1, 0]


def test_a_matrix_in_any_notation():
    posed = pose(type="number", value=[[1, 0], ["1/2", -2]])
    typed = ("[1 0; 0.5 -2]", "1, 0\n1/2, −2", "[[1, 0], [0.5, -2]]", ["(1, 0)", "(½, -2)"])
    assert credits(posed, *typed, read_document(b"[(1, 0), (0.5, -2)]")) == [1] * 5
    assert credits(posed, [[1, 0], [0.5, 2]], [[0, 0], [0, 0]], [1, 0, 0.5, -2]) == [0.75, 0, None]
    vector = pose(type="number", value=["1/sqrt(2)", "(1 + sqrt(5))/2"])
    assert credits(vector, "(√2/2, (1 + √5)/2)", "[2^-0.5; 1/2 + √5/2]ᵀ") == [1, 1]


def test_sets():
    posed = pose(type="set", value=[1, "1/2", "√2"])
    assert credits(
        posed, "{0.5, sqrt(2), 1}", [1, 1, "2^0.5", "½"], [1, 0.5], [1, 0.5, "√2", 3]
    ) == [1, 1, 0, 0]
    assert credits(pose(type="set", value=[]), "∅", "{}", [], {}, "none", 0) == [1] * 5 + [0]
    pairs = pose(type="set", members="points", value=[[1, 2]])
    assert credits(pairs, "(1, 2)", "{(1,2)}", [[1, 2]], "(2, 1)", [1, 2]) == [1, 1, 1, 0, None]
    words = pose(type="set", members="words", value=["01", "10", "Big cat"])
    assert credits(words, "big cat, 10, 01", [1, 10, "big cat"]) == [1, 0]


def test_choices():
    one = pose(type="choice", options=[2, 4, 0.5, "all, or none"], value=4)
    assert credits(one, "b", "(B)", 4, ["B"], "1/2", "all, or none", 1, "A, B") == [
        1,
        1,
        1,
        1,
        0,
        0,
        None,
        None,
    ]
    some = {"type": "choice", "options": ["AND", "XOR", "OR", "XNOR"], "value": ["AND", "C"]}
    assert credits(pose(**some), "c, a", ["or", "and"], "A", "none") == [1, 1, 0, 0]
    assert credits(pose(**some, partial_credit=True), "A", "A, B, C", "A, B, C, D") == [0.5, 0.5, 0]
    letters = pose(type="choice", options=["B", "A"], value="A")
    assert credits(letters, "A", "B") == [1, 0]


def test_a_unit_as_an_inequality_or_with_short_names():
    posed = pose(type="unit", truth_table="0001", conventions={"bias": "added"})
    right = ["x1 + x2 >= 1.5", "x₁ + X_2 > 1", "1.5 - x1 ≤ x2", "x1/√2 + x2/√2 >= 1"]
    right += [{"w": [1, 1], "b": -1.5}, {"w1": 1, "w2": 1, "θ": 2}, "{w: [1, 1], b: -2}"]
    assert credits(posed, *right) == [1] * len(right)
    assert (
        credits(posed, "x1 + x2 >= 1", "x1 + x2 > 2", "x1 + x2 <= 1.5", "x1 + x2 >= √5") == [0] * 4
    )
    assert credits(posed, "x1 + x2 = 1.5", "x1 + x3 >= 1", "x1*x2 >= 1", "0 < x1 < 1") == [None] * 4
    assert pose(type="unit", expression="a & !b").credit("a - b >= 1") == 1


def test_a_certificate_may_name_inputs():
    for subject in ({"truth_table": "0110"}, {"dataset": "xor-2"}):
        posed = pose(type="separable", proof=True, **subject)
        for sides, credit in {
            "{positive: [01, 10], negative: [00, 11]}": 1,
            "{positive: [(0, 1), (1, 0)], negative: [[0, 0], {input: 11}]}": 1,
            "{positive: [01, 11], negative: [00, 10]}": 0,
        }.items():
            answer = read_document(f"{{separable: no, certificate: {sides}}}".encode())
            assert posed.credit(answer) == credit, sides


@pytest.mark.parametrize("on_zero", ["fires", "silent", "mistake"])
def test_separability_through_the_origin_agrees_with_a_search(on_zero):
    meets = {"fires": (0, -1), "silent": (1, 0), "mistake": (1, -1)}[on_zero]
    seen = set()
    for slot in range(25):
        data = points(3, low=-2, high=2, separable=False)
        posed = pose(
            slot,
            type="separable",
            dataset=data,
            through_origin=True,
            conventions={"on_zero": on_zero},
        )
        rows = list(zip(*(posed.copy["dataset"][part] for part in ("rows", "labels")), strict=True))
        is_separable = any(
            all(
                a * x + b * y >= meets[0] if label else a * x + b * y <= meets[1]
                for (x, y), label in rows
            )
            for a, b in itertools.product(range(-4, 5), repeat=2)
        )
        assert posed.credit(is_separable) == 1
        seen.add(is_separable)
        if is_separable:
            for row, (_, label) in enumerate(rows):
                sides = {"positive" if label else "negative": [row]}
                assert posed.credit({"separable": "no", "certificate": sides}) == 0
    assert seen == {True, False}


def test_a_unit_through_the_origin_has_no_threshold():
    posed = pose(
        type="unit", dataset={"rows": [[1, 2], [2, 1]], "labels": [1, 0]}, through_origin=True
    )
    assert credits(posed, [-1, 1], "x2 > x1", "x2 >= 1.5", {"weights": [-2, 1]}) == [1, 1, 0, 0]


def test_a_network_may_have_fewer_hidden_units():
    def xor(extra):
        hidden = {"weights": [[1, 1]] * (2 + extra), "thresholds": [1, 2, *[0] * extra]}
        return [hidden, {"weights": [1, -1, *[0] * extra], "threshold": 1}]

    shape = {"type": "network", "truth_table": "0110", "shape": [2, 3, 1]}
    assert credits(pose(**shape, at_most=True), xor(0), xor(1), xor(2)) == [1, 1, None]
    assert credits(pose(**shape), xor(0), xor(1)) == [None, 1]
    lone = {"weights": [1, 1], "threshold": 2}
    assert pose(**shape | {"truth_table": "0001"}, at_most=True).credit(lone) == 1
    adder = from_sheet("designing-networks", "adder")
    assert pose(**adder | {"shape": [2, 5, 1], "at_most": True}).credit(adder["solution"]) == 1


@pytest.mark.parametrize("labels", [["-", "+"], [0, 1], [-1, 1], ["No", "Yes"]])
def test_a_leaf_may_be_a_sign(labels):
    posed = pose(type="tree", dataset={"rows": [[0], [1]], "labels": labels})
    trees = [b"{x1: {0: -, 1: +}}", "x1: {0: −, 1: +}".encode(), b"{x1: {0: +, 1: -}}"]
    assert credits(posed, *map(read_document, trees)) == [1, 1, 0]


def test_the_widest_separator_in_any_scale():
    posed = pose(**from_sheet("margins-and-neighbours", "widest"))
    rest = {"margin": 0.707, "support_vectors": [0, 2]}
    right = [{"w": [1, 1], "b": -3}, {"w": ["1/√2", "√2/2"], "threshold": "3/√2"}, "x2 = 3 - x1"]
    right += [{"w": [0.707, 0.707], "b": -2.12}, "3 = x1 + x2", "-2x1 - 2x2 < -6"]
    assert credits(posed, *(rest | {"separator": each} for each in right)) == [1] * 6
    assert posed.credit(rest | {"weights": [2, 2], "bias": -6}) == 1
    wrong = ["x1 + x2 = 3.1", "x1 = 1.5", "x1 + x2 < 3", {"w": [0, 0], "b": 0}]
    assert credits(posed, *(rest | {"separator": each} for each in wrong)) == [Fraction(2, 3)] * 4
    assert "whole width" in posed.reason(rest | {"separator": right[0], "margin": "√2"})


def test_support_vectors_that_nothing_depends_on_are_optional():
    data = {"rows": [[0, 0], [0, 1], [2, 0], [5, 5]], "labels": [0, 0, 1, 1]}
    posed = pose(type="margin", dataset=data, ask=["support_vectors"])
    assert credits(posed, [0, 1, 2], "(0, 0), (2, 0)", [1, 2], [0, 1, 2, 3], []) == [1, 1, 0, 0, 0]
    with pytest.raises(Refusal, match="no hyperplane"):
        pose(type="margin", dataset="xor-2")


@pytest.mark.parametrize("through_origin", [False, True])
def test_the_widest_separator_agrees_with_a_numerical_solver(through_origin):
    from scipy.optimize import minimize

    random = np.random.default_rng(0)
    for _ in range(40):
        rows = random.integers(-4, 5, (10, random.integers(1, 4)))
        signs = np.sign(rows @ random.normal(size=rows.shape[1]) + 0.5 * (not through_origin))
        rows, signs = rows[signs != 0], signs[signs != 0]
        if len(set(signs)) < 2:
            continue
        sides = ([list(map(Fraction, row)) for row in rows[signs == s].tolist()] for s in (1, -1))
        found = widest(*sides, through_origin=through_origin)
        signed = signs[:, None] * np.c_[rows, np.full(len(rows), -float(not through_origin))]
        limits = {"type": "ineq", "fun": lambda v, signed=signed: signed @ v - 1}
        best = minimize(
            lambda v: v[:-1] @ v[:-1], np.zeros(signed.shape[1]), constraints=limits, tol=1e-10
        )
        assert list(map(float, [*found.weights, found.threshold])) == pytest.approx(
            best.x, abs=1e-3
        )


@pytest.mark.parametrize("vote_ties", ["any", "nearest", "first"])
@pytest.mark.parametrize("distance_ties", ["any", "first"])
def test_nearest_neighbours_agree_with_trying_every_order(distance_ties, vote_ties):
    random = Random(1)
    for _ in range(25):
        rows = [[random.randint(-1, 1), random.randint(-1, 1)] for _ in range(5)]
        labels, k = [0, 1, 2, random.randrange(3), random.randrange(3)], random.randint(1, 4)
        far, winners = [abs(x) + abs(y) for x, y in rows], set()
        orders = itertools.permutations(range(5)) if distance_ties == "any" else [range(5)]
        for order in orders:
            nearest = [labels[row] for row in sorted(order, key=far.__getitem__)[:k]]
            votes = Counter(nearest)
            tied = [label for label in nearest if votes[label] == max(votes.values())]
            winners |= {"any": {*tied}, "nearest": {tied[0]}, "first": {min(tied)}}[vote_ties]
        conventions = {
            "distance": "manhattan",
            "distance_ties": distance_ties,
            "vote_ties": vote_ties,
        }
        fields = {"dataset": {"rows": rows, "labels": labels}, "k": k, "conventions": conventions}
        if len(winners) == 3:
            with pytest.raises(Refusal, match="every class right"):
                pose(type="knn", queries=[[0, 0]], **fields)
        else:
            posed = pose(type="knn", queries=[[0, 0]], **fields)
            assert {label for label in range(3) if posed.credit(label)} == winners


def test_neighbours_are_named_as_points_or_rows():
    data = {"rows": [[0, 0], [1, 0], [0, 1], [5, 5]], "labels": ["a", "a", "b", "b"]}
    fields = {"type": "knn", "dataset": data, "queries": [[0.1, 0.1]], "ask": ["neighbours"]}
    two = pose(**fields, k=2)
    assert credits(two, [0, 1], [[0, 2]], "(0, 0), (0, 1)", [[0, 0], [1, 0]], [1, 2], [0]) == [
        1,
        1,
        1,
        1,
        0,
        None,
    ]
    assert credits(pose(**fields, k=1), 0, [[0]], [[0, 0]], "(0, 0)", "(1, 0)") == [1, 1, 1, 1, 0]


def test_drawn_values_stand_in_the_prompt_and_in_the_answer():
    values, seen = {"a": number(-9, -2), "b": number(0.5, 2.5)}, set()
    for slot in range(6):
        posed = pose(
            slot,
            type="number",
            values=values,
            prompt="{{a}} {{b}}",
            value="sqrt({{a}}^2 + {{b}}^2) - 1",
            tolerance=1e-9,
        )
        a, b = posed.copy["prompt"].split()
        assert b.endswith(".5")
        assert posed.credit(math.hypot(float(a), float(b)) - 1) == 1
        seen.add((a, b))
    assert len(seen) > 3
    count = pose(type="count", values={"n": number(4, 4)}, value="{{n}} * ({{n}} + 1)/2")
    assert count.credit(10) == 1
    drawn = pose(
        type="unit",
        truth_table={"draw": "function", "inputs": 2},
        prompt="{{truth_table}} x^{{n}} {{solution}}",
    ).copy
    assert drawn["prompt"] == drawn["truth_table"] + " x^{{n}} {{solution}}"
    with pytest.raises(Refusal, match="is not among `values`"):
        pose(type="number", values=values, prompt="{{c}}", value=1)


def test_a_model_decides_hidden_steps_and_ties_exactly():
    bands = [{"accuracy": 1, "credit": 1}]
    posed = pose(type="model", test="and-2", bands=bands)

    def stepped(threshold):
        hidden = {"weights": [["0.1", "0.7"]], "thresholds": [threshold], "activation": "step"}
        return [hidden, {"weights": [1], "threshold": 0.5}]

    assert credits(posed, stepped("0.8"), stepped("0.80000000000000000001")) == [1, 0]
    tied = {"weights": [[0, 0], ["0.1", "0.2"]], "biases": ["-0.3", 0]}
    assert credits(posed, tied, tied | {"biases": ["-0.29999999999999999999", 0]}) == [0, 1]
    thirds = pose(type="model", test={"rows": [["1/3"], [0]], "labels": [1, 0]}, bands=bands)
    assert thirds.credit({"weights": [3], "threshold": 1}) == 1


@pytest.mark.parametrize("on_zero", ["fires", "silent"])
def test_a_models_classes_agree_with_exact_evaluation(on_zero):
    random = Random(on_zero)

    def tenths(count, scale=1):
        return [Fraction(random.randint(-3, 3), 10) * scale for _ in range(count)]

    for _ in range(60):
        widths = [3, *(random.randint(1, 3) for _ in range(random.randint(1, 3)))]
        layers, written = [], []
        for before, width in itertools.pairwise(widths):
            scale = random.choice([1, 1, 1, Fraction(10) ** 200, Fraction(10) ** -330])
            exact = [tenths(before + 1, scale) for _ in range(width)]
            activation = random.choice(["step", "sign", "relu", "linear"])
            layers.append(Layer.of(exact, activation, ""))
            weights, biases = [row[:-1] for row in exact], [row[-1] for row in exact]
            written.append({"weights": weights, "biases": biases, "activation": activation})
        conventions = NetworkConventions(bias="added", on_zero=on_zero)
        circuit = wire(Network.model_validate({"layers": written}), conventions)
        rows = RationalRows.of([tenths(3, random.choice([1, 10])) for _ in range(20)])
        found = classify(layers, on_zero, rows.doubles, lambda rows=rows: rows, lambda: None)
        for row, got in zip(rows, found, strict=True):
            nets = [evaluate(circuit, row).nets[name] for name in circuit.output_names]
            fires = nets[0] >= 0 if on_zero == "fires" else nets[0] > 0
            assert got == (nets.index(max(nets)) if len(nets) > 1 else fires)


@pytest.mark.parametrize("end", ["\n", "\r\n", "  # so\n"])
def test_a_file_needs_no_quotes_around_a_sign_or_a_set(end):
    lines = ["t:", "  A:", "    <=: -", "    >: +", "s: {1, 2}", "p: {(0,1), (1,0)}", "n: -1", ""]
    answers, notes = sort_answers(list("tspn"), end.join(lines).encode())
    tree = {"A": {"<=": "-", ">": "+"}}
    assert (answers, notes) == ({"t": tree, "s": "{1, 2}", "p": "{(0,1), (1,0)}", "n": -1}, [])
    assert sort_answers(["u"], b"u: {w: 1, t: 1,5}")[0] == {}


def test_a_row_of_a_trace_may_list_its_cells_in_order():
    columns, conventions = ["predicted", "weights"], {"max_passes": 1}
    posed = pose(type="trace", dataset="and-2", columns=columns, conventions=conventions)
    rows = [[1, [1, 0, 0]], [0, [1, 0, 0]], [0, [1, 0, 0]], [0, [0, 1, 1]]]
    assert posed.credit(rows) == posed.credit([[0, 0, 0], *rows]) == 1
    assert posed.credit([{"Predicted label": h, "w": weights} for h, weights in rows]) == 1
