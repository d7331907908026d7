"""How a job reaches the world. Workers back this with SQL; `local.py` backs it with memory."""

from collections.abc import Sequence
from typing import Protocol

from core.base.artifacts import Arrays, Artifact, ArtifactType
from linsep.codec import Json
from linsep.limits import Limits


class Interrupted(BaseException):
    """The job was cancelled, or another worker has taken this step over."""


class Report(Protocol):
    """`Context.report`, for code that needs nothing else of the context."""

    def __call__(self, progress: float | None = None, /) -> object: ...


def unreported(progress: float | None = None, /) -> None:
    """The `Report` of work that no one watches or cancels."""


class Inputs(Protocol):
    """What can be known before a job is accepted."""

    @property
    def limits(self) -> Limits: ...

    def summary(self, artifact_type: ArtifactType, artifact_id: str) -> dict[str, Json] | None:
        """The summary of a stored data set or model, if the job's key may see it."""


class Context(Inputs, Protocol):
    @property
    def job_id(self) -> str | None:
        """None outside a service."""

    @property
    def threads(self) -> int:
        """How many cores the step may keep busy. BLAS is already limited to them."""

    def load(self, artifact_type: ArtifactType, artifact_id: str) -> Artifact:
        """Raises `Refusal` if it has been deleted."""

    def save_model(self, model: Artifact) -> str:
        """Returns the model's id. It is stored together with the job's result."""

    def save_dataset(self, dataset: Artifact) -> str:
        """As `save_model`."""

    def emit(self, rows: Sequence[dict[str, Json]]) -> None:
        """Append to the job's rows, which can be read at once. Each call is one transaction."""

    def save_checkpoint(self, name: str, arrays: Arrays) -> None:
        """Leave arrays for this job's later steps."""

    def checkpoint(self, name: str) -> Arrays | None:
        """None if there is none, as when a ledger is checked. The step then computes it again."""

    def report(self, progress: float | None = None) -> None:
        """Note this step's progress, from 0 to 1, and raise `Interrupted` if it must stop.

        It is cheap. Call it at least once a second.
        """
