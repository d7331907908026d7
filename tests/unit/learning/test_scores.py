"""Scores that do not flatter: copies, ties, rare classes, baselines and intervals."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from core.base.errors import Refusal
from core.data import builtin
from core.jobs.local import MemoryContext, run_job
from core.learning import scores
from core.learning.splits import RawExamples, fold_numbers, split
from linsep.decoding import decode
from tests.unit.learning.test_train import MLP, PERCEPTRON, TREE, mixed, predict

KNN, SVM = {"type": "knn"}, {"type": "svm"}


def train(dataset, model, context=None, **params):
    return decode(run_job("train", {"dataset": dataset, "model": model, **params}, context))


def inline(rows, labels):
    return {"rows": np.asarray(rows).tolist(), "labels": np.asarray(labels).tolist()}


def tripled(rows=200):
    random = np.random.default_rng(0)
    order = random.permutation(3 * rows) % rows
    return random.random((rows, 2)).round(3)[order], random.integers(2, size=rows)[order], order


def test_copies_of_random_labels_score_as_chance_in_every_split():
    dataset, nearest = inline(*tripled()[:2]), KNN | {"k": 1}
    result = train(dataset, nearest, folds=5)
    curve = run_job("learning_curve", {"dataset": dataset, "models": [nearest], "trials": 3})
    assert result["copies"] == 400
    assert result["test_accuracy"] < 0.7
    assert result["cross_validation"]["mean_accuracy"] < 0.62
    assert curve["curves"][0]["mean_accuracy"][-1] < 0.62
    wanted = scores.accuracy_interval(result["test_accuracy"], result["test_rows"] / 3)
    assert result["test_interval"] == pytest.approx(wanted)


def test_no_split_or_fold_parts_copies():
    rows, labels, origins = tripled()
    groups, random = RawExamples(rows, labels).with_copies().groups, np.random.default_rng(1)
    kept, held = split(labels, 120, random, groups)
    assert len(held) == 120 and set(origins[kept]).isdisjoint(origins[held])
    assert len(set(zip(origins, fold_numbers(labels, 7, random, groups), strict=True))) == 200


def test_rows_that_are_equal_by_coincidence_are_no_copies():
    random = np.random.default_rng(0)
    sample = builtin.find("restaurant-2000", "").dataset()
    codes = random.integers(50, size=1000)
    for rows, labels in [
        (sample.values, sample.target.codes),
        (np.tile([[0.0, 0], [0, 1], [1, 0], [1, 1]], (25, 1)), np.tile([0, 1, 1, 0], 25)),
        (np.c_[codes % 10, codes % 10].astype(float), codes % 2),
        (np.c_[codes, codes].astype(float), (codes % 2) ^ (random.random(1000) < 0.2)),
    ]:
        assert RawExamples(rows, labels).with_copies().groups is None


def test_the_order_of_equally_far_rows_favours_no_class():
    (_, zeros_missed), (ones_missed, _) = train("majority-11", KNN)["confusion_matrix"]
    assert stats.binomtest(zeros_missed, zeros_missed + ones_missed).pvalue > 0.01


def test_the_default_network_decays_more_on_noise_and_still_learns_parity():
    random = np.random.default_rng(0)
    rows = random.normal(size=(2250, 12))
    labels = (rows[:, :3].sum(axis=1) + random.logistic(size=2250) > 0).astype(int)
    noisy, test = inline(rows[:250], labels[:250]), inline(rows[250:], labels[250:])
    peer = LogisticRegression().fit(rows[:250], labels[:250]).predict_proba(rows[250:])
    assert train(noisy, MLP, test=test)["log_loss"] < 1.1 * metrics.log_loss(labels[250:], peer)
    assert train("parity-6", MLP, test_fraction=0)["train_accuracy"] == 1


@pytest.mark.filterwarnings("ignore:The y_prob values do not sum to one")  # in float32
@pytest.mark.parametrize("model", [MLP, KNN | {"k": 9}, PERCEPTRON | {"unit": "sigmoid"}])
def test_every_score_agrees_with_scikit_learn(model):
    context, dataset, test = MemoryContext(), mixed(), mixed(90, seed=1)
    test["labels"][:12] = ["small"] * 12
    result = train(dataset, model, context, test=test)
    answer, truth = (
        decode(predict(context, result, test["rows"], probabilities=True)),
        test["labels"],
    )
    precision, recall, _, rows = metrics.precision_recall_fscore_support(
        truth, answer["predictions"]
    )
    found = [[c["precision"], c["recall"], c["rows"]] for c in result["class_scores"]]
    np.testing.assert_allclose(found, np.c_[precision, recall, rows])
    balanced = metrics.balanced_accuracy_score(truth, answer["predictions"])
    assert result["balanced_accuracy"] == pytest.approx(balanced)
    loss = metrics.log_loss(truth, np.clip(answer["probabilities"], 1e-15, 1))
    assert result["log_loss"] == pytest.approx(loss, rel=1e-4)
    commonest = max(result["classes"], key=dataset["labels"].count)
    assert result["baseline_accuracy"] == truth.count(commonest) / 90
    wilson = stats.binomtest(round(90 * result["test_accuracy"]), 90).proportion_ci(method="wilson")
    assert result["test_interval"] == pytest.approx(list(wilson))


def test_a_regression_is_set_against_the_training_mean():
    rows, test = np.arange(40.0)[:, None], inline([[50.0], [60], [70]], [100.5, 120.5, 140.5])
    result = train(inline(rows, 2 * rows[:, 0] + 0.5), KNN, test=test)
    wanted = metrics.root_mean_squared_error(test["labels"], [39.5] * 3)
    assert result["baseline_error"]["rmse"] == pytest.approx(wanted)
    assert result["test_interval"][0] < result["test_error"]["rmse"] < result["test_interval"][1]


def test_the_interval_of_an_rmse_covers_the_truth_as_often_as_it_says():
    misses = np.random.default_rng(0).normal(0, 3, (1000, 80, 1))
    low, high = np.array([scores.rmse_interval(each, 0 * each, 80) for each in misses]).T
    assert 0.92 < np.mean((low < 3) & (high > 3)) < 0.975


def rare(rows, seed):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % 25 == 0
    points = random.normal(size=(rows, 2)) + labels[:, None]
    return inline(points, np.where(labels, "fraud", "fine"))


@pytest.mark.parametrize("weights", ["balanced", {"fraud": 24}])
@pytest.mark.parametrize(
    "model",
    [
        PERCEPTRON,
        PERCEPTRON | {"unit": "sigmoid"},
        MLP,
        SVM,
        KNN | {"k": 40},
        TREE | {"max_depth": 2},
    ],
)
def test_every_classifier_can_weigh_its_classes(model, weights):
    plain = train(rare(750, 0), model, test=rare(1500, 1))
    weighted = train(rare(750, 0), model | {"class_weight": weights}, test=rare(1500, 1))
    assert plain["baseline_accuracy"] == 0.96 and plain["balanced_accuracy"] < 0.58
    assert weighted["balanced_accuracy"] > 0.65 and weighted["class_scores"][1]["recall"] > 0.5


def test_weighted_trees_and_networks_are_those_of_scikit_learn():
    dataset, weights, context = rare(300, 0), {"fine": 1, "fraud": 7}, MemoryContext()
    rows, labels = dataset.values()
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=2, class_weight=weights)
    result = train(
        dataset, TREE | {"max_depth": 2, "class_weight": weights}, context, test_fraction=0
    )
    assert (
        predict(context, result, rows)["predictions"]
        == peer.fit(rows, labels).predict(rows).tolist()
    )
    root = result["details"]["nodes"][0]
    assert root["counts"] == [288, 12]
    assert [root["entropy"], root["threshold"]] == pytest.approx(
        [peer.tree_.impurity[0], peer.tree_.threshold[0]]
    )
    linear = MLP | {"hidden": [], "weight_decay": 0, "batch_size": 300, "epochs": 600, "rate": 0.1}
    result = train(dataset, linear | {"class_weight": weights}, context, test_fraction=0)
    peer = LogisticRegression(C=1e9, class_weight=weights).fit(rows, labels)
    chances = decode(predict(context, result, rows, probabilities=True))["probabilities"]
    np.testing.assert_allclose(chances, peer.predict_proba(rows), atol=2e-3)


@pytest.mark.parametrize(
    ("dataset", "weights"),
    [("and", {"2": 3}), (inline([[1], [2], [3]], [0.5, 1.7, 2.9]), "balanced")],
)
def test_weights_for_what_is_no_class_are_refused(dataset, weights):
    with pytest.raises(Refusal) as refused:
        train(dataset, MLP | {"class_weight": weights})
    assert refused.value.field == "model.class_weight"
