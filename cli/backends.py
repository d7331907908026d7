"""Where a short command's job runs: through a service's queue, or in `cli.local`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from cli.connection import connect, follow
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
