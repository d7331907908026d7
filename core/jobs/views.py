"""What a kind's plots are drawn from, and how each is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import BaseModel

from core.base.artifacts import ArtifactType
from core.base.context import Inputs
from core.data import source
from core.data.source import DatasetSource
from core.figures.canvas import Canvas
from linsep.codec import Json

ONLY_ESTIMATED = "an estimate is not drawn; count without `estimate`"

Params = TypeVar("Params", bound=BaseModel, covariant=True)
Result = TypeVar("Result", bound=BaseModel, covariant=True)


@dataclass(frozen=True)
class StoredJob:
    """A job that succeeded, as the JSON that is stored."""

    kind: str
    params: Json
    result: Json
    rows: Sequence[Json] = ()


@dataclass(frozen=True)
class Job(Generic[Params, Result]):
    """The same job in its kind's own models, as `stored.read` gives them."""

    params: Params
    result: Result
    rows: Sequence[Json]
    """For `stored.read`, since the view knows which of the kind's rows these are."""


@dataclass(frozen=True)
class View:
    name: str
    title: str
    draw: Callable[[Canvas], None]
    why_not: str = ""
    """Why this job does not have the view. Empty if it does."""
    rows: int = 0
    """How many of the job's first rows `draw` reads."""


def unless(condition: object, reason: str) -> str:
    """A view's `why_not`: the reason, unless the condition holds. Chain several with `or`."""
    return "" if condition else reason


def if_deleted(inputs: Inputs, artifact_type: ArtifactType, artifact_id: str) -> str:
    what = "model" if artifact_type == "model" else "data set"
    reason = f"it is drawn from the {what} {artifact_id}, which has been deleted"
    return unless(inputs.summary(artifact_type, artifact_id), reason)


def if_dataset_deleted(inputs: Inputs, dataset: DatasetSource | None) -> str:
    if isinstance(dataset, str) and not source.built_in(dataset, "dataset"):
        return if_deleted(inputs, "dataset", dataset)
    return ""
