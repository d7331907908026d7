import itertools
from fractions import Fraction

import numpy as np
import pytest

from core.base.errors import Refusal
from core.jobs.local import run_job
from core.networks.description import Network, NetworkConventions
from core.networks.recurrent import Machine
from core.networks.wiring import wire

PATTERN = (1, -1, 1, -1, -1)
HOPFIELD = {
    "layers": [
        {
            "recurrent": [
                [f"{a * b * (i != j)}/5" for j, b in enumerate(PATTERN)]
                for i, a in enumerate(PATTERN)
            ]
        }
    ]
}
SIGNS = {"activation": "sign", "on_zero": "keeps"}
NOR_LATCH = {
    "inputs": ["set", "reset"],
    "layers": [{"weights": [[0, -1], [-1, 0]], "recurrent": [[0, -1], [-1, 0]], "biases": [0, 0]}],
}


def simulate(network, **params):
    return run_job("network.simulate", {"network": network, **params})


def numbers(states):
    return [tuple(map(Fraction, state)) for state in states]


def column(result, name):
    return [step[name] for step in result["steps"]]


def blinker(delay):
    return {
        "units": [{"name": "a"}],
        "links": [{"from": "a", "to": "a", "weight": -1, "delay": delay}],
    }


def test_a_flip_flop_remembers_its_last_pulse():
    inputs = [[1, 0]] * 2 + [[0, 0]] * 2 + [[0, 1]] * 2 + [[0, 0]]
    result = simulate(NOR_LATCH, start=[0, 1], inputs=inputs)
    assert "".join(state[0] for state in column(result, "state")) == "00111000"
    assert (result["outcome"], result["fixed_point"]) == ("fixed_point", ["0", "1"])


def test_a_latch_races_only_when_its_units_update_together():
    def attractors(update):
        found = simulate(NOR_LATCH, inputs=[[0, 0]], update=update, explore="all")["exploration"]
        return [(one["type"], numbers(one["states"]), one["basin"]) for one in found["attractors"]]

    assert attractors("synchronous") == [
        ("cycle", [(0, 0), (1, 1)], 2),
        ("fixed_point", [(0, 1)], 1),
        ("fixed_point", [(1, 0)], 1),
    ]
    assert attractors("asynchronous") == [
        ("fixed_point", [(0, 1)], 3),
        ("fixed_point", [(1, 0)], 3),
    ]


@pytest.mark.parametrize("delay", [1, 2, 7])
def test_an_oscillators_period_is_twice_its_delay(delay):
    result = simulate(blinker(delay))
    assert (result["outcome"], result["period"], result["settled_at"]) == ("cycle", 2 * delay, 0)
    assert result["cycle"] == [["0"]] + [["1"]] * delay + [["0"]] * (delay - 1)


def test_a_delayed_input_arrives_late():
    echo = {"inputs": 1, "units": [{"name": "y", "activation": "linear"}]}
    echo["links"] = [{"from": "x1", "to": "y", "weight": "1/2", "delay": 2}]
    result = simulate(echo, inputs=[[1], [4], [0]], steps=6)
    assert [y for [y] in column(result, "outputs")] == ["0", "0", "0", "1/2", "2", "0", "0"]


def test_a_recurrent_adder_adds():
    hidden = {"weights": [[1, 1]] * 3, "recurrent": [[0, 1, 0]] * 3, "biases": [-0.5, -1.5, -2.5]}
    adder = {"layers": [hidden, {"weights": [[1, -1, 1]], "biases": [-0.5]}]}
    for a, b in itertools.product(range(8), repeat=2):
        bits = [[a >> place & 1, b >> place & 1] for place in range(4)]
        result = simulate(adder, conventions={"bias": "added", "on_zero": "silent"}, inputs=bits)
        assert int("".join(y for [y] in column(result, "outputs")[4:0:-1]), 2) == a + b


def test_hopfield_recall_has_two_legal_paths():
    start, between = (1, 1, 1, 1, -1), {(1, -1, 1, 1, -1), (1, 1, 1, -1, -1)}
    machine = Machine(wire(Network.model_validate(HOPFIELD), NetworkConventions(**SIGNS)))
    assert set(machine.moves(start).values()) == between
    assert all(list(machine.moves(state).values()) == [PATTERN] for state in between)
    assert machine.moves(PATTERN) == {}
    asked = {"conventions": SIGNS, "start": list(start), "update": "asynchronous"}
    runs = [simulate(HOPFIELD, **asked, order="random", seed=seed) for seed in range(8)]
    paths = {tuple(numbers(column(run, "state"))) for run in runs}
    assert paths == {(start, state, PATTERN) for state in between}
    assert column(runs[0], "energy") == ["2/5", "-2/5", "-2"]
    found = simulate(HOPFIELD, **asked, explore="reachable")["exploration"]
    assert (found["states"], len(found["transitions"])) == (4, 4)
    assert [numbers(one["states"]) for one in found["attractors"]] == [[PATTERN]]


def test_an_order_that_skips_the_wrong_units_stalls():
    result = simulate(
        HOPFIELD, conventions=SIGNS, start=[1, 1, 1, 1, -1], update="asynchronous", order=["y2"]
    )
    assert (result["outcome"], result["fixed_point"]) == ("stalled", None)


def test_attractors_agree_with_iterating_a_matrix():
    rng = np.random.default_rng(0)
    for _ in range(10):
        weights, biases = rng.integers(-2, 3, (5, 5)), rng.integers(-1, 2, 5)
        basins = {}
        for state in itertools.product((0, 1), repeat=5):
            path = [state]
            for _ in range(64):
                path.append(tuple((weights @ path[-1] >= biases).astype(int).tolist()))
            basins[frozenset(path[32:])] = basins.get(frozenset(path[32:]), 0) + 1
        network = {"layers": [{"recurrent": weights.tolist(), "biases": biases.tolist()}]}
        found = simulate(network, explore="all")["exploration"]["attractors"]
        assert {frozenset(numbers(one["states"])): one["basin"] for one in found} == basins


def test_asynchronous_updates_never_raise_the_energy():
    rng = np.random.default_rng(1)
    for activation in ("step", "sign") * 3:
        upper = np.triu(rng.integers(-3, 4, (8, 8)), 1)
        layer = {"recurrent": (upper + upper.T).tolist(), "biases": rng.integers(-2, 3, 8).tolist()}
        conventions = {"activation": activation, "on_zero": "keeps"}
        result = simulate({"layers": [layer]}, conventions=conventions, update="asynchronous")
        energies = list(map(Fraction, column(result, "energy")))
        assert energies == sorted(energies, reverse=True)
        assert result["outcome"] == "fixed_point"


def test_a_damped_oscillation_is_a_fixed_point():
    result = simulate({"layers": [{"recurrent": [[-0.9]], "activation": "tanh"}]}, start=[1])
    assert (result["outcome"], result["exact"]) == ("fixed_point", False)
    assert abs(result["fixed_point"][0]) < 1e-9


def test_a_counter_never_settles():
    result = simulate({"layers": [{"recurrent": [[1]], "biases": [-1], "activation": "linear"}]})
    assert (result["outcome"], result["final_state"]) == ("unsettled", ["1000"])


@pytest.mark.parametrize(
    ("network", "params", "field"),
    [
        (blinker(0), {}, "network.links"),
        (blinker(2), {"update": "asynchronous"}, "network.links"),
        (blinker(1), {"start": [-1]}, "start"),
        (blinker(1), {"start": {"b": 1}}, "start"),
        (blinker(1), {"order": "random"}, "order"),
        (blinker(1), {"update": "asynchronous", "order": ["a", "b"]}, "order[1]"),
        (blinker(17), {"explore": "all"}, "explore"),
        (blinker(1), {"explore": "all", "conventions": {"activation": "tanh"}}, "explore"),
        (blinker(1000), {"steps": 10**6}, "steps"),
        (NOR_LATCH, {}, "inputs"),
    ],
)
def test_refusals_name_the_field(network, params, field):
    with pytest.raises(Refusal) as refusal:
        simulate(network, **params)
    assert refusal.value.field == field


def test_fractions_cannot_grow_without_bound():
    with pytest.raises(Refusal, match="beyond 4000 digits"):
        simulate({"layers": [{"recurrent": [["1e-100"]], "activation": "linear"}]}, start=[1])
