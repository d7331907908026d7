import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from core.jobs.local import MemoryContext, run_job
from core.learning.tree import tree as trees
from core.learning.tree.tree import SplitRule, classify, grow, information_gains


def train(dataset, context=None, **settings):
    params = {"dataset": dataset, "model": {"type": "tree", **settings}, "test_fraction": 0}
    return run_job("train", params, context)


def floats(gains):
    return {name: float(gain) for name, gain in gains.items()}


def likelihood(labels):
    """2^(−rows × entropy), exactly."""
    return math.prod(Fraction(count, len(labels)) ** count for count in Counter(labels).values())


def exact_tree(inputs, categorical, labels, parent=0):
    """A recursive learner in fractions. It gives a function from a row to its class."""
    counts = Counter(labels.tolist())
    label = max(sorted(counts), key=lambda it: (counts[it], it == parent))
    best, chosen = 0, None
    for index, column in enumerate(inputs.T if len(counts) > 1 else ()):
        known = ~np.isnan(column)
        values = np.unique(column[known])
        cuts = [None] * (len(values) > 1) if categorical[index] else (values[1:] + values[:-1]) / 2
        for cut in cuts if len(set(labels[known])) > 1 else ():
            keys = column if cut is None else column > cut
            parts = [labels[known & (keys == key)].tolist() for key in np.unique(keys[known])]
            gain = math.prod(map(likelihood, parts)) / likelihood(labels[known].tolist())
            if gain > best:
                best, chosen = gain, (index, cut, keys, known)
    if chosen is None:
        return lambda _: label
    index, cut, keys, known = chosen
    sizes = Counter(keys[known].tolist())
    largest = max(sorted(sizes), key=sizes.get)
    keys = np.where(known, keys, largest)
    below = {k: exact_tree(inputs[keys == k], categorical, labels[keys == k], label) for k in sizes}

    def answer(row):
        value = row[index]
        key = largest if np.isnan(value) else value if cut is None else value > cut
        return below[key](row) if key in below else label

    return answer


@pytest.mark.parametrize("seed", range(25))
def test_trees_equal_those_of_a_learner_in_exact_fractions(seed, monkeypatch):
    monkeypatch.setattr(trees, "_CELLS_IN_A_CALL", [50, 10**6][seed % 2])
    random = np.random.default_rng(seed)
    rows, classes = (300 if seed == 0 else random.integers(2, 60)), random.integers(2, 6)
    inputs = random.integers(random.integers(1, 7, 5), size=(rows + 300, 5)).astype(float)
    inputs[random.random(inputs.shape) < 0.15 * (seed % 3)] = np.nan
    categorical, labels = (
        random.random(5) < 0.5,
        random.integers(classes, size=rows, dtype=np.int32),
    )
    tree = grow(inputs[:rows], categorical, labels, classes, SplitRule())
    oracle = exact_tree(inputs[:rows], categorical, labels)
    assert classify(tree, inputs).tolist() == list(map(oracle, inputs))


def test_a_shallow_tree_predicts_as_scikit_learns():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(3000, 6)).astype(np.float32).astype(float)
    labels = (inputs[:, :3] + random.normal(size=(3000, 3))).argmax(axis=1).astype(np.int32)
    tree = grow(inputs[:2000], np.zeros(6, bool), labels[:2000], 3, SplitRule(max_depth=4))
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=4).fit(
        inputs[:2000], labels[:2000]
    )
    assert (classify(tree, inputs) == peer.predict(inputs)).all()


def test_the_textbooks_restaurant_tree():
    nodes = train("restaurant")["details"]["nodes"]
    gains = floats(nodes[0]["gains"])
    assert (gains["Patrons"], gains["Type"]) == (pytest.approx(0.540852, abs=1e-6), 0)
    assert gains["Hungry"] == gains["Price"] == pytest.approx(0.19571, abs=1e-6)
    tests = [node["attribute"] for node in nodes if "attribute" in node]
    assert tests == ["Patrons", "Hungry", "Type", "Fri/Sat"]
    assert nodes[nodes[0]["branches"]["None"]]["label"] == "No"


def test_the_textbooks_exercise_splits_on_a2_and_then_a1():
    rows = [[1, 0, 0], [1, 0, 1], [0, 1, 0], [1, 1, 1], [1, 1, 0]]
    dataset = {"rows": rows, "labels": [0, 0, 0, 1, 1], "features": ["A1", "A2", "A3"]}
    nodes = train(dataset)["details"]["nodes"]
    expected = {"A1": 0.1710, "A2": 0.4200, "A3": 0.0200}
    assert floats(nodes[0]["gains"]) == pytest.approx(expected, abs=5e-5)
    assert [node["attribute"] for node in nodes if "attribute" in node] == ["A2", "A1"]


def test_the_same_rows_give_the_same_tree_in_any_order():
    random = np.random.default_rng(0)
    rows, labels = random.integers(3, size=(80, 6)), random.integers(3, size=80)
    orders = [random.permutation(80) for _ in range(3)]
    first, *others = (
        train({"rows": rows[order].tolist(), "labels": labels[order].tolist()})["details"]
        for order in orders
    )
    assert others == [first, first]


def test_an_empty_row_of_another_class_does_not_peel_off_the_others_one_by_one():
    rows = [[size] for size in range(200)] + [[None]]
    result = train({"rows": rows, "labels": ["a"] * 200 + ["b"]})
    assert result["details"]["size"] == 1


def test_gaps_lower_a_gain_by_their_share_and_do_not_act_as_a_value():
    inputs = np.array([[0, 0], [1, 0], [np.nan, np.nan], [np.nan, np.nan]])
    gains = information_gains(inputs, np.array([False, True]), np.array([0, 1, 1, 1], np.int32))
    assert gains == {0: 0.5}


@pytest.mark.parametrize(
    ("settings", "size", "root"),
    [
        ({}, 7, "x1"),
        ({"ties": "last"}, 7, "x2"),
        ({"max_depth": 1}, 3, "x1"),
        ({"min_rows": 3}, 3, "x1"),
        ({"zero_gain": "leaf"}, 1, None),
        ({"min_gain": 0.1}, 1, None),
    ],
)
def test_the_conventions_of_courses_on_xor(settings, size, root):
    details = train("xor", **settings)["details"]
    assert (details["size"], details["nodes"][0].get("attribute")) == (size, root)


def test_thresholds_part_neighbouring_doubles_and_the_largest():
    values = [-1.7e308, 1.0, math.nextafter(1, 2), 1.6e308, 1.7e308]
    assert train({"rows": [[x] for x in values], "labels": [0, 1, 0, 1, 0]})["train_accuracy"] == 1


def test_a_tree_as_deep_as_its_rows_needs_no_recursion():
    context, rows = MemoryContext(), [[x] for x in range(1500)]
    result = train({"rows": rows, "labels": [x % 2 for x in range(1500)]}, context)
    assert (result["details"]["depth"], result["train_accuracy"]) == (1499, 1)
    asked = {"model": result["model_id"], "rows": [[1498], [1499]]}
    assert run_job("predict", asked, context)["predictions"] == [0, 1]
