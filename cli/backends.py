"""Where a short command's job runs: in this process, or through a service's queue."""

import base64
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import ValidationError

from cli.connection import connect, follow, progress_bar
from cli.errors import CommandError, Exit
from core.base.values import faults_of
from linsep.codec import Json

if TYPE_CHECKING:
    from core.jobs.kinds.plot import FileType


class Backend(Protocol):
    def upload(self, file: Path, labels: Path | None, options: Mapping[str, Any]) -> dict[str, Any]:
        """The data set's summary, with its `id` and `reading`."""

    def run(self, kind: str, params: Json, **beside: Any) -> Json:
        """The result, as JSON."""

    def rows(self) -> Iterator[Json]:
        """Those of the job that ran last."""

    def export(self, model_id: str, name: str) -> bytes:
        """`weights.npz` or `model.onnx`."""

    def plot(self, file_type: "FileType", view: str | None) -> bytes:
        """That of the job that ran last."""


class ServiceBackend:
    def __init__(self, url: str, data_dir: Path | None) -> None:
        self._client, self._job_id = connect(url, data_dir), ""

    def upload(self, file: Path, labels: Path | None, options: Mapping[str, Any]) -> dict[str, Any]:
        return self._client.upload(file, labels=labels, **options)

    def run(self, kind: str, params: Json, **beside: Any) -> Json:
        job = follow(self._client, self._client.submit(kind, params, wait=0.5, **beside))
        self._job_id = job.id
        return job.json["result"]

    def rows(self) -> Iterator[Json]:
        return self._client.pages(f"/v1/jobs/{self._job_id}/rows", limit=10_000)

    def export(self, model_id: str, name: str) -> bytes:
        return self._client.download(f"/v1/models/{model_id}/{name}")

    def plot(self, file_type: "FileType", view: str | None) -> bytes:
        return self._client.plot(self._job_id, file_type, view)


class LocalBackend:
    def __init__(self) -> None:
        from cli.settings import read_settings
        from core.jobs.local import MemoryContext
        from linsep.settings import usable_cores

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
        from core.jobs.catalogue import offered_kind
        from core.jobs.local import run_job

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
        from core.jobs.local import run_job
        from core.learning.export import weights_file

        if name == "model.onnx":
            return base64.b64decode(run_job(name, {"model": model_id}, self.context)["file"])
        return weights_file(self.context.load("model", model_id))

    def plot(self, file_type: "FileType", view: str | None) -> bytes:
        from core.jobs.plots import draw_locally

        return draw_locally(*self._last, self.context, file_type, view)


def _invalid(error: ValidationError, sent: Json) -> CommandError:
    return CommandError("; ".join(map(str, faults_of(error, sent))), Exit.BAD_INPUT)
