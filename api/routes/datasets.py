"""`/v1/datasets`."""

from typing import IO, Any

from flask import request
from flask_openapi import APIBlueprint
from pydantic import ValidationError

from api.auth import RUNS_JOBS, allow, caller
from api.bodies import size_of, spooled_body
from api.dispatch import compute
from api.problems import Problem, refuse_invalid
from api.schemas import Body, ById, Paging, Query, Reply, Time
from api.service import database, service
from core.base.values import Fault
from core.data.files.options import LIST_OPTIONS, Reading, ReadOptions
from core.jobs.kinds import upload
from store import artifacts

blueprint = APIBlueprint("datasets", __name__, url_prefix="/v1", abp_tags=[{"name": "datasets"}])

_FILES = ("file", "labels")
_BINARY = {"type": "string", "format": "binary"}
_FORM = {"type": "object", "properties": dict.fromkeys(_FILES, _BINARY), "required": ["file"]}
_UPLOAD = {
    "description": "`labels` is for a `file` that holds only features, as in an IDX pair.",
    "required": True,
    "content": {"multipart/form-data": {"schema": _FORM}, "application/octet-stream": {}},
}


class UploadOptions(ReadOptions, Query):
    pass


class StoredDataset(Body):
    id: str
    created_at: Time
    name: str | None = None
    """The name of the uploaded file."""
    rows: int
    features: list[str]
    """Their names, in the order of a row to predict."""
    categories: dict[str, list[str]]
    """The values of each feature that is not a number."""
    target: str
    classes: list[Any]
    """Of two, the second is the positive one. Empty if the labels are measurements."""
    class_counts: list[int]
    numeric_target: bool
    """Whether regression is possible."""
    missing_cells: int
    image_shape: list[int] | None
    options: dict[str, Any] | None = None
    """Those that the upload gave. Null for an older data set."""
    reading: Reading | None = None
    preview: list[list[Any]] = []
    """The first rows as they were read, each followed by its label. Empty if they are wide."""


class DatasetList(Body):
    items: list[StoredDataset]
    next_cursor: str | None


@blueprint.post("/datasets", responses={201: StoredDataset}, request_body=_UPLOAD)
@allow(*RUNS_JOBS)
def upload_dataset(query: UploadOptions) -> Reply:
    """Upload a data set

    CSV or TSV, xlsx, JSON rows, ARFF, libsvm, .npz or IDX, compressed or not. The answer shows how
    the file was read, and the options correct that.
    """
    options, (name, files) = _options(query), _uploaded()
    params = upload.UploadParams(
        name=name,
        size=sum(map(size_of, files.values())),
        has_labels="labels" in files,
        options=ReadOptions(**options.model_dump()),
    )
    patience = service().limits.max_quick_seconds
    dataset_id = compute(upload.KIND, params, files=files, patience=patience)["dataset_id"]
    return _body(dataset_id), 201, {"Location": f"/v1/datasets/{dataset_id}"}


@blueprint.get("/datasets", responses={200: DatasetList})
@allow(*RUNS_JOBS)
def list_datasets(query: Paging) -> Reply:
    """List your data sets, newest first"""
    page = artifacts.page(database(), caller(), "dataset", query.cursor, query.limit)
    return DatasetList(**vars(page)).model_dump()


@blueprint.get("/datasets/<id>", responses={200: StoredDataset})
@allow(*RUNS_JOBS)
def get_dataset(path: ById) -> Reply:
    """Get a data set's summary"""
    return _body(path.id)


@blueprint.delete("/datasets/<id>", responses={204: None})
@allow(*RUNS_JOBS)
def delete_dataset(path: ById) -> Reply:
    """Delete a data set

    Models that were trained on it stay. A queued job that needs it fails.
    """
    artifacts.remove(database(), caller(), "dataset", path.id)
    return "", 204


def _body(dataset_id: str) -> dict[str, Any]:
    return StoredDataset(**artifacts.get(database(), caller(), "dataset", dataset_id)).model_dump()


def _is_form() -> bool:
    """Only multipart, since `curl --data-binary` calls any file a URL-encoded form."""
    return request.mimetype == "multipart/form-data"


def _options(query: UploadOptions) -> ReadOptions:
    """They may also stand beside the file, as with `curl -F target=species`."""
    form = request.form if _is_form() else None
    if not form:
        return query
    # A form sends an unused file input as an empty field.
    if misplaced := next((name for name in _FILES if any(form.getlist(name))), None):
        raise _invalid(misplaced, f"should be a file; with curl, write -F {misplaced}=@PATH")
    names = [name for name in form if name not in _FILES]
    beside = {name: form.getlist(name) if name in LIST_OPTIONS else form[name] for name in names}
    try:
        return ReadOptions.model_validate(beside | query.model_dump(exclude_unset=True))
    except ValidationError as error:
        refuse_invalid(error)


def _uploaded() -> tuple[str | None, dict[str, IO[bytes]]]:
    """The file's name, and the files by field."""
    if not _is_form():
        if not size_of(body := spooled_body(service().limits.max_body_mb)):
            raise _invalid("file", "is required; with curl, write -F file=@PATH")
        return None, {"file": body}
    files = request.files
    if "file" not in files:
        raise _invalid("file", "is required; with curl, write -F file=@PATH")
    for field in files:
        if field not in _FILES or len(files.getlist(field)) > 1:
            raise _invalid(field[:80], "is one file too many; send `file`, and perhaps `labels`")
    name = "".join(filter(str.isprintable, files["file"].filename or ""))[:200]
    # A browser sends an unused file input as a part without a name.
    return name or None, {
        field: file.stream for field, file in files.items() if file or field == "file"
    }


def _invalid(field: str, message: str) -> Problem:
    return Problem.invalid(Fault(field=field, message=message))
