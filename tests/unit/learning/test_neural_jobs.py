"""`mlp` and `lenet` in `train` and `learning_curve` jobs."""

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.datasets import load_wine

from core.base.errors import Refusal
from core.jobs.local import MemoryContext, run_job

WINE = {
    "rows": load_wine().data.tolist(),
    "labels": [["red", "None", "rosé"][label] for label in load_wine().target],
}


def train(dataset, model=None, context=None, **more):
    params = {"dataset": dataset, "model": {"type": "mlp", **(model or {})}, **more}
    return run_job("train", params, context)


@pytest.mark.parametrize("dataset", ["xor-2", "parity-3", "parity-4", "parity-6", "majority-11"])
def test_defaults_learn_the_built_in_functions(dataset):
    assert train(dataset, test_fraction=0)["train_accuracy"] == 1


def test_early_stopping_takes_text_labels_sorted_by_class():
    results = [train(WINE, {"early_stopping": True}, seed=seed) for seed in range(5)]
    for result in results:
        assert result["validation_rows"] == result["details"]["validation_rows"] == 14
        assert len(result["history"]) == result["details"]["epochs"]
    assert np.mean([result["test_accuracy"] for result in results]) > 0.9


def test_regression_answers_in_the_units_of_the_target():
    x = np.linspace(0, 1000, 300)
    dataset = {"rows": x[:, None].tolist(), "labels": (5e6 + (x - 400) ** 2 + 0.5).tolist()}
    assert train(dataset, task="regression")["test_error"]["r2"] > 0.995


def test_a_seed_gives_one_history_on_any_number_of_threads():
    model = {"hidden": [200, 100], "epochs": 3}
    first, second = (train(WINE, model, MemoryContext(threads=threads)) for threads in (1, 2))
    assert first["history"] == second["history"] != train(WINE, model, seed=1)["history"]


def test_divergence_mentions_scaling_only_where_it_was_turned_off():
    model = {"optimizer": "sgd", "rate": 1000}
    for scale, mentioned in (("auto", False), ("none", True)):
        with pytest.raises(Refusal, match="diverged") as refusal:
            train(WINE, model, encoding={"scale": scale})
        assert refusal.value.field == "model.rate"
        assert ("encoding.scale" in refusal.value.message) == mentioned


def test_a_network_too_large_for_the_memory_is_refused_with_the_estimate():
    with pytest.raises(Refusal, match=r"needs about [\d,]+ MB"):
        train("xor-2", {"hidden": [20_000, 20_000]})


@pytest.mark.parametrize("model", [{"hidden": [0]}, {"rate": 0}, {"momentum": 1}, {"epochs": 0}])
def test_settings_out_of_range_are_refused(model):
    with pytest.raises(ValidationError, match=next(iter(model))):
        train("xor-2", model)


def test_a_learning_curve_rises():
    params = {"dataset": "majority-11", "models": [{"type": "mlp"}], "sizes": [1, 10, 100]}
    curve = run_job("learning_curve", {**params, "trials": 3})["curves"][0]["mean_accuracy"]
    assert curve[0] < curve[1] < 0.9 < curve[2]
