"""What a kind's plots are drawn from, and how each is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.base.artifacts import ArtifactType
from core.base.context import Inputs
from core.data import source
from core.figures.sheet import Sheet
from linsep.codec import Json

ONLY_ESTIMATED = "an estimate is not drawn; count without `estimate`"


@dataclass(frozen=True)
class Finished:
    """A job that succeeded, as JSON."""

    kind: str
    params: Json
    result: Json
    rows: Sequence[Json] = ()


@dataclass(frozen=True)
class View:
    name: str
    title: str
    draw: Callable[[Sheet, Finished], None]
    lack: str = ""
    """Why this job does not have the view. Empty if it does."""
    rows: int = 0
    """How many of the job's first rows `draw` reads."""


def needs(condition: object, reason: str) -> str:
    """A view's `lack`. Chain several with `or`."""
    return "" if condition else reason


def needs_stored(inputs: Inputs, artifact_type: ArtifactType, artifact_id: str) -> str:
    what = "model" if artifact_type == "model" else "data set"
    reason = f"it is drawn from the {what} {artifact_id}, which has been deleted"
    return needs(inputs.summary(artifact_type, artifact_id), reason)


def needs_dataset(inputs: Inputs, dataset: Json) -> str:
    is_stored = isinstance(dataset, str) and not source.built_in(dataset, "dataset")
    return needs_stored(inputs, "dataset", dataset) if is_stored else ""
