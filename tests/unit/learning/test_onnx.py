"""onnxruntime, given raw cells, answers as the stored model does."""

import base64

import numpy as np
import onnx
import onnxruntime
import pytest

from core.base.errors import Refusal
from core.data.dataset import Dataset, Target, numbered_features
from core.jobs.local import MemoryContext, run_job
from linsep.decoding import decode
from tests.drawings import digit_set
from tests.unit.data.test_data_tables import read
from tests.unit.learning.test_scores import inline, train
from tests.unit.learning.test_train import MLP, PERCEPTRON, TREE, mixed, predict

SIGMOID = PERCEPTRON | {"unit": "sigmoid"}


def onnx_answers(file, rows):
    onnx.checker.check_model(onnx.load_from_string(file), full_check=True)
    session = onnxruntime.InferenceSession(file)
    inputs, feed = session.get_inputs(), {}
    for each, cells in zip(inputs, np.split(np.array(rows, object), len(inputs), 1), strict=True):
        is_text = each.type == "tensor(string)"
        feed[each.name] = (
            np.where(np.equal(cells, None), "", cells) if is_text else cells.astype(float)
        )
    return session.run(None, feed)


def check(dataset, model, rows, context=None, **params):
    context = context or MemoryContext()
    result = train(dataset, model, context, **params)
    file = base64.b64decode(run_job("model.onnx", {"model": result["model_id"]}, context)["file"])
    labels, *chances = onnx_answers(file, rows)
    assert bool(chances) == (result["log_loss"] is not None)
    wanted = decode(predict(context, result, rows, probabilities=bool(chances), unseen="missing"))
    if result["task"] == "regression":
        np.testing.assert_allclose(labels.squeeze(), wanted["predictions"], rtol=1e-4, atol=1e-4)
    else:
        assert labels.tolist() == wanted["predictions"]
    for found in chances:
        np.testing.assert_allclose(found, wanted["probabilities"], atol=1e-4)


@pytest.mark.parametrize("encoding", [{}, {"categories": "integer", "scale": "common"}])
@pytest.mark.parametrize(
    "model", [PERCEPTRON, SIGMOID, MLP, MLP | {"hidden": [5, 4], "activation": "tanh"}]
)
def test_categories_gaps_and_scaling_are_inside(model, encoding):
    check(mixed(), model, [*mixed(60, seed=1)["rows"], [5100, "green"]], encoding=encoding)


@pytest.mark.parametrize("model", [PERCEPTRON, SIGMOID, MLP | {"activation": "sigmoid"}])
@pytest.mark.parametrize("labels", [[False, False, False, True], [[0, 0], [0, 1], [0, 1], [1, 1]]])
def test_one_unit_and_several_outputs(model, labels):
    rows = [[0, 0], [0, 1], [1, 0], [1, 1]]
    check({"rows": rows, "labels": labels}, model, rows)


def test_a_regression_answers_in_the_targets_units():
    rows = np.random.default_rng(0).normal(1e9, 1, (50, 2))
    check(inline(rows, rows - 1e9 + [500, 0]), MLP, rows.tolist())


def test_ticks_and_the_uploads_own_gaps_are_inside():
    content = "rows,prediction,y\n" + "".join(
        f"{n % 7},{'x' * (n % 2)},{n % 3}\n" for n in range(30)
    )
    context = MemoryContext(
        artifacts={("dataset", "it"): read(content, missing=["6"])[0].to_artifact()}
    )
    check("it", MLP, [[6, "x"], [2, None], [3, "yes"], [None, "no"]], context)


@pytest.mark.parametrize(
    ("model", "preprocess"),
    [
        ({"type": "lenet"}, {}),
        ({"type": "lenet", "filters": [3, 4, 2]}, {"crop": 21}),
        (MLP, {"deskew": True, "crop": 19}),
        ({"type": "lenet"}, {"deskew": True, "shift": 1}),
    ],
)
def test_images_are_preprocessed_inside(model, preprocess):
    pixels, labels = digit_set(40)
    values = pixels.reshape(40, -1)
    data = Dataset(numbered_features(784), values, Target.of_numbers("digit", labels), (28, 28))
    context = MemoryContext(artifacts={("dataset", "digits"): data.to_artifact()})
    rows = [*values[:10].tolist(), *(255 - values[:3]).tolist(), [0] * 784]
    check("digits", model | {"epochs": 8}, rows, context, preprocess=preprocess)


def test_other_models_are_refused():
    with pytest.raises(Refusal, match="not exported as ONNX"):
        check("and", TREE, [])
