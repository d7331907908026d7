"""A job as a file."""

from typing import Any, BinaryIO

from pydantic import ValidationError

from core.base.documents import read_document
from core.base.errors import Refusal
from core.base.faults import faults_of
from core.base.values import Strict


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
