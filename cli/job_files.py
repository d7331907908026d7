"""A job as a file."""

from typing import Any, BinaryIO

from cli.errors import CommandError, Exit
from core.documents import read_document

_FIELDS = {"kind": str, "params": dict, "tags": list, "fresh": bool}


def read_job(file: BinaryIO) -> dict[str, Any]:
    job = read_document(file.read())
    is_job = isinstance(job, dict) and {"kind", "params"} <= job.keys() <= _FIELDS.keys()
    if not is_job or not all(isinstance(value, _FIELDS[name]) for name, value in job.items()):
        raise CommandError(
            'a job file holds {"kind": "…", "params": {…}}, and perhaps "tags" and "fresh"',
            Exit.BAD_INPUT,
        )
    return dict(job)
