"""The work behind `POST /v1/datasets`."""

from core.base.artifacts import Artifact
from core.base.context import Context, Inputs
from core.base.values import Output, Strict
from core.data.dataset import preview
from core.data.files.options import ReadOptions
from core.jobs import attachments
from core.jobs.kind import HiddenKind

_BYTES_PER_SECOND = 20e6


class UploadParams(Strict):
    """The attachments are `file` and perhaps `labels`."""

    name: str | None
    size: int
    has_labels: bool
    options: ReadOptions


class Uploaded(Output):
    dataset_id: str


class Upload(HiddenKind[UploadParams]):
    """Reads a file, and stores it as a data set."""

    name = "upload"
    params = UploadParams
    results = (Uploaded,)

    def cost(self, params: UploadParams, inputs: Inputs) -> float:
        return params.size / _BYTES_PER_SECOND

    def run(self, params: UploadParams, context: Context) -> Uploaded:
        from core.data.files.reader import read_dataset

        labels = attachments.read(context, "labels") if params.has_labels else None
        file = attachments.read(context, "file")
        dataset, reading = read_dataset(file, params.options, context.limits, labels)
        stored = dataset.to_artifact()
        shown = {"name": params.name, "reading": reading.model_dump(), "preview": preview(dataset)}
        shown["options"] = params.options.model_dump(exclude_defaults=True)
        stored = Artifact(stored.summary | shown, stored.arrays)
        return Uploaded(dataset_id=context.save_dataset(stored))


KIND = Upload()
