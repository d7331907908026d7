"""For each type, a different right answer passes and a near miss fails."""

import copy
import functools
import itertools
from fractions import Fraction
from pathlib import Path

import pytest

from core.base.documents import read_document
from core.base.errors import Refusal
from core.grading import reading
from core.grading.local import LocalAssignment

EXAMPLES = Path(__file__).parents[3] / "examples" / "assignments"
SHEETS = [file.name.partition(".")[0] for file in sorted(EXAMPLES.glob("*.answers.yaml"))]


@functools.cache
def example(name):
    return read_document((EXAMPLES / f"{name}.yaml").read_bytes())


def marker(**question):
    local = LocalAssignment({"title": "t", "questions": [{**question, "id": "q", "points": 1}]})
    return lambda answer: local.grade({"q": answer})["questions"][0]


def from_sheet(sheet, name, **changes):
    [question] = [each for each in example(sheet)["questions"] if each["id"] == name]
    conventions = example(sheet).get("conventions", {}) | question.get("conventions", {})
    question = question | {"conventions": conventions | changes.pop("conventions", {})}
    return marker(**question | changes), copy.deepcopy(example(f"{sheet}.answers")[name])


def fails(mark, words):
    assert (mark["status"], words in mark["feedback"]) == ("graded", True), mark
    assert mark["score"] < 1
    return mark["score"]


@pytest.mark.parametrize("sheet", SHEETS)
def test_the_example_answers_earn_full_marks(sheet):
    shown = LocalAssignment(example(sheet)).grade(example(f"{sheet}.answers"))
    assert shown["score"] == shown["max_score"] > 0, shown


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("1/2", "1/2"),
        (" 0.5 ", "1/2"),
        ("0,5", "1/2"),
        ("−1", -1),
        ("– 1", -1),
        ("94 572", 94572),
        ("0,125", "1/8"),
        ("-1½", "-3/2"),
        ("50%", "1/2"),
        ("2^16", 65536),
        ("1.5 × 10^3", 1500),
    ],
)
def test_numbers_are_read_as_typed(typed, value):
    assert reading.number(typed) == Fraction(value)


@pytest.mark.parametrize("typed", ["1,2,3", "1,414", "2²", "1 1/2", "1/0", "nan", "", True, [1]])
def test_what_is_no_number_is_not_guessed(typed):
    with pytest.raises(Refusal):
        reading.number(typed)


@pytest.mark.parametrize("sign", [">=", ">"])
def test_a_unit_passes_exactly_when_it_computes_the_function(sign):
    mark = marker(type="unit", truth_table="0010", conventions={"comparison": sign})
    for a, b, t in itertools.product(range(-2, 3), repeat=3):
        sums = [0, b, a, a + b]
        is_right = [s >= t if sign == ">=" else s > t for s in sums] == [False, False, True, False]
        assert mark({"weights": [a, b], "threshold": t})["score"] == is_right


def test_a_unit_is_exact_and_names_neighbouring_conventions():
    mark = marker(type="unit", truth_table="0001")
    assert mark({"weights": ["0.1", "0.7"], "threshold": "0.8"})["score"] == 1
    fails(mark({"weights": [1, 1], "threshold": "2.0000000000000000000001"}), "input (1, 1)")
    fails(mark({"weights": "(0.5, 0.5)", "threshold": 0.5}), "only above zero (>)")
    fails(mark({"weights": [1, 1], "bias": -1.5}), "opposite sign")
    fails(mark({"weights": [1, 1], "threshold": -1.5}), "opposite sign")
    assert mark({"weights": [1], "threshold": 1})["status"] == "malformed"


def test_a_unit_keeps_within_its_bounds():
    mark = marker(type="unit", truth_table=1110, integer=True, max_weight=1)
    assert mark({"weights": [-1, -1], "threshold": -1})["score"] == 1
    fails(mark({"weights": [-1, -1], "threshold": -1.5}), "whole number")
    fails(mark({"weights": [-2, -2], "threshold": -3}), "allowed range")


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"type": "unit", "truth_table": "0110"}, "no unit computes"),
        ({"type": "unit", "expression": "a | b & c", "integer": True, "max_weight": 1}, "bounds"),
        ({"type": "network", "truth_table": "0110", "shape": [2, 1, 1]}, "no network"),
        ({"type": "network", "fires_when": "x1*x2 > 0", "shape": [2, 2, 1]}, "linear sums"),
        ({"type": "number", "value": 1, "solution": 2}, "full marks"),
        ({"type": "unit", "truth_table": "0001", "colour": 1}, "not a known field"),
        ({"type": "count", "of": {"kind": "grade", "params": {}}}, "should be one of"),
        ({"type": "trace", "dataset": "xor-2", "conventions": {"stop": "limit"}}, "rows to list"),
    ],
)
def test_a_question_that_cannot_be_solved_is_refused(question, cause):
    with pytest.raises(Refusal, match=cause) as refusal:
        marker(**question)(1)
    assert refusal.value.field.startswith("questions[0]")


def test_separability_is_proved_by_the_students_own_proof():
    mark = marker(type="separable", truth_table="0110", proof=True)
    doubled = {"positive": [{"row": r, "multiplier": 2} for r in (2, 1)], "negative": [0, 0, 3, 3]}
    assert mark({"separable": "no", "certificate": doubled})["score"] == 1
    fails(mark({"separable": "no", "certificate": doubled | {"negative": [0, 3]}}), "must be equal")
    fails(mark({"separable": "Yes", "weights": [1, 1], "threshold": 1}), "(1, 1)")
    assert {mark(claim)["status"] for claim in ("yes", "no")} == {"malformed"}
    plain = marker(type="separable", dataset="majority-3")
    assert [plain(claim)["score"] for claim in ("Yes", True, "n")] == [1, 1, 0]


def test_a_boolean_network_passes_however_it_computes_xor():
    mark = marker(type="network", truth_table="0110", shape=[2, 2, 1])
    either = {"weights": [[1, -1], [-1, 1]], "thresholds": [1, 1]}
    counting = {"weights": [[1, 1], [1, 1]], "biases": [1, 2]}
    assert mark([either, {"weights": [1, 1], "threshold": 1}])["score"] == 1
    assert mark({"layers": [counting, {"weights": [1, -1], "bias": 1}]})["score"] == 1
    fails(mark([counting, {"weights": [1, "-0.001"], "bias": 0.5}]), "input (1, 1)")


def test_a_network_that_is_right_on_every_whole_number_still_fails():
    mark, _ = from_sheet("designing-networks", "ascending")
    steps = [[-1, 1, 0, 0], [0, -1, 1, 0], [0, 0, -1, 1]]
    for gap in ("-0.5", "-1e-30"):
        answer = [{"weights": steps, "biases": [gap] * 3}, {"weights": [1, 1, 1], "bias": -2.5}]
        fails(mark(answer), "gives (0) but should give (1)")


def test_relu_networks_are_compared_with_a_reference():
    absolute = [{"weights": [[1], [-1]], "biases": [0, 0]}, {"weights": [[1, 1]], "biases": [0]}]
    layers = [absolute[0] | {"activation": "relu"}, absolute[1] | {"activation": "linear"}]
    mark = marker(
        type="network",
        over="reals",
        shape=[1, 2, 1],
        activations=["relu", "linear"],
        reference={"layers": layers},
        solution=absolute,
    )
    scaled = {"weights": [[-2], [4]], "biases": [0, 0]}
    assert mark([scaled, {"weights": ["1/2", "1/4"], "bias": 0}])["score"] == 1
    fails(mark([scaled, {"weights": ["1/2", "0.2501"], "bias": 0}]), "On the input")


def test_a_solver_out_of_time_is_an_error_and_not_a_zero(monkeypatch):
    import z3

    local = LocalAssignment(example("designing-networks"))
    local.check()
    monkeypatch.setattr(z3.Solver, "check", lambda _: z3.unknown)
    shown = local.grade(example("designing-networks.answers"))
    assert (shown["status"], shown["score"]) == ("error", None)
    assert [each["score"] for each in shown["questions"]] == [None, 3, 2]


def test_an_adder_gets_its_shortest_failing_input():
    mark, answer = from_sheet("designing-networks", "adder")
    answer["layers"][0]["recurrent"][2] = [0, 0, 0]
    fails(mark(answer), "sequence 11, 11:")
    hidden = {"weights": [[1, 1]] * 3, "recurrent": [[0, 1, 0]] * 3, "biases": [-1, -2, -3]}
    fails(mark([hidden, {"weights": [1, -1, 1], "bias": -0.5}]), "exactly zero (>=)")


def test_any_legal_asynchronous_path_passes():
    mark, (_, stored) = from_sheet("designing-networks", "recall")
    assert mark([[1, 1, 1, 1, -1], [1, 1, 1, -1, -1], stored])["score"] == 1
    fails(mark([stored]), "No update of one unit")
    fails(mark([[1, 1, 1, -1, -1]]), "not stable")
    in_step, _ = from_sheet("designing-networks", "recall", update="synchronous", steps=1)
    assert in_step([stored])["score"] == 1
    fails(in_step([[1, 1, 1, -1, -1]]), "y2 after step 1")


def test_an_early_slip_in_a_trace_costs_one_row():
    mark, answer = from_sheet("perceptron-by-hand", "one-pass")
    for row, score in zip(answer["steps"][2:], (18, 21, 15), strict=True):
        row.update(weights=[0, 3, 3], score=score)
    slipped = mark(answer | {"final": [-1, 1, 0]})
    assert fails(slipped, "row 3") == pytest.approx(5 / 6)
    assert "14" not in slipped["feedback"]
    mark, answer = from_sheet("perceptron-by-hand", "small-rate")
    assert fails(mark(answer[:3]), "goes on after row 3") == 0.75
    answer[2:] = ["-0.1 0.1 0.1 -0.2", "0 0 0.05 -0.25"]
    assert fails(mark(answer), "row 3: weight 1") == 0.75


def test_a_trace_names_the_convention_under_which_it_is_right():
    mark, _ = from_sheet("perceptron-by-hand", "to-the-end")
    fails(mark({"final": [-23, 10, 1], "updates": 332}), "only above zero")
    fails(mark({"final": [-31, 12, 2], "updates": 446}), "always counted as a mistake")
    mark, _ = from_sheet(
        "perceptron-by-hand", "small-rate", ask=["final"], conventions={"update": "error"}
    )
    assert mark(["0", "-3/10", 0, "−0.3"])["score"] == 1
    fails(mark([0, "-0.1", "0.05", "-0.25"]), "rate·y·x")


def test_a_trace_may_keep_a_vector_for_each_class():
    data = {"rows": [[1, 0], [0, 1], [1, 1]], "labels": ["a", "b", "c"]}
    mark = marker(
        type="trace", dataset=data, ask=["final"], conventions={"bias": "none", "max_passes": 1}
    )
    assert mark({"final": [[0, -1], [-1, 0], [1, 1]]})["score"] == 1
    fails(mark({"final": [[0, -1], [-1, 0], [1, 2]]}), "weight 2 of vector 3")


def test_backpropagation_is_held_to_its_tolerance():
    mark, answer = from_sheet("trees-and-gradients", "one-step")
    answer["weights"]["M → A"] = answer["weights"].pop("M->A")
    assert mark(answer | {"outputs": "0.8399"})["score"] == 1
    assert fails(mark(answer | {"outputs": "0.84"}), "C in outputs") == pytest.approx(6 / 7)


def test_numbers_and_counts():
    number = marker(type="number", value="0.3", tolerance="0.1")
    assert [number(typed)["score"] for typed in ("0.4", "1/5", "0.4000000001")] == [1, 1, 0]
    count = marker(type="count", of={"kind": "threshold.count", "params": {"n": 4}})
    assert [count(typed)["score"] for typed in (1882, "1,882", "1882.0", 1881)] == [1, 1, 1, 0]
    assert "1882" not in count(1008)["feedback"]


def test_any_tree_of_greatest_gains_passes_unless_ties_are_fixed():
    first, second = (
        {a: {"0": 0, "1": {b: {"0": "no", "1": "Yes"}}}} for a, b in (["x1", "x2"], ["x2", "x1"])
    )
    mark = marker(type="tree", dataset="and-2")
    assert mark(first)["score"] == mark(second)["score"] == 1
    fails(marker(type="tree", dataset="and-2", conventions={"split_ties": "first"})(second), "ties")
    fails(mark({"x1": {"0": 0, "1": 1}}), "x1 = 1, the tree stops")
    mark, _ = from_sheet("trees-and-gradients", "tree")
    fails(mark({"A1": {"0": 0, "1": {"A2": {"0": 0, "1": 1}}}}), "At the root, A1")


def test_a_tree_may_cut_anywhere_between_two_values():
    data = {"rows": [[1], [2], [5], [6]], "labels": ["a", "a", "b", "b"]}
    mark = marker(type="tree", dataset=data, thresholds=["x1"])
    cut = {"split": "x1", "branches": {"<=": "a", ">": "b"}}
    assert [mark(cut | {"threshold": t})["score"] for t in (2, 4.9, 5)] == [1, 1, 0]


def test_a_model_is_scored_by_bands():
    bands = [{"accuracy": 0.75, "credit": 0.5}, {"accuracy": 1, "credit": 1}]
    mark = marker(type="model", test="and-2", bands=bands)
    assert mark({"weights": ["0.1", "0.7"], "threshold": "0.8"})["score"] == 1
    hidden = {"weights": [[1, 1]], "biases": [1], "activation": "relu"}
    assert mark([hidden, {"weights": [[0], [1]], "biases": [0, 0.5]}])["score"] == 1
    assert fails(mark({"weights": [1, 0], "threshold": 1}), "75.0%") == 0.5
    assert fails(mark({"weights": [0, 0], "threshold": 0}), "25.0%") == 0


JUNK = [
    [],
    {},
    0,
    "x",
    "{",
    "[[",
    True,
    [[]],
    [None],
    {"": {}},
    "a: \0",
    "\ud800",
    "1e999",
    [{}, {}],
]


def _damaged(answer):
    yield from JUNK
    places = (
        answer
        if isinstance(answer, dict)
        else range(len(answer))
        if isinstance(answer, list)
        else ()
    )
    for place in list(places)[:2]:
        for part in [None, *_damaged(answer[place])]:
            changed = copy.copy(answer)
            changed[place] = part
            yield changed


@pytest.mark.parametrize("sheet", SHEETS)
def test_no_damaged_answer_causes_a_service_error(sheet):
    for name, answer in example(f"{sheet}.answers").items():
        [question] = [each for each in example(sheet)["questions"] if each["id"] == name]
        local = LocalAssignment(example(sheet) | {"questions": [question]})
        for damaged in _damaged(answer):
            assert local.grade({name: damaged})["status"] != "error", (name, damaged)


def test_variants_differ_stay_the_same_and_can_be_solved():
    written = example("variants") | {"seed": "a secret seed"}
    local, again = LocalAssignment(written), LocalAssignment(written | {"title": "Edited"})
    other = LocalAssignment(written | {"seed": "another seed"})
    sheets = {name: local.statement(name)["questions"] for name in "abcdef"}
    assert len(set(map(str, sheets.values()))) == 6
    for name, sheet in sheets.items():
        assert again.statement(name)["questions"] == sheet != other.statement(name)["questions"]
        solutions = {
            q: read_document(v.posed.encode())["solution"] for q, v in local.variants(name).items()
        }
        assert local.grade(solutions, name)["score"] == 4
        assert "solution" not in str(sheet)
