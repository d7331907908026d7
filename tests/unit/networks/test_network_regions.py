"""A network's regions against a solver that works in fractions, and against known counts."""

import random
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
import z3

from core.base.errors import Refusal
from core.base.shards import Shard
from core.jobs.catalogue import KINDS
from core.jobs.local import MemoryContext, run_job
from core.networks.regions import count, piecewise, walk

KIND = KINDS["network.regions"]
RELU = {"activation": "relu", "bias": "added"}


def drawn(sizes, seed=1):
    """Normal weights, rounded to multiples of 2^-16."""
    draw, layers = np.random.default_rng(seed), []
    for before, size in pairwise(sizes):
        weights, biases = (
            draw.normal(0, np.sqrt(2 / before), (size, before)),
            draw.normal(0, 0.3, size),
        )
        exact = np.vectorize(lambda x: Fraction(round(x * 2**16), 2**16), [object])
        layers.append({"weights": exact(weights).tolist(), "biases": exact(biases).tolist()})
    layers[-1]["activation"] = "linear"
    return {"network": {"layers": layers}, "conventions": RELU}


def regions(params, context=None, **more):
    return run_job(KIND.name, params | more, context)


def after_each_layer(result):
    return [int(layer["regions"]) for layer in result["layers"]]


def outputs_at_point(row):
    point = np.array(list(map(Fraction, row["point"])))
    weights = np.array([list(map(Fraction, each)) for each in row["weights"]])
    return list(weights @ point + list(map(Fraction, row["biases"])))


def by_solver(layers, box, on_zero):
    """Tries each unit's two open sides in turn. A form is its coefficients, then a constant."""
    dimension, solver = len(layers[0]["weights"][0]), z3.SimpleSolver()
    point, counts = z3.RealVector("x", dimension), [0] * (len(layers) - 1)
    solver.add(
        *(z3.And(low < x, x < high) for x, (low, high) in zip(point, box or (), strict=False))
    )
    one = np.array([0] * dimension + [1], object)

    def extend(depth, inputs, outputs):
        layer = layers[depth]
        if (unit := len(outputs)) == len(layer["weights"]):
            counts[depth] += 1
            return extend(depth + 1, np.array(outputs), []) if depth + 1 < len(counts) else None
        net = np.array(layer["weights"][unit], object) @ inputs + layer["biases"][unit] * one
        value = z3.Sum([z3.RealVal(a) * x for a, x in zip(net, [*point, 1], strict=True)])
        is_cut = layer["activation"] != "linear" and any(net)
        for side in (-1, 1) if is_cut else (0,):
            solver.push()
            solver.add(*[side * value > 0] * is_cut)
            if solver.check() == z3.sat:
                fires = side > 0 or (side == 0 and on_zero == "fires")
                results = {
                    "linear": net,
                    "relu": net * (side > 0),
                    "step": one * fires,
                    "sign": one * (2 * fires - 1),
                }
                extend(depth, inputs, [*outputs, results[layer["activation"]]])
            solver.pop()
        return None

    extend(0, np.eye(dimension, dimension + 1, dtype=int).astype(object), [])
    return counts


@pytest.mark.parametrize("seed", range(40))
def test_degenerate_networks_have_the_regions_that_a_solver_finds(seed, monkeypatch):
    """Small whole weights make dead units, repeated units and hyperplanes through one point."""
    draw = random.Random(seed)
    monkeypatch.setattr(piecewise, "STAGE_REGIONS", draw.choice([8, 10**5]))
    monkeypatch.setattr(walk, "_BATCH_CONES", draw.choice([2, 4096]))
    sizes = [draw.randint(1, 4), *draw.choices([2, 3, 4], k=draw.randint(1, 3)), 1]
    numbers = draw.choice([[-1, 0, 1], [-2, -1, 0, 1, 2], [Fraction(k, 7) for k in range(-20, 21)]])
    layers = [
        {
            "weights": [draw.choices(numbers, k=before) for _ in range(size)],
            "biases": draw.choices(numbers, k=size),
            "activation": draw.choice(["relu"] * 6 + ["step", "sign", "linear"]),
        }
        for before, size in pairwise(sizes)
    ]
    box, on_zero = draw.choice([None, [[-1, 2]] * sizes[0]]), draw.choice(["fires", "silent"])
    params = {"network": {"layers": layers}, "conventions": {"bias": "added", "on_zero": on_zero}}
    result = regions(params, context := MemoryContext(), box=box, list_regions=True)
    assert after_each_layer(result) == by_solver(layers, box, on_zero)
    assert all(int(layer["regions"]) <= int(layer["bound"]) for layer in result["layers"])
    assert len({row["sides"] for row in context.rows}) == int(result["regions"])
    points = [row["point"] for row in context.rows]
    for row, run in zip(
        context.rows,
        run_job("network.run", params | {"inputs": points})["evaluations"],
        strict=True,
    ):
        nets = {name: Fraction(net) for name, net in run["nets"].items()}
        assert row["sides"] == "".join(
            "-0+"[1 + (nets[u] > 0) - (nets[u] < 0)] for u in result["units"]
        )
        assert outputs_at_point(row) == [nets["y"]]


@pytest.mark.parametrize(
    ("sizes", "box", "expected"),
    [
        ([2, 16, 16, 1], [[-1, 1]] * 2, 380),
        ([2, 16, 16, 1], None, 500),
        ([3, 12, 12, 1], None, 2630),
        ([4, 10, 10, 1], None, 6496),
    ],
)
def test_counts_that_other_tools_reach(sizes, box, expected):
    assert regions(drawn(sizes), box=box)["regions"] == str(expected)


@pytest.mark.parametrize("sizes", [[2, 60, 1], [3, 25, 1], [6, 12, 1], [9, 10, 1], [30, 5, 1]])
def test_one_hidden_layer_has_the_regions_of_its_hyperplanes(sizes):
    params = drawn(sizes)
    hidden = params["network"]["layers"][0]
    rows = [[*row, -bias] for row, bias in zip(hidden["weights"], hidden["biases"], strict=True)]
    assert regions(params)["regions"] == run_job("regions.count", {"hyperplanes": rows})["regions"]


def test_tent_maps_double_the_pieces():
    tents = [{"weights": [[1], [1]]}, *[{"weights": [[2, -4], [2, -4]]}] * 7]
    layers = [tent | {"biases": [0, -0.5]} for tent in tents] + [{"weights": [[2, -4]]}]
    result = regions({"network": {"layers": layers}, "conventions": RELU}, box=[[0, 1]])
    assert after_each_layer(result) == [2**k for k in range(1, 9)]


@pytest.mark.parametrize(
    ("gap", "expected"), [("0", "6"), ("1e-13", "7"), ("1e-40", "7"), ("1e-400", "7")]
)
def test_a_region_too_small_for_doubles_is_found(gap, expected):
    hidden = {
        "weights": [[1, 0], [0, 1], [1, 1]],
        "biases": [0.1, 0.2, Fraction(3, 10) + Fraction(gap)],
    }
    params = {"network": {"layers": [hidden, {"weights": [[1, 1, 1]]}]}}
    assert regions(params, box=[[-1, 1]] * 2)["regions"] == regions(params)["regions"] == expected


def test_huge_and_tiny_scales_change_nothing():
    for scale in (Fraction(10) ** 400, Fraction(10) ** -400, Fraction(10) ** -158):
        params = drawn([2, 5, 5, 1])
        expected, (first, second, _) = regions(params)["regions"], params["network"]["layers"]
        first["weights"], first["biases"] = (
            (np.array(first[k]) * scale).tolist() for k in ("weights", "biases")
        )
        second["weights"] = (np.array(second["weights"]) / scale).tolist()
        assert regions(params)["regions"] == expected


def test_links_may_skip_layers_and_outputs_may_split():
    links = [("x1", "a", 1), ("a", "b", 2), ("x2", "b", -1), ("b", "y", 1), ("x1", "y", 1)]
    network = {
        "inputs": 2,
        "units": [{"name": "a"}, {"name": "b"}, {"name": "y", "bias": -1}],
        "links": [{"from": source, "to": to, "weight": weight} for source, to, weight in links],
    }
    params = {"network": network, "conventions": RELU}
    assert after_each_layer(regions(params)) == [2, 4]
    assert after_each_layer(regions(params, split_outputs=True)) == [2, 4, 7]


def test_a_plane_and_a_flat_box_are_slices():
    params = drawn([3, 8, 8, 1])
    flat = regions(params, box=[[0, 2], [0, 4], [1, 1]])
    sliced = regions(params, plane=[[0, 0, 1], [2, 0, 1], [0, 4, 1]], box=[[0, 1], [0, 1]])
    assert flat["layers"] == sliced["layers"] and sliced["coordinates"] == ["s", "t"]
    assert int(flat["regions"]) > 10


def test_any_cuts_and_interruptions_give_the_same_counts(monkeypatch):
    raw = drawn([3, 7, 6, 5, 1])
    whole, params, draw = regions(raw), KIND.params.model_validate(raw), random.Random(0)
    monkeypatch.setattr(walk, "_BATCH_CONES", 16)
    monkeypatch.setattr(count.NetworkCount, "deadline_seconds", 0)
    cuts = {(*draw.choices((0, 1), k=draw.randint(1, 17)), 1) for _ in range(6)}
    shards = [Shard({"start": a, "stop": b}, 30) for a, b in pairwise([(0,), *sorted(cuts), (2,)])]
    monkeypatch.setattr("core.regions.stretches.MOST_SHARDS", 2)
    entries = []
    while shards:
        counted = KIND.count(params, shards.pop(), MemoryContext())
        entries += [counted.entry] if counted.entry else []
        shards += counted.rest
    assert len(entries) > 20 and KIND.merge(params, entries).model_dump() == whole
    with pytest.raises(Refusal, match="gap or overlap"):
        KIND.merge(params, entries[1:])


def test_an_estimate_is_near_the_count():
    found = regions(drawn([2, 64, 64, 64, 1]), box=[[-1, 1]] * 2, estimate=True)["expected_count"]
    assert abs(float(found["value"]) - 12610) < 4 * float(found["standard_error"]) < 4000


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_stored_model_is_affine_in_each_region_in_its_datas_units(task):
    context, draw = MemoryContext(), np.random.default_rng(0)
    rows = (draw.normal(size=(80, 2)) * [300, 0.01] + [5000, 1]).round(4)
    values = np.abs(rows[:, 0] - 5000) + 1e4 * rows[:, 1]
    labels = (
        values.round(2).tolist() if task == "regression" else (values > 10250).astype(int).tolist()
    )
    model = {"type": "mlp", "hidden": [6, 5], "epochs": 60}
    asked = {
        "dataset": {"rows": rows.tolist(), "labels": labels},
        "model": model,
        "test_fraction": 0,
    }
    model_id = run_job("train", asked, context)["model_id"]
    context.rows.clear()
    box = [[4000, 6000], ["0.97", "1.03"]]
    result = regions({"model": model_id}, context, box=box, list_regions=True)
    corners = [[4000, 0.97], [6000, 0.97], [4000, 1.03]]
    assert (
        regions({"model": model_id}, context, plane=corners, box=[[0, 1]] * 2)["layers"]
        == result["layers"]
    )
    points = [[float(Fraction(x)) for x in row["point"]] for row in context.rows]
    outputs = [outputs_at_point(row) for row in context.rows]
    nets = [float(each[-1] - each[0] * (len(each) > 1)) for each in outputs]
    asked = {"model": model_id, "rows": points, "probabilities": task != "regression"}
    answer = run_job("predict", asked, context)
    found = (
        answer["predictions"]
        if task == "regression"
        else [row[1] for row in answer["probabilities"]]
    )
    expected = nets if task == "regression" else 1 / (1 + np.exp(-np.array(nets)))
    assert len(points) > 10 and list(map(float, found)) == pytest.approx(
        expected, rel=1e-3, abs=1e-4
    )


@pytest.mark.parametrize(
    ("changes", "field", "words"),
    [
        ({"conventions": {"activation": "tanh"}}, "network", "h1 is tanh, which is smooth"),
        ({"box": [[0, 1]]}, "box", "x1, x2: 2 in all"),
        ({"box": [[0, 1], [2, 1]]}, "box[1]", "swap"),
        ({"box": [[0, 0], [1, 1]]}, "box", "no input can vary"),
        ({"plane": [[0, 0], [1, 1], [2, 2]]}, "plane", "one line"),
        ({"plane": [[0], [1], [2]]}, "plane[0]", "2 inputs"),
        ({"network": None, "conventions": {}, "model": "gone"}, "model", "no model"),
        (drawn([40, 60, 1]), "", "ask for a `plane`"),
        (drawn([5, 80, 1]) | {"list_regions": True}, "", "MB of rows"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(changes, field, words):
    with pytest.raises(Refusal, match=words) as refused:
        regions(drawn([2, 3, 1]) | changes)
    assert refused.value.field == field
