"""The work behind `POST /v1/models/{id}/predict`."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import ValidationError

from core.base.context import Context, Inputs
from core.base.documents import read_body
from core.base.errors import Refusal
from core.base.values import Name, Output, Strict, faults_of
from core.data.dataset import Origin, Values
from core.data.files.options import ReadOptions
from core.data.inline import RawRows
from core.data.matching import Unseen, values_for
from core.jobs import attachments
from core.jobs.kind import HiddenKind
from core.learning.images.framing import Framing
from core.learning.learner import Session
from core.learning.model import Model, stored_pipeline, stored_summary
from linsep.codec import Json

MAX_SECONDS = 40
"""A prediction must end while its request still waits."""
_BYTES_PER_SECOND = 5e6
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|RIFF.{4}WEBP", re.DOTALL)


class PredictOptions(Strict):
    probabilities: bool = False
    """Also give each class's probability, if the model has them."""
    unseen: Unseen = "refuse"
    """What to do with a category that the training set did not have."""


class PredictRows(PredictOptions):
    rows: RawRows
    """Raw values in the order of the model's `features`; an image is one flat row."""


class PredictParams(PredictOptions):
    model: Name
    rows: RawRows | None = None
    attached: Literal["file", "body"] | None = None
    """The attachment that has the rows instead: a file, or a large request's unread JSON."""
    size: int = 0
    reading: ReadOptions = ReadOptions.model_validate({})


class Predictions(Output):
    predictions: list[Any]
    """For each row a label or a number, or a list of them if the model has several targets."""
    classes: list[Any] | None
    """What the columns of `probabilities` stand for."""
    probabilities: list[list[float]] | None
    file_rows: list[int] | None = None
    """For a table in a file: the row that each prediction is for, counted from 1 at the top."""
    notes: list[str] = []
    """Rows of the file that were left out, such as titles."""


class Predict(HiddenKind[PredictParams]):
    """Applies a stored model to new rows."""

    name = "predict"
    params = PredictParams
    results = (Predictions,)

    def cost(self, params: PredictParams, inputs: Inputs) -> float:
        summary = stored_summary(params.model, inputs)
        reading = params.size / _BYTES_PER_SECOND
        return reading + _seconds(summary, len(params.rows or ()), "rows", inputs)

    def run(self, params: PredictParams, context: Context) -> Predictions:
        if params.attached == "body":
            params = params.model_copy(update=_asked_in(attachments.read(context, "body")))
        artifact = context.load("model", params.model)
        model = Model.from_artifact(artifact)
        field = "file" if params.attached == "file" else "rows"
        values, placed = _read(params, model, artifact.summary, context)
        _seconds(artifact.summary, len(values), field, context)
        memory = context.limits.max_memory_mb * 2**20
        session = Session(0, context.threads, memory, context.report)
        inputs = model.encoder.encode(values, field)
        if not params.probabilities:
            answers, chances = model.answers(inputs, session), None
        else:
            answers, chances = model.learner.answer(model.fitted, inputs, session)
            if chances is None:
                message = f"this {model.learner.type} model gives no probabilities; leave it out"
                raise Refusal(message, "probabilities")
        target_encoder = model.target_encoder
        columns = (
            target_encoder.classes[0]
            if target_encoder.task == "classification"
            else target_encoder.names
        )
        return Predictions(
            predictions=target_encoder.labels(answers),
            classes=None if chances is None else list(columns),
            probabilities=None if chances is None else chances.tolist(),
            **placed,
        )


def _asked_in(body: bytes) -> dict[str, Json]:
    sent = read_body(body)
    try:
        asked = PredictRows.model_validate(sent)
    except ValidationError as error:
        fault = faults_of(error, sent)[0]
        raise Refusal(fault.message, fault.field) from None
    return {name: getattr(asked, name) for name in asked.model_fields_set}


def _seconds(summary: Mapping[str, Json], rows: int, field: str, inputs: Inputs) -> float:
    pipeline = stored_pipeline(summary)
    row_seconds = pipeline.estimate(pipeline.shape.rows).predict_seconds
    most = min(
        int(MAX_SECONDS / row_seconds),
        inputs.limits.max_memory_mb
        * 2**20
        // (8 * pipeline.layout.width + 64 * pipeline.shape.outputs),
    )
    if rows > most:
        raise Refusal(f"this model predicts at most {most:,} rows a request; send fewer", field)
    return rows * row_seconds


def _read(
    params: PredictParams, model: Model, summary: Mapping[str, Json], context: Context
) -> tuple[Values, dict[str, Json]]:
    """The rows, and where a file had them."""
    features = model.encoder.layout.features
    if params.attached != "file":
        return values_for(features, params.rows or [], "rows", params.unseen), {}

    from core.data.files.new_rows import read_rows
    from core.learning.images.picture import picture_row

    file, limits = attachments.read(context, "file"), context.limits
    if not _PICTURE.match(file):
        rows = read_rows(features, file, params.reading, limits, params.unseen, Origin.of(summary))
        return rows.values, {"file_rows": rows.lines.tolist(), "notes": rows.notes}
    if not summary["framing"]:
        message = "this is a picture, but the model was not trained on grey images; send rows"
        raise Refusal(message, "file")
    return picture_row(file, Framing.model_validate(summary["framing"]))[None], {}


KIND = Predict()
