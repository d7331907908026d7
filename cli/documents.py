"""The files that users write: a job, or an assignment with the data files that it names."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from pydantic import ValidationError

from core.base.documents import read_document
from core.base.errors import Refusal
from core.base.values import Strict, faults_of

if TYPE_CHECKING:
    from core.grading.local import LocalAssignment


class _JobFile(Strict):
    kind: str
    params: dict[str, Any]
    tags: list[str] = []
    fresh: bool = False


def read_job(file: BinaryIO) -> dict[str, Any]:
    written = read_document(file.read())
    try:
        return dict(_JobFile.model_validate(written))
    except ValidationError as error:
        shape = 'a job file holds {"kind": "…", "params": {…}}, and perhaps "tags" and "fresh"'
        raise Refusal("; ".join([*map(str, faults_of(error, written)), shape])) from None


def read_assignment(file: Path, upload: Callable[[Path], str]) -> dict[str, Any]:
    """A `dataset` or `test` of the form `{file: PATH}` becomes the id that `upload` gives."""
    upload = functools.cache(upload)

    def resolved(value: Any, name: str = "") -> Any:
        if isinstance(value, list):
            return list(map(resolved, value))
        if not isinstance(value, dict):
            return value
        if name in ("dataset", "test") and value.keys() == {"file"}:
            return upload(file.parent / str(value["file"]))
        return {field: resolved(part, field) for field, part in value.items()}

    try:
        written = read_document(file.read_bytes())
    except Refusal as refusal:
        raise Refusal(refusal.message, str(file)) from None
    if not isinstance(written, dict) or written.keys().isdisjoint({"title", "questions"}):
        raise Refusal("is no assignment, which has a `title` and `questions`", str(file))
    return dict(resolved(written))


def local_assignment(file: Path, seed: str | None) -> "LocalAssignment":
    from cli.local import LocalBackend
    from core.grading.local import LocalAssignment

    local = LocalBackend()
    written = read_assignment(file, lambda data: local.upload(data, None, {})["id"])
    return LocalAssignment(written | ({"seed": seed} if seed else {}), local.context)
