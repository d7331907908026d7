"""Runs a short command's job in this process. Commands that use a service never import it."""

import base64
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from cli.connection import progress_bar
from cli.errors import CommandError, Exit
from cli.settings import read_settings
from core.base.values import faults_of
from core.jobs.catalogue import offered_kind
from core.jobs.local import MemoryContext, run_job
from linsep.codec import Json
from linsep.settings import usable_cores

if TYPE_CHECKING:
    from core.jobs.kinds.plot import FileType


class LocalBackend:
    def __init__(self) -> None:
        self.context = MemoryContext(read_settings().limits, threads=usable_cores())
        self._last: tuple[str, Json, Json] = "", None, None

    def upload(self, file: Path, labels: Path | None, options: Mapping[str, Any]) -> dict[str, Any]:
        from core.data.files.options import ReadOptions
        from core.data.files.reader import read_dataset

        try:
            asked = ReadOptions.model_validate({k: v for k, v in options.items() if v is not None})
        except ValidationError as error:
            raise _invalid(error, None) from None
        beside = labels.read_bytes() if labels else None
        dataset, reading = read_dataset(file.read_bytes(), asked, self.context.limits, beside)
        dataset_id = f"file{len(self.context.artifacts)}"
        stored = self.context.artifacts["dataset", dataset_id] = dataset.to_artifact()
        return {**stored.summary, "id": dataset_id, "reading": reading.model_dump()}

    def run(self, kind: str, params: Json, **_: Any) -> Json:
        try:
            checked = offered_kind(kind).params.model_validate(params)
        except ValidationError as error:
            raise _invalid(error, params) from None
        self.context.rows.clear()
        with progress_bar(kind) as show:
            self.context.on_progress = lambda done: show(done, "")
            self._last = kind, checked, run_job(kind, checked, self.context)
        return self._last[2]

    def rows(self) -> Iterator[Json]:
        return iter(self.context.rows)

    def export(self, model_id: str, name: str) -> bytes:
        from core.learning.export import weights_file

        if name == "model.onnx":
            return base64.b64decode(run_job(name, {"model": model_id}, self.context)["file"])
        return weights_file(self.context.load("model", model_id))

    def plot(self, file_type: "FileType", view: str | None) -> bytes:
        from core.jobs.plots import draw_locally

        return draw_locally(*self._last, self.context, file_type, view)


def _invalid(error: ValidationError, sent: Json) -> CommandError:
    return CommandError("; ".join(map(str, faults_of(error, sent))), Exit.BAD_INPUT)
