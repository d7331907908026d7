import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from pydantic import ValidationError

from core.base.errors import Refusal
from core.jobs.local import MemoryContext, run_job
from core.networks import backprop, bulk
from core.networks.circuit import evaluate
from core.networks.description import Network, NetworkConventions
from core.networks.wiring import wire

SIGMOID = {"activation": "sigmoid", "bias": "added"}
UNIT = {"layers": [{"weights": [[1, 1]], "biases": [1]}]}


def run(network, context=None, **params):
    return run_job("network.run", {"network": network, **params}, context)


def graph(inputs, units, links):
    return {
        "inputs": list(inputs),
        "units": [{"name": name} for name in units],
        "links": [{"from": a, "to": b, "weight": weight} for (a, b), weight in links.items()],
    }


def circuit_of(network, **conventions):
    return wire(Network.model_validate(network), NetworkConventions(**conventions))


def random_network(rng, activations, number):
    names = ["a", "b", "c", *"pqrst"]
    units = [{"name": n, "bias": number(), "activation": rng.choice(activations)} for n in "tsrqp"]
    links = [
        {"from": source, "to": target, "weight": number()}
        for source, target in itertools.combinations(names, 2)
        if target not in "abc" and rng.random() < 0.7
    ]
    return {"inputs": names[:3], "units": units, "links": links, "outputs": ["t", "r"]}


def test_the_five_unit_example_is_its_formula():
    w = {"13": 0.5, "23": -1, "14": 2, "24": 0.25, "35": 3, "45": -2}
    result = run(graph("12", "543", w), conventions=SIGMOID, inputs=[[1, 2]])

    def g(x):
        return 1 / (1 + math.exp(-x))

    a5 = g(w["35"] * g(w["13"] + w["23"] * 2) + w["45"] * g(w["14"] + w["24"] * 2))
    assert float(result["evaluations"][0]["outputs"][0]) == pytest.approx(a5, abs=1e-15)
    assert (result["output_names"], result["exact"]) == (["5"], False)


@pytest.mark.parametrize(
    ("conventions", "table"),
    [({}, "0111"), ({"on_zero": "silent"}, "0001"), ({"bias": "added"}, "1111")],
)
def test_conventions_decide_what_the_slides_and_computes(conventions, table):
    unit = {"layers": [{"weights": [[0.5, 0.5]], "biases": [0.5]}]}
    result = run(unit, conventions=conventions)
    assert result["truth_table"] == table
    assert result["conventions"].items() >= conventions.items()


def test_tenths_add_up_exactly():
    unit = {"layers": [{"weights": [[0.1, 0.2]], "biases": [0.3]}]}
    assert run(unit, conventions={"on_zero": "silent"})["truth_table"] == "0000"
    assert run(unit, inputs=[[1, 1]])["evaluations"][0]["nets"] == {"y": "0"}


def test_signed_truth_tables_and_their_rows():
    conventions, context = {"activation": "sign", "on_zero": "silent"}, MemoryContext()
    assert run(UNIT, context, conventions=conventions, truth_table="-1/1")["truth_table"] == "0001"
    assert context.rows[1] == {"row": 1, "inputs": ["-1", "1"], "outputs": ["-1"]}


def test_layers_and_links_combine():
    xor = {
        "layers": [{"weights": [[1, 1]], "biases": [2]}, {"weights": [[-2]], "biases": [1]}],
        "links": [{"from": x, "to": "y", "weight": 1} for x in ("x1", "x2")],
    }
    assert run(xor | {"outputs": ["y", "h1"]})["truth_tables"] == {"y": "0110", "h1": "0001"}


def test_a_network_that_orders_integers_can_fail_between_them():
    steps = [[-1, 1, 0, 0], [0, -1, 1, 0], [0, 0, -1, 1]]
    layers = [{"weights": steps, "biases": [0.5] * 3}, {"weights": [[1, 1, 1]], "biases": [3]}]
    result = run({"layers": layers}, inputs=[[0, 1, 2, 3], [0, 0.25, 1, 2]])
    assert [one["outputs"] for one in result["evaluations"]] == [["1"], ["0"]]


@pytest.mark.parametrize("scale", [1, 2**50, 10**40])
@pytest.mark.parametrize("activations", ["step sign relu linear", "step relu sigmoid tanh linear"])
def test_bulk_evaluation_agrees_with_one_point_at_a_time(scale, activations, monkeypatch):
    monkeypatch.setattr(bulk, "_BLOCK_POINTS", 5)
    rng = random.Random(scale)
    axes = [[0, 1], [Fraction(-1, 3), 0, Fraction(1, 2)], [-1, 2]]

    def number():
        return Fraction(rng.randint(-3, 3) * scale + rng.randint(0, 1), rng.randint(1, 3) * scale)

    for _ in range(15):
        network = random_network(rng, activations.split(), number)
        circuit = circuit_of(network, on_zero=rng.choice(["fires", "silent"]))
        found = [column.values() for column in bulk.GridPlan(circuit, axes).run()]
        outputs = [evaluate(circuit, point).outputs for point in itertools.product(*axes)]
        for values, expected in zip(found, zip(*outputs, strict=True), strict=True):
            is_rounded = isinstance(expected[0], float)
            assert values == (pytest.approx(expected, abs=1e-12) if is_rounded else list(expected))


@pytest.mark.parametrize("activation", ["relu", "sign", "tanh"])
def test_wide_layers_agree_with_one_point_at_a_time(activation):
    rng, axes = random.Random(0), [[-1, Fraction(1, 3), 2], [0, Fraction(5, 7)]]
    layers = [
        {"weights": [[rng.randint(-4, 4) / 2 for _ in range(inputs)] for _ in range(units)]}
        for inputs, units in itertools.pairwise([2, 37, 17, 3])
    ]
    circuit = circuit_of({"layers": layers}, activation=activation)
    found = zip(*(column.values() for column in bulk.GridPlan(circuit, axes).run()), strict=True)
    for values, point in zip(found, itertools.product(*axes), strict=True):
        expected = evaluate(circuit, point).outputs
        assert values == (pytest.approx(expected, abs=1e-12) if activation == "tanh" else expected)


def test_a_truth_table_of_sixteen_inputs_sees_the_last_digit():
    big = 10**30
    unit = {"layers": [{"weights": [[big] * 15 + [big + 1]], "biases": [8 * big + 1]}]}
    expected = "".join("01"[row.bit_count() + row % 2 > 8] for row in range(1 << 16))
    assert run(unit, truth_table=True)["truth_table"] == expected


def test_a_surface_is_indexed_by_its_axes_in_their_order():
    unit = {"layers": [{"weights": [[1, 10, 100]], "activation": "linear"}]}
    axes = [
        {"input": "x3", "from": 0, "to": 1, "points": 2},
        {"input": "x1", "from": 0, "to": 1, "points": 3},
    ]
    result = run(unit, context := MemoryContext(), grid={"axes": axes, "fixed": {"x2": 2}})
    assert result["surfaces"] == {"y": [[20, 20.5, 21], [120, 120.5, 121]]}
    assert {"row": 3, "inputs": ["1/2", "2", "1"], "outputs": ["241/2"]} in context.rows


def test_one_backpropagation_step_with_a_link_that_skips_a_layer():
    links = {"MA": 1, "MB": -2, "SB": 5, "GC": 3, "AC": -2, "BC": 1}
    lesson = {"examples": [{"inputs": [1, 0, 1], "targets": [0]}]}
    result = run(graph("MSG", "ABC", links), conventions=SIGMOID, backprop=lesson)
    [sweep] = result["steps"][0]["examples"]
    assert float(sweep["outputs"][0]) == pytest.approx(0.8398464137, abs=1e-10)
    assert float(sweep["deltas"]["C"]) == pytest.approx(2.8870369493 - 3, abs=1e-10)
    expected = [1.0444197676, -2.0118603957, 5, 2.8870369493, -2.0825826073, 0.9865344743]
    found = {w["from"] + w["to"]: float(w["weight"]) for w in result["weights"]}
    assert found == pytest.approx(dict(zip(links, expected, strict=True)), abs=1e-10)


def test_two_steps_with_momentum():
    layers = [{"weights": [[0.1, 0.1]], "biases": [0.1]}, {"weights": [[0.1]], "biases": [0.1]}]
    examples = [{"inputs": [1, 0], "targets": [1]}, {"inputs": [0, 1], "targets": [0]}]
    lesson = {"examples": examples, "rate": 0.3, "momentum": 0.9}
    result = run({"layers": layers}, conventions=SIGMOID, backprop=lesson)
    expected = [0.101617, 0.098799, 0.100416, 0.113474, 0.124522]
    assert [float(w["weight"]) for w in result["weights"]] == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("loss", ["half_squared", "squared", "cross_entropy"])
@pytest.mark.parametrize(("bias", "batch"), [("added", "sum"), ("subtracted", "mean")])
def test_gradients_match_finite_differences(loss, bias, batch):
    rng = random.Random(loss + bias)
    network = random_network(rng, ["sigmoid", "tanh", "relu", "linear"], lambda: rng.gauss(0, 1))
    for unit in network["units"]:
        unit.update({"activation": "sigmoid"} if unit["name"] in "tr" else {})
    examples = [{"inputs": [1, -2, 3], "targets": [1, 0]}, {"inputs": [0, 1, 1], "targets": [0, 1]}]

    def total_loss():
        circuit = circuit_of(network, bias=bias)
        h = np.array([evaluate(circuit, example["inputs"]).outputs for example in examples])
        y = np.array([example["targets"] for example in examples])
        terms = -np.log(np.where(y, h, 1 - h)) if loss == "cross_entropy" else (y - h) ** 2
        return terms.sum() / (1 + (loss == "half_squared")) / (1 + (batch == "mean"))

    lesson = backprop.Backprop.model_validate({"examples": examples, "loss": loss, "batch": batch})
    [step] = backprop.steps(circuit_of(network, bias=bias), lesson)
    assert step.loss == pytest.approx(total_loss())
    places = [((None, unit["name"]), unit, "bias") for unit in network["units"]]
    places += [((link["from"], link["to"]), link, "weight") for link in network["links"]]
    for name, holder, key in places:
        value, losses = holder[key], []
        for nudge in (1e-5, -1e-5, 0):
            holder[key] = value + nudge
            losses.append(total_loss())
        assert step.gradient[name] == pytest.approx((losses[0] - losses[1]) / 2e-5, abs=1e-6)


LESSON = {"examples": [{"inputs": [1, 1], "targets": [0]}]}
LINEAR = {"activation": "linear"}
AXIS = {"input": "x1", "from": 0, "to": 1}


@pytest.mark.parametrize(
    ("network", "params", "field", "words"),
    [
        ({}, {}, "network", "at least one unit"),
        (graph("x", "ab", {"ab": 1, "ba": 1}), {}, "network.links", "has no delay"),
        (graph("x", "a", {"za": 1}), {}, "network.links[0].from", "no 'z'"),
        (graph("x", "a", {"ax": 1}), {}, "network.links[0].to", "is an input"),
        (graph("x", "x", {}), {}, "network.units[0].name", "names two"),
        (UNIT | {"inputs": 3}, {}, "network.layers[0].weights[0]", "needs 3"),
        (UNIT | {"outputs": ["y", "y"]}, {}, "network.outputs", "twice"),
        (
            UNIT | {"links": [{"from": "x1", "to": "y", "weight": 1}]},
            {},
            "network.links[0]",
            "already",
        ),
        ({"layers": [{"weights": [[1]], "biases": []}]}, {}, "network.layers[0].biases", "needs 1"),
        ({"layers": [{"recurrent": [[1]]}]}, {}, "network", "network.simulate"),
        ({"layers": [{"weights": [[1] * 21]}]}, {}, "truth_table", "20 inputs"),
        (UNIT, {"conventions": {"on_zero": "keeps"}}, "conventions.on_zero", "no state"),
        (UNIT, {"inputs": [[1, 1], [1]]}, "inputs[1]", "2 inputs"),
        (UNIT, {"grid": {"axes": [AXIS]}}, "grid", "x1, x2"),
        (UNIT, {"backprop": LESSON}, "network", "no gradient"),
        (
            UNIT,
            {"backprop": LESSON | {"epochs": 999, "rate": 9}, "conventions": LINEAR},
            "",
            "range",
        ),
        ({"layers": [{"weights": [["1e999"]]}]}, {"conventions": SIGMOID}, "", "range"),
        ({"layers": [{"weights": [["1e999"]]}] * 5}, {"conventions": LINEAR}, "network", "digits"),
    ],
)
def test_refusals_name_the_field(network, params, field, words):
    with pytest.raises(Refusal, match=words) as refusal:
        run(network, **params)
    assert refusal.value.field == field


def test_one_question_at_a_time():
    with pytest.raises(ValidationError, match="only one of"):
        run(UNIT, inputs=[[0, 0]], truth_table=True)
