import io

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn import metrics

from core.base.artifacts import Artifact, pack, unpack
from core.base.context import Interrupted
from core.base.errors import Refusal
from core.data.dataset import Dataset, Feature, Target, numbered_features
from core.jobs import training
from core.jobs.local import MemoryContext, run_job
from core.learning import export
from core.learning.encoding import Encoder, Encoding, InputLayout
from core.learning.splits import split
from linsep import codec
from linsep.limits import Limits
from tests.drawings import digit_set

PERCEPTRON, TREE, MLP = ({"type": name} for name in ("perceptron", "tree", "mlp"))


def mixed(rows=120, seed=0):
    """Numbers on unlike scales, a category that is called None, and gaps."""
    random = np.random.default_rng(seed)
    sizes, colours = random.normal(5000, 300, rows), random.choice(["None", "red", "blue"], rows)
    labels = np.where(colours == "None", "plain", np.where(sizes > 5000, "large", "small"))
    table = [list(row) for row in zip(sizes.tolist(), colours.tolist(), strict=True)]
    table[3][0] = table[7][1] = None
    return {"rows": table, "labels": labels.tolist(), "features": ["size", "colour"]}


def predict(context, result, rows, **options):
    """With the model as the store gives it back."""
    model = context.artifacts["model", result["model_id"]]
    stored = Artifact(codec.loads(codec.dumps(model.summary)), unpack(pack(model.arrays)))
    asked = {"model": "it", "rows": rows, **options}
    return run_job("predict", asked, MemoryContext(artifacts={("model", "it"): stored}))


def images(context, rows=80):
    """Bars that lie or stand, stored as the data set `bars`."""
    random = np.random.default_rng(0)
    pixels, stands = random.integers(40, size=(rows, 8, 8), dtype=np.uint8), np.arange(rows) % 2
    for image, upright in zip(pixels, stands, strict=True):
        (image.T if upright else image)[random.integers(3, 5), 1:7] = 250
    target = Target.of_numbers("stands", stands)
    dataset = Dataset(numbered_features(64), pixels.reshape(rows, 64), target, (8, 8))
    context.artifacts["dataset", "bars"] = dataset.to_artifact()
    return dataset


@pytest.mark.parametrize("model", [PERCEPTRON, TREE, MLP])
def test_a_stored_model_predicts_raw_rows_as_it_was_tested(model):
    context, test = MemoryContext(), mixed(60, seed=1)
    result = run_job("train", {"dataset": mixed(), "test": test, "model": model}, context)
    answers = predict(context, result, test["rows"])["predictions"]
    assert result["classes"] == ["large", "plain", "small"]
    assert result["confusion_matrix"] == metrics.confusion_matrix(test["labels"], answers).tolist()
    assert float(result["test_accuracy"]) == metrics.accuracy_score(test["labels"], answers) > 0.9


def test_scaling_and_filling_see_the_training_rows_alone():
    context = MemoryContext()
    dataset = {"rows": [[2], [6], [None]], "labels": [0, 1, 1]}
    test = {"rows": [[1000]], "labels": [1]}
    run_job("train", {"dataset": dataset, "test": test, "model": PERCEPTRON}, context)
    arrays = context.artifacts["model", "model-0"].arrays
    assert [arrays[f"encoding.{name}"][0] for name in ("fill", "centre", "scale")] == [4, 4, 2]


def test_test_and_validation_rows_stay_out_of_the_scaling():
    context, powers = MemoryContext(), {"rows": [[2**k] for k in range(20)], "labels": [0, 1] * 10}
    model = MLP | {"epochs": 1, "validation_fraction": 0.5}
    result = run_job("train", {"dataset": powers, "model": model, "test_fraction": 0.2}, context)
    total = 8 * context.artifacts["model", "model-0"].arrays["encoding.centre"][0]
    assert [result[f"{part}_rows"] for part in ("train", "validation", "test")] == [8, 8, 4]
    assert total == pytest.approx(round(total), abs=1e-6)
    assert round(total).bit_count() == 8


def test_the_encoder_matches_numpy_and_survives_extremes():
    random = np.random.default_rng(0)
    plain = random.normal(1e9, 1, 50)
    columns = [
        plain,
        random.choice([-1.7e308, 1.7e308, 0], 50),
        np.full(50, 0.1),
        np.full(50, np.nan),
    ]
    values = np.column_stack([*columns, np.arange(50) % 2, np.arange(50) % 3])
    features = (*numbered_features(5), Feature("kind", ("a", "b", "c")))
    inputs = Encoder.fit(InputLayout(features, "vectors", Encoding()), values).encode(
        values, "rows"
    )
    np.testing.assert_allclose(inputs[:, 0], (plain - plain.mean()) / plain.std(), atol=1e-5)
    assert inputs[:, 1].std() == pytest.approx(1)
    assert not inputs[:, 2:4].any()
    assert (inputs[:, 4] == values[:, 4]).all()
    assert (inputs[:, 5:] == np.eye(3)[np.arange(50) % 3]).all()


@pytest.mark.parametrize("seed", range(10))
def test_splits_are_stratified_and_leave_each_class_a_training_row(seed):
    counts = np.array([1, 2, 10, 50, 137])
    targets = np.repeat(np.arange(5), counts)
    kept, held = split(targets, 40, np.random.default_rng(seed))
    assert sorted([*kept, *held]) == list(range(200))
    assert len(held) == 40
    assert np.abs(np.bincount(targets[held], minlength=5) - counts / 5).max() < 2
    assert set(targets[kept]) == set(range(5))


def test_early_stopping_works_on_text_labels():
    result = run_job("train", {"dataset": mixed(), "model": MLP | {"early_stopping": True}})
    assert result["validation_rows"] == 10
    assert result["history"][0]["validation_accuracy"] is not None


def test_regression_answers_in_the_targets_units():
    context, rows = MemoryContext(), [[x] for x in range(100)]
    labels = [[1e6 + 30.5 * x, -x / 1000] for x in range(100)]
    params = {"dataset": {"rows": rows, "labels": labels}, "model": MLP, "test_fraction": 0}
    result = run_job("train", params, context)
    answers = np.array(predict(context, result, rows)["predictions"], float)
    assert (result["task"], result["train_accuracy"]) == ("regression", None)
    assert {name: float(error) for name, error in result["train_error"].items()} == pytest.approx(
        {
            "rmse": metrics.root_mean_squared_error(labels, answers),
            "mae": metrics.mean_absolute_error(labels, answers),
            "r2": metrics.r2_score(labels, answers),
        }
    )
    assert result["train_error"]["r2"] > 0.99


def test_extra_targets_answer_in_their_own_labels():
    context = MemoryContext()
    rows = [[a, "on" if a or b else "off", b, 2 * a - 1] for a in (0, 1) for b in (0, 1)]
    dataset = {"rows": rows, "labels": [False, False, False, True]}
    params = {"dataset": dataset, "model": PERCEPTRON, "extra_targets": ["x4", "x2"]}
    answers = predict(context, run_job("train", params, context), [[0, 1], [1, 1]])
    assert answers["predictions"] == [[False, -1, "on"], [True, 1, "on"]]


def test_a_class_that_only_the_test_set_has_counts_as_a_miss():
    test = {"rows": [[0, 0], [1, 1]], "labels": [0, 7]}
    result = run_job("train", {"dataset": "and", "test": test, "model": TREE})
    assert result["classes"] == [0, 1, 7]
    assert result["confusion_matrix"] == [[1, 0, 0], [0, 0, 0], [0, 1, 0]]


@pytest.mark.parametrize("preprocess", [{}, {"deskew": True, "crop": 6}, {"shift": 1}])
def test_images_share_one_scale_and_are_preprocessed_when_predicted(preprocess):
    context = MemoryContext()
    dataset = images(context)
    params = {"dataset": "bars", "test": "bars", "model": PERCEPTRON, "preprocess": preprocess}
    result = run_job("train", params, context)
    scale = context.artifacts["model", result["model_id"]].arrays["encoding.scale"]
    assert scale.tolist() == [250] * preprocess.get("crop", 8) ** 2
    answers = predict(context, result, dataset.values.tolist())["predictions"]
    assert np.mean(answers == dataset.target.codes) == float(result["test_accuracy"]) >= 0.75


def test_probabilities_add_up_and_agree_with_the_predictions():
    context, dataset = MemoryContext(), mixed()
    result = run_job(
        "train", {"dataset": dataset, "model": PERCEPTRON | {"unit": "sigmoid"}}, context
    )
    answer = predict(context, result, dataset["rows"], probabilities=True)
    chances = np.array(answer["probabilities"], float)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert [answer["classes"][at] for at in chances.argmax(axis=1)] == answer["predictions"]


def test_an_unseen_category_is_refused_unless_it_may_be_a_gap():
    context = MemoryContext()
    result = run_job("train", {"dataset": mixed(), "model": TREE}, context)
    with pytest.raises(Refusal, match="not a category of 'colour'"):
        predict(context, result, [[9000, "green"]])
    as_gap = predict(context, result, [[9000, "green"], [9000, None]], unseen="missing")
    assert as_gap["predictions"][0] == as_gap["predictions"][1]


def test_a_model_that_is_slow_to_predict_is_scored_on_a_sample_and_says_so(monkeypatch):
    params = {"dataset": "majority-11", "model": TREE}
    whole = run_job("train", params)
    monkeypatch.setattr(training, "_SCORING_SECONDS", 0)
    monkeypatch.setattr(training, "_SCORING_SHARE", 0)
    sampled = run_job("train", params)
    assert (whole["train_sample"], sampled["train_sample"]) == (None, 500)
    assert sampled["train_accuracy"] == 1
    assert sampled["confusion_matrix"] == whole["confusion_matrix"]


@pytest.mark.parametrize(("pause", "batches"), [(0, 100), (1e9, 1)])
def test_epochs_are_emitted_in_batches_by_time(pause, batches, monkeypatch):
    monkeypatch.setattr(training, "_PAUSE_SECONDS", pause)
    context, sent = MemoryContext(), []
    context.emit = sent.append
    result = run_job("train", {"dataset": "xor", "model": PERCEPTRON}, context)
    assert len(sent) == batches
    assert codec.loads(codec.dumps([row for batch in sent for row in batch])) == result["history"]


@pytest.mark.parametrize("model", [PERCEPTRON, TREE])
def test_a_cancelled_fit_stores_nothing(model):
    def cancel(progress):
        if progress:
            raise Interrupted

    context = MemoryContext(on_progress=cancel)
    with pytest.raises(Interrupted):
        run_job("train", {"dataset": "xor", "model": model}, context)
    assert not context.artifacts


def test_too_little_memory_is_refused_with_the_estimate_and_the_cause():
    dataset = {"rows": [[f"id{k}"] for k in range(2000)], "labels": [0, 1] * 1000}
    context = MemoryContext(limits=Limits(max_memory_mb=8))
    with pytest.raises(Refusal, match=r"about 16 MB .* leave out 'x1'"):
        run_job("train", {"dataset": dataset, "model": PERCEPTRON}, context)


MEASURED = {"rows": [[x] for x in range(30)], "labels": [x / 7 for x in range(30)]}
HUGE = {"rows": [[1e300], [0]], "labels": [0, 1]}


@pytest.mark.parametrize(
    ("params", "field"),
    [
        ({"dataset": "nothing"}, "dataset"),
        ({"dataset": {"rows": [[1], [2]], "labels": ["a", "a"]}}, "dataset"),
        ({"dataset": MEASURED}, "model.type"),
        ({"dataset": mixed(), "task": "regression", "model": MLP}, "task"),
        ({"dataset": "and", "test": "and-3"}, "test"),
        ({"dataset": "and", "preprocess": {"deskew": True}}, "preprocess"),
        ({"dataset": "and-4", "preprocess": {"crop": 3}}, "preprocess.crop"),
        ({"dataset": "and", "extra_targets": ["x9"]}, "extra_targets[0]"),
        ({"dataset": "restaurant", "extra_targets": ["Type"]}, "dataset"),
        ({"dataset": HUGE, "encoding": {"scale": "none"}}, "dataset"),
    ],
)
def test_refusals_name_the_field(params, field):
    with pytest.raises(Refusal) as refused:
        run_job("train", {"model": PERCEPTRON} | params)
    assert refused.value.field == field


def test_two_ways_to_test_are_refused():
    with pytest.raises(ValidationError, match="not both"):
        run_job("train", {"dataset": "and", "test": "or", "test_fraction": 0.5, "model": TREE})


def test_images_with_missing_pixels_give_a_model_that_can_be_stored():
    context = MemoryContext()
    dataset = {"rows": [[None, 9, 0, 0], [0, 0, 9, None]], "labels": [0, 1]}
    params = {"dataset": dataset, "model": PERCEPTRON, "preprocess": {"crop": 2}}
    result = run_job("train", params, context)
    assert predict(context, result, dataset["rows"])["predictions"] == [0, 1]


@pytest.mark.parametrize("shift", [0, 1])
def test_a_stored_knn_keeps_raw_images_unless_it_shifted_them(shift):
    context, (pixels, labels) = MemoryContext(), digit_set(60)
    values = pixels.reshape(60, -1)
    data = Dataset(numbered_features(784), values, Target.of_numbers("digit", labels), (28, 28))
    context.artifacts["dataset", "digits"] = data.to_artifact()
    params = {"dataset": "digits", "test": "digits", "preprocess": {"deskew": True, "shift": shift}}
    result = run_job("train", params | {"model": {"type": "knn", "k": 1}}, context)
    arrays = context.artifacts["model", result["model_id"]].arrays
    assert ("rows" in arrays, "pixels.rows" in arrays) == (bool(shift), not shift)
    assert shift or sorted(arrays["pixels.rows"].tolist()) == sorted(values.tolist())
    assert predict(context, result, values.tolist())["predictions"] == labels.tolist()


@pytest.mark.parametrize(
    "model",
    [PERCEPTRON, TREE, MLP, {"type": "knn"}, {"type": "svm"}, {"type": "svm", "kernel": "linear"}],
)
def test_exported_weights_name_their_inputs_and_classes(model):
    context = MemoryContext()
    result = run_job("train", {"dataset": mixed(), "model": model}, context)
    stored = context.artifacts["model", result["model_id"]]
    exported = np.load(io.BytesIO(export.weights_file(stored)), allow_pickle=False)
    assert exported["classes"].tolist() == ["large", "plain", "small"]
    assert exported["inputs"][0] == "size"
    assert set(exported) == {*export.weights(stored), "inputs", "classes"}
