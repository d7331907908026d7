"""`mlp` and `lenet` through a running service."""

import io

import numpy as np
from sklearn.datasets import load_digits

from tests.harness import eventually

XOR = {"rows": [[0, 0], [0, 1], [1, 0], [1, 1]], "labels": ["same", "other", "other", "same"]}


def test_a_stored_mlp_predicts_as_its_exported_weights_do(api):
    result = api.result("train", {"dataset": XOR, "model": {"type": "mlp", "activation": "tanh"}})
    path = f"/v1/models/{result['model_id']}"
    answer = api.post(f"{path}/predict", json={"rows": XOR["rows"], "probabilities": True}).json()
    assert answer["predictions"] == XOR["labels"]
    weights = np.load(io.BytesIO(api.get(f"{path}/weights.npz").content))
    hidden = np.tanh(XOR["rows"] @ weights["weights_1"] + weights["bias_1"])
    odds = np.exp(hidden @ weights["weights_2"] + weights["bias_2"])
    assert np.allclose(answer["probabilities"], odds / odds.sum(axis=1, keepdims=True), atol=1e-5)


def test_a_stored_lenet_reads_flat_rows(api):
    images, labels = (array.astype(int).tolist() for array in load_digits(return_X_y=True))
    dataset = {"rows": images[:1500], "labels": labels[:1500]}
    model, preprocess = {"type": "lenet", "epochs": 10}, {"shift": 1}
    result = api.result("train", {"dataset": dataset, "model": model, "preprocess": preprocess})
    answer = api.post(f"/v1/models/{result['model_id']}/predict", json={"rows": images[1500:]})
    assert np.mean(np.equal(answer.json()["predictions"], labels[1500:])) > 0.85


def test_epochs_can_be_read_while_training_runs(api):
    model = {"type": "mlp", "hidden": [256, 256], "epochs": 10_000, "validation_fraction": 0.2}
    job = api.submit("train", {"dataset": "parity-10", "model": model})
    path = f"/v1/jobs/{job['id']}"
    first = eventually(lambda: api.get(f"{path}/rows").json()["items"])[0]
    assert api.job(job)["status"] == "running"
    assert first["epoch"] == 1
    assert min(first["loss"], first["accuracy"], first["validation_loss"]) > 0
    api.post(f"{path}/cancel")
    assert api.finish(job)["status"] == "cancelled"


def test_divergence_fails_the_job_with_advice(api):
    model = {"type": "mlp", "optimizer": "sgd", "rate": 1000}
    job = api.finish(api.submit("train", {"dataset": XOR, "model": model}))
    assert job["status"] == "failed"
    assert "try 100 or less" in str(job["error"])
    assert "params.model.rate" in str(job["error"])
