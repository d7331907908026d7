"""Cross-validation, comparing candidates, and going on from a stored model."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict, cross_validate
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from core.base.errors import Refusal
from core.jobs import ledger
from core.jobs.kinds import compare as compare_kind
from core.jobs.local import MemoryContext, run_job
from core.jobs.plots import draw_locally
from core.learning.model import SEEN
from core.learning.splits import fold_numbers
from linsep import codec
from linsep.decoding import decode
from tests.unit.learning.test_scores import KNN, inline, train
from tests.unit.learning.test_train import MLP, PERCEPTRON, TREE, mixed, predict

POINTS = np.random.default_rng(0).normal(size=(150, 3)) * [1, 30, 1000]
HEIGHTS = POINTS @ [1, 1 / 30, 0] + np.random.default_rng(1).normal(size=150)
CLASSES = np.digitize(HEIGHTS, [0, 3])


def folds_of(targets):
    return PredefinedSplit(fold_numbers(targets, 5, np.random.default_rng([0, 4])))


def test_cross_validation_agrees_with_scikit_learn_on_the_same_folds():
    found = train(
        inline(POINTS, CLASSES), KNN | {"k": 9, "weights": "distance"}, folds=5, test_fraction=0
    )["cross_validation"]
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(9, weights="distance"))
    arguments, folds = (peer, POINTS, CLASSES), folds_of(CLASSES)
    assert found["scores"] == pytest.approx(cross_validate(*arguments, cv=folds)["test_score"])
    balanced = balanced_accuracy_score(CLASSES, cross_val_predict(*arguments, cv=folds))
    assert found["balanced_accuracy"] == pytest.approx(balanced)
    chances = cross_val_predict(*arguments, cv=folds, method="predict_proba")[range(150), CLASSES]
    assert found["mean_log_loss"] == pytest.approx(-np.log(chances.clip(1e-15)).mean(), rel=1e-5)

    found = train(inline(POINTS, HEIGHTS), KNN, folds=5, test_fraction=0)["cross_validation"]
    peer, scoring = (
        make_pipeline(StandardScaler(), KNeighborsRegressor(3)),
        "neg_root_mean_squared_error",
    )
    wanted = cross_validate(peer, POINTS, HEIGHTS, cv=folds_of(HEIGHTS[:, None]), scoring=scoring)
    assert found["scores"] == pytest.approx(-wanted["test_score"])


def test_folds_are_even_in_size_and_in_each_class():
    targets = np.repeat([0, 1, 2], [3, 41, 100])
    numbers = fold_numbers(targets, 5, np.random.default_rng(0))
    for rows in (targets >= 0, targets == 0, targets == 1, targets == 2):
        assert np.ptp(np.bincount(numbers[rows], minlength=5)) <= 1


SEARCH = {
    "dataset": inline(POINTS[:, :2], CLASSES),
    "models": [TREE, KNN, MLP | {"epochs": 5}],
    "grid": {"k": [1, 15], "hidden": [[], [4]]},
}


def compare(context=None, **changes):
    return decode(run_job("compare", SEARCH | changes, context))


def test_each_candidate_scores_as_it_would_alone_and_the_best_is_stored():
    context = MemoryContext()
    result = compare(context)
    alone = [train(SEARCH["dataset"], c["settings"], folds=5) for c in result["candidates"]]
    means = [each["cross_validation"]["mean_accuracy"] for each in alone]
    assert [c["cross_validation"] for c in result["candidates"]] == [
        each["cross_validation"] for each in alone
    ]
    assert (len(alone), result["best"]) == (5, np.argmax(means))
    assert result["confusion_matrix"] == alone[result["best"]]["confusion_matrix"]
    [stored] = context.artifacts.values()
    assert stored.summary["settings"] == result["settings"] == alone[result["best"]]["settings"]


def test_the_test_rows_play_no_part_in_the_choice():
    right, wrong = (compare(test=inline(POINTS[:30, :2], y[:30])) for y in (CLASSES, 2 - CLASSES))
    assert right["candidates"] == wrong["candidates"]
    assert right["test_accuracy"] > wrong["test_accuracy"]
    within = compare()["candidates"][0]["cross_validation"]["scores"]
    assert np.multiply(within, 24) == pytest.approx(np.round(np.multiply(within, 24)))


def test_shards_and_threads_change_nothing(monkeypatch):
    whole, context = compare(), MemoryContext(threads=3)
    monkeypatch.setattr(compare_kind, "SHARD_SECONDS", 0)
    params = compare_kind.CompareParams.model_validate(SEARCH)
    shards = compare_kind.KIND.plan(params, context)
    assert [shard.definition["fits"][1] for shard in shards] == [8, 15, 23, 25]
    assert compare(context) | {"seconds": 0} == whole | {"seconds": 0}
    kind = compare_kind.KIND
    entries = [kind.count(params, shard, context).entry for shard in shards]
    [refit] = kind.next_round(params, entries, context).rest
    entries.append(kind.count(params, refit, context).entry)
    result = codec.loads(codec.dumps(kind.merge(params, entries).model_dump()))
    heading = ledger.Heading(kind="compare", version=1, params=SEARCH, result=result)
    written = ledger.read(line.encode() for line in ledger.write(heading, entries))
    assert written.total() == result and written.recomputes(2, context)
    with pytest.raises(Refusal, match="exactly once"):
        kind.merge(params, entries[1:])


def test_no_shard_cuts_a_shared_search_in_two(monkeypatch):
    monkeypatch.setattr(compare_kind, "SHARD_SECONDS", 0)
    asked = {"dataset": "majority-7", "models": [{"type": "knn"}], "grid": {"k": [1, 3, 5]}}
    shards = compare_kind.KIND.plan(compare_kind.CompareParams(**asked), MemoryContext(threads=1))
    assert [shard.definition["fits"] for shard in shards] == [[0, 6], [6, 12], [12, 15]]


def test_a_candidate_that_diverges_loses_and_the_job_fails_only_if_all_do():
    models = [MLP | {"optimizer": "sgd", "epochs": 5}]
    result = compare(models=models, grid={"rate": [1e6, 0.1]}, score="log_loss")
    assert result["best"] == 1 and "diverged" in result["candidates"][0]["error"]
    with pytest.raises(Refusal, match="diverged"):
        compare(models=models, grid={"rate": [1e6, 1e5]})


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"grid": {"hiden": [[2]]}}, "grid.hiden"),
        ({"grid": {"k": [1, 0]}}, "grid.k"),
        ({"grid": {"k": list(range(1, 600))}}, "grid"),
        ({"score": "log_loss"}, "score"),
        ({"score": "rmse"}, "score"),
        ({"dataset": "xor", "grid": {}}, "folds"),
    ],
)
def test_a_search_that_cannot_be_meant_is_refused(changes, field):
    with pytest.raises(Refusal) as refused:
        compare(**changes)
    assert refused.value.field == field


def test_the_comparison_and_the_best_model_are_drawn():
    context, params = MemoryContext(), compare_kind.CompareParams.model_validate(SEARCH)
    result = run_job("compare", params, context)
    assert b"knn, k 15" in draw_locally("compare", params, result, context, "svg")
    assert draw_locally("compare", params, result, context, "svg", "boundary")


@pytest.mark.parametrize(
    "model",
    [
        PERCEPTRON | {"keep": "last"},
        MLP | {"hidden": [5], "optimizer": "sgd", "momentum": 0, "schedule": "constant"},
    ],
)
def test_going_on_gives_the_weights_of_one_longer_run(model):
    context, model = MemoryContext(), model | {"shuffle": False, "epochs": 3}
    first = train(mixed(), model, context)
    second = train(mixed(), None, context, start_from=first["model_id"], seed=9)
    whole = train(mixed(), model | {"epochs": 6}, context)
    resumed, wanted = (context.artifacts["model", r["model_id"]].arrays for r in (second, whole))
    for name in wanted:
        if name.startswith(("weights", "bias")):
            np.testing.assert_allclose(resumed[name], wanted[name], atol=1e-6)
    assert second["confusion_matrix"] == whole["confusion_matrix"]


def test_going_on_never_tests_on_a_row_that_was_learnt():
    context = MemoryContext()
    first = train(
        inline(POINTS[:100], CLASSES[:100]), MLP | {"hidden": [7]}, context, test_fraction=0
    )
    again = train(inline(POINTS[:100], CLASSES[:100]), None, context, start_from=first["model_id"])
    more = train(
        inline(POINTS, CLASSES), MLP | {"epochs": 2}, context, start_from=again["model_id"]
    )
    assert (again["test_rows"], more["test_rows"], more["train_rows"]) == (0, 10, 140)
    assert (more["details"]["layers"], len(more["history"])) == ([[3, 7], [7, 3]], 2)
    del context.artifacts["model", first["model_id"]].arrays[SEEN]
    assert not train(inline(POINTS, CLASSES), None, context, start_from=first["model_id"])[
        "test_rows"
    ]


def test_going_on_takes_the_models_columns_classes_and_outputs():
    context, data = MemoryContext(), mixed()
    first = train(data, MLP, context)
    rows = [
        row[::-1]
        for row, label in zip(data["rows"], data["labels"], strict=True)
        if label == "plain"
    ]
    few = {"rows": rows, "labels": ["plain"] * len(rows), "features": ["colour", "size"]}
    second = train(few, MLP | {"epochs": 1, "rate": 1e-4}, context, start_from=first["model_id"])
    assert predict(context, second, [[9000, "red"], [4900, "None"]])["predictions"] == [
        "large",
        "plain",
    ]
    adder = {"rows": [[0, 0], [0, 1], [1, 0], [1, 1]], "labels": [[0, 0], [0, 1], [0, 1], [1, 1]]}
    start = train(adder, PERCEPTRON, context)["model_id"]
    assert train(adder, None, context, start_from=start)["details"]["updates"] == 0


@pytest.mark.parametrize(
    ("stored", "changes", "field"),
    [
        (TREE, {}, "start_from"),
        (MLP, {"start_from": "gone"}, "start_from"),
        (MLP, {"model": PERCEPTRON}, "model.type"),
        (MLP, {"model": MLP | {"hidden": [3]}}, "model.hidden"),
        (MLP, {"encoding": {"scale": "none"}}, "encoding"),
        (MLP, {"folds": 2}, "folds"),
        (MLP, {"dataset": "and-3"}, "dataset"),
        (MLP, {"dataset": inline([[0, 0], [1, 1]], [0, 7])}, "dataset"),
    ],
)
def test_what_does_not_fit_the_stored_model_is_refused(stored, changes, field):
    context = MemoryContext()
    params = {"dataset": "and", "start_from": train("and", stored, context)["model_id"]}
    with pytest.raises(Refusal) as refused:
        run_job("train", params | changes, context)
    assert refused.value.field == field
