"""Training as a notebook does it, through the client and a running service."""

import io
import subprocess
import sys

import numpy as np
import pandas
import pytest

from core.jobs import ledger
from core.jobs.local import run_job
from linsep import ApiError, Client, LinsepError
from linsep.settings import usable_cores
from tests.unit.learning.test_onnx import onnx_answers

SIZES = np.r_[np.linspace(0, 10, 20), np.linspace(30, 40, 20)]
FRAME = pandas.DataFrame(
    {
        "size": pandas.array([None, *SIZES[1:]], "Float64"),
        "colour": pandas.array(["red", "blue", "red", None] * 10, "string"),
        "kind": np.where(SIZES > 20, "tall", "short"),
    }
)
NEW = pandas.DataFrame({"colour": [pandas.NA, "red", None], "size": [1, 39, np.nan]})
MLP = {"type": "mlp", "hidden": [4]}


@pytest.fixture
def client(service, api):
    with Client(service.url, api.headers["Authorization"].split()[1]) as client:
        yield client


def test_a_table_is_the_same_however_it_is_held(client):
    features, labels = FRAME[["size", "colour"]], FRAME["kind"]
    uploads = [
        client.upload(FRAME),
        client.upload(features, labels=labels),
        client.upload(io.BytesIO(FRAME.to_parquet())),
        client.upload(io.StringIO(FRAME.to_csv())),
        client.upload(features.to_numpy(), labels=labels.to_numpy()),
    ]
    for upload in uploads:
        assert (upload["rows"], upload["missing_cells"]) == (40, 11)
        assert (upload["preview"], upload["classes"]) == (uploads[0]["preview"], ["short", "tall"])
    assert [upload["target"] for upload in uploads] == ["kind"] * 4 + ["label"]
    numbers = client.upload(np.asfortranarray([[1, np.nan], [3, 4]], np.float32), labels=[0, 1])
    assert numbers["preview"] == [[1, None, 0], [3, 4, 1]]
    assert client.upload(np.zeros((2, 3, 4), np.uint8), labels=[0, 1])["image_shape"] == [3, 4]


@pytest.mark.parametrize(
    "dataset", [FRAME, {"rows": FRAME[["size", "colour"]], "labels": FRAME["kind"]}]
)
def test_frames_and_gaps_are_trained_on_and_predicted(client, dataset):
    model = client.run("train", {"dataset": dataset, "model": MLP})["model_id"]
    answers = client.predict(model, NEW, probabilities=True)
    assert (answers[:2], answers.file_rows) == (["short", "tall"], [1, 2, 3])
    assert {type(chance) for row in answers.probabilities for chance in row} == {float}
    assert client.predict(model, NEW[["size", "colour"]].to_numpy()) == answers
    assert client.predict(model, NEW.to_dict("records")) == answers
    assert client.predict(model, [[39, "green"]], unseen="missing") == ["tall"]
    with pytest.raises(ApiError, match="none named 'size'"):
        client.predict(model, NEW.rename(columns={"size": "length"}))
    with pytest.raises(LinsepError, match=r"rows\[0\]\[0\] is inf"):
        client.predict(model, [[np.inf, "red"]])
    with pytest.raises(LinsepError, match=r"model\.rate is nan"):
        client.run("train", {"dataset": "xor", "model": MLP | {"rate": np.nan}})


def test_a_model_names_its_making_and_onnx_answers_as_the_service_does(client):
    content = "kind,size,colour\n" + FRAME.iloc[:, [2, 0, 1]].to_csv(
        header=False, index=False, na_rep="-999"
    )
    data = client.upload(content.encode(), target="kind", missing="-999")["id"]
    job = client.wait(client.submit("train", {"dataset": data, "model": MLP, "folds": 2}))
    [listed] = client.pages("/v1/models")
    assert (listed["dataset"], listed["job_id"], listed["settings"]["hidden"]) == (
        data,
        job.id,
        [4],
    )
    assert (
        float(listed["cross_validation"]["mean_accuracy"])
        == job.result["cross_validation"]["mean_accuracy"]
    )
    rows = [[-999, "red"], [17.5, None], [22, "blue"]]
    served = client.predict(listed["id"], rows, probabilities=True)
    labels, chances = onnx_answers(client.download(f"/v1/models/{listed['id']}/model.onnx"), rows)
    assert labels.tolist() == served
    np.testing.assert_allclose(chances, served.probabilities, atol=1e-5)
    as_gap = client.predict(listed["id"], [[None, "red"]], probabilities=True)
    assert as_gap.probabilities[0] == pytest.approx(served.probabilities[0])
    again = client.run("train", {"dataset": data, "start_from": listed["id"], "seed": 5})
    assert again["test_rows"] == 8


def test_a_long_comparison_is_done_in_shards_and_stores_one_model(client):
    # The estimate allows for every epoch, but a perceptron converges after a few.
    models, grid = [{"type": "perceptron", "epochs": 100_000}], {"shuffle": [True, False]}
    params = {"dataset": "majority-9", "models": models, "grid": grid, "folds": 20}
    job = client.wait(client.submit("compare", params))
    assert job.json["result"]["candidates"] == run_job("compare", params)["candidates"]
    assert [model["id"] for model in client.pages("/v1/models")] == [job.result["model_id"]]
    assert client.plot(job).startswith((b"<?xml", b"<svg"))
    if usable_cores() < 20:
        written = ledger.read(client.download(f"/v1/jobs/{job.id}/ledger").splitlines())
        assert len(written.entries) > 2 and written.total() == job.json["result"]


def test_the_client_imports_neither_pandas_nor_numpy():
    code = "import sys, linsep.client; assert not {'numpy', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
