"""`/v1/models`: what `train` jobs have stored."""

import base64
from typing import IO, Any, Literal

from flask import request
from flask_openapi import APIBlueprint
from pydantic import ConfigDict, ValidationError

from api.auth import RUNS_JOBS, allow, caller
from api.bodies import SMALL_BYTES, size_of, spooled_body
from api.dispatch import compute
from api.openapi import file_response
from api.problems import Problem, refuse_invalid
from api.routes.outputs import download
from api.schemas import Body, ById, Paging, Query, Reply, Time
from api.service import database, service
from core.base.artifacts import Artifact
from core.base.errors import Refusal
from core.data.files.options import ReadOptions
from core.jobs.kinds import model_onnx, predict
from core.learning import export
from core.learning.folds import CrossValidation
from core.learning.learner import Epoch, Task
from core.learning.model import HISTORY, epochs_from_array
from core.learning.scores import RegressionError
from store import artifacts

blueprint = APIBlueprint("models", __name__, url_prefix="/v1", abp_tags=[{"name": "models"}])
MAX_JSON_NUMBERS = 2_000_000
BINARY = "application/octet-stream"


class ModelBrief(Body):
    id: str
    type: str
    task: Task
    train_accuracy: float | None
    test_accuracy: float | None
    epochs: int
    created_at: Time
    settings: dict[str, Any]
    job_id: str | None = None
    """The job that trained it. Older models have none of the fields that are null by default."""
    dataset: str | None = None
    """The id or built-in name of what it was trained on. Null for rows that were given inline."""
    dataset_name: str | None = None
    """The name of the uploaded file."""
    test: str | None = None
    start_from: str | None = None
    seed: int | None = None
    train_error: RegressionError | None
    test_error: RegressionError | None
    test_interval: list[float] | None = None
    scored_on: Literal["test", "train"] | None = None
    baseline_accuracy: float | None = None
    baseline_error: RegressionError | None = None
    balanced_accuracy: float | None = None
    log_loss: float | None = None
    cross_validation: CrossValidation | None = None


class StoredModel(ModelBrief):
    features: list[str]
    """The order of the values in a row to predict."""
    categories: dict[str, list[str]]
    units: dict[str, str] | None = None
    """What the numbers of a feature were written with. Any other unit is refused."""
    missing: list[str] = []
    """What the upload named as a gap, as it still is in a row to predict."""
    classes: list[Any]
    targets: list[dict[str, Any]]
    """Each output's `name` with its `classes`, or the `centre` and `scale` of its numbers."""
    encoding: dict[str, str]
    preprocess: dict[str, Any] | None
    image_shape: list[int] | None
    details: dict[str, Any]


class ModelList(Body):
    items: list[ModelBrief]
    next_cursor: str | None


class ModelWeights(StoredModel):
    inputs: list[str]
    """What the model's inputs are, after encoding."""
    arrays: dict[str, Any]
    """The weights by name. An input is (value − `encoding.centre`) / `encoding.scale`, and the
    value of a gap is `encoding.fill`."""


class ModelHistory(Body):
    history: list[Epoch]


class PredictQuery(ReadOptions, predict.PredictOptions, Query):
    """The options of an upload say how to read a file."""

    model_config = ConfigDict(strict=False)


_FILE = {"type": "string", "format": "binary", "description": "A table of rows, or a picture."}
_ROWS_OR_FILE = {
    "required": True,
    "content": {
        "application/json": {
            "schema": predict.PredictRows.model_json_schema(),
            "example": {"rows": [[5.1, 3.5, 1.4, 0.2]]},
        },
        "multipart/form-data": {
            "schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
        },
    },
}


@blueprint.get("/models", responses={200: ModelList})
@allow(*RUNS_JOBS)
def list_models(query: Paging) -> Reply:
    """List your models, newest first"""
    page = artifacts.page(database(), caller(), "model", query.cursor, query.limit)
    return ModelList(**vars(page)).model_dump()


@blueprint.get("/models/<id>", responses={200: StoredModel})
@allow(*RUNS_JOBS)
def get_model(path: ById) -> Reply:
    """Describe a model"""
    return StoredModel(**_described(path)).model_dump()


@blueprint.delete("/models/<id>", responses={204: None})
@allow(*RUNS_JOBS)
def delete_model(path: ById) -> Reply:
    """Delete a model"""
    artifacts.remove(database(), caller(), "model", path.id)
    return "", 204


@blueprint.post(
    "/models/<id>/predict", responses={200: predict.Predictions}, request_body=_ROWS_OR_FILE
)
@allow(*RUNS_JOBS)
def predict_with_model(path: ById, query: PredictQuery) -> Reply:
    """Predict from rows, a file of rows, or a picture

    Values are raw: the model applies the encoding and preprocessing that it was trained with.
    """
    _described(path)
    reading = query.model_dump()
    asked = {name: reading.pop(name) for name in predict.PredictOptions.model_fields}
    files: dict[str, IO[bytes]] = {}
    if request.mimetype == "multipart/form-data":
        if list(request.files) != ["file"] or request.form:
            raise Refusal("send one part, named `file`, and put any options in the query", "file")
        files["file"], asked["reading"] = request.files["file"].stream, ReadOptions(**reading)
    elif request.content_length is None or request.content_length > SMALL_BYTES:
        files["body"] = spooled_body(service().limits.max_json_mb)
    else:
        body = _rows()
        asked |= {name: getattr(body, name) for name in body.model_fields_set}
    for name, file in files.items():
        asked |= {"attached": name, "size": size_of(file)}
    params = predict.PredictParams.model_construct(model=path.id, **asked)
    return dict(compute(predict.KIND, params, files=files))


@blueprint.get("/models/<id>/weights", responses={200: ModelWeights})
@allow(*RUNS_JOBS)
def get_weights(path: ById) -> Reply:
    """Export a model's weights and encoding as JSON"""
    described, model = _described(path), _loaded(path)
    arrays = export.weights(model)
    if (size := sum(array.size for array in arrays.values())) > MAX_JSON_NUMBERS:
        raise Problem(
            409,
            f"the model has {size:,} numbers, and JSON takes {MAX_JSON_NUMBERS:,}; "
            f"download /v1/models/{path.id}/weights.npz",
        )
    lists = {name: array.tolist() for name, array in arrays.items()}
    inputs = export.input_names(model)
    return StoredModel(**described).model_dump() | {"inputs": inputs, "arrays": lists}


@blueprint.get("/models/<id>/weights.npz", responses={200: file_response(BINARY)})
@allow(*RUNS_JOBS)
def download_weights(path: ById) -> Reply:
    """Export a model's weights and encoding as NumPy arrays"""
    return download(export.weights_file(_loaded(path)), BINARY, f"{path.id}.npz")


@blueprint.get("/models/<id>/model.onnx", responses={200: file_response(BINARY)})
@allow(*RUNS_JOBS)
def download_onnx(path: ById) -> Reply:
    """Export a perceptron or a network as ONNX, with its encoding and preprocessing inside"""
    _described(path)
    exported = compute(model_onnx.KIND, model_onnx.OnnxParams(model=path.id))
    return download(base64.b64decode(exported["file"]), BINARY, f"{path.id}.onnx")


@blueprint.get("/models/<id>/history", responses={200: ModelHistory})
@allow(*RUNS_JOBS)
def get_history(path: ById) -> Reply:
    """Get the curve of a model's training, with an entry for each epoch"""
    if not _described(path)["epochs"]:
        return {"history": []}
    stored = _loaded(path).arrays[HISTORY]
    return ModelHistory(history=epochs_from_array(stored)).model_dump()


def _described(path: ById) -> dict[str, Any]:
    return artifacts.get(database(), caller(), "model", path.id)


def _loaded(path: ById) -> Artifact:
    return artifacts.load(database(), caller(), "model", path.id)


def _rows() -> predict.PredictRows:
    try:
        return predict.PredictRows.model_validate(request.get_json())
    except ValidationError as error:
        refuse_invalid(error)
