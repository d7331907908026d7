"""Runs a job in this process, with no service."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from core.base.artifacts import Arrays, Artifact, ArtifactType
from core.base.errors import Refusal
from core.base.shards import Entry, Shard
from core.jobs import steps
from core.jobs.catalogue import KINDS
from linsep import codec
from linsep.codec import Json
from linsep.limits import Limits


@dataclass
class MemoryContext:
    limits: Limits = field(default_factory=Limits)
    threads: int = 1
    artifacts: dict[tuple[ArtifactType, str], Artifact] = field(default_factory=dict)
    rows: list[dict[str, Json]] = field(default_factory=list)
    checkpoints: dict[str, Arrays] = field(default_factory=dict)
    on_progress: Callable[[float], None] = lambda _: None
    job_id: str | None = None

    def summary(self, artifact_type: ArtifactType, artifact_id: str) -> dict[str, Json] | None:
        artifact = self.artifacts.get((artifact_type, artifact_id))
        return artifact.summary if artifact else None

    def load(self, artifact_type: ArtifactType, artifact_id: str) -> Artifact:
        if (artifact_type, artifact_id) not in self.artifacts:
            raise Refusal(f"there is no {artifact_type} {artifact_id!r}")
        return self.artifacts[artifact_type, artifact_id]

    def save_model(self, model: Artifact) -> str:
        model_id = f"model-{len(self.artifacts)}"
        self.artifacts["model", model_id] = model
        return model_id

    def save_dataset(self, dataset: Artifact) -> str:
        dataset_id = f"dataset-{len(self.artifacts)}"
        self.artifacts["dataset", dataset_id] = dataset
        return dataset_id

    def emit(self, rows: Sequence[dict[str, Json]]) -> None:
        self.rows.extend(rows)

    def save_checkpoint(self, name: str, arrays: Arrays) -> None:
        self.checkpoints[name] = arrays

    def checkpoint(self, name: str) -> Arrays | None:
        return self.checkpoints.get(name)

    def report(self, progress: float | None = None) -> None:
        if progress is not None:
            self.on_progress(progress)


def run_job(kind_name: str, raw_params: Json, context: MemoryContext | None = None) -> Json:
    """The result as the service would give it. Raises pydantic's `ValidationError` or `Refusal`."""
    kind, context = KINDS[kind_name], context or MemoryContext()
    params = kind.params.model_validate(raw_params)
    steps.admit(kind, params, context)
    context.checkpoints.clear()
    advance = steps.start(kind, params, context)
    entries: list[Entry] = []
    shards: deque[Shard] = deque()
    done = later = 0.0
    while advance.result is None:
        entries += [advance.entry] if advance.entry else []
        shards.extend(advance.shards)
        later += advance.later_seconds
        if done:
            context.report(done / (done + later + sum(left.seconds for left in shards)))
        if shards:
            shard = shards.popleft()
            advance = steps.count(kind, params, shard, context)
            done += shard.seconds if advance.entry else 0
        else:
            advance, later = steps.end_round(kind, params, entries.copy, context), 0.0
    return codec.loads(codec.dumps(advance.result))
