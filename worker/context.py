"""A step's view of the world, backed by SQL."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.base.artifacts import Artifact, ArtifactType, Packed
from core.base.context import Interrupted
from core.base.errors import Refusal
from linsep.codec import Json
from linsep.limits import Limits
from store import artifacts, keys, outputs
from store.database import Database, new_id
from store.errors import Missing
from worker.heartbeat import Pulse
from worker.outages import patiently


@dataclass
class SqlContext:
    database: Database
    pulse: Pulse
    limits: Limits
    threads: int
    models: dict[str, Packed] = field(default_factory=dict)
    rows_emitted: int = 0

    @functools.cached_property
    def _owner(self) -> keys.Caller:
        with self.database.read() as connection:
            return keys.caller_of(connection, self.pulse.held.key_id)

    def summary(self, artifact_type: ArtifactType, artifact_id: str) -> dict[str, Json] | None:
        return artifacts.summary(self.database, self._owner, artifact_type, artifact_id)

    def load(self, artifact_type: ArtifactType, artifact_id: str) -> Artifact:
        try:
            return artifacts.load(self.database, self._owner, artifact_type, artifact_id)
        except Missing:
            raise Refusal(
                f"{artifact_type} {artifact_id} was deleted before the job could run"
            ) from None

    def save_model(self, model: Artifact) -> str:
        model_id = new_id()
        self.models[model_id] = Packed.of(model)
        return model_id

    def emit(self, rows: Sequence[dict[str, Json]]) -> None:
        held = self.pulse.held
        if not patiently(lambda: outputs.append_rows(self.database, held, self.rows_emitted, rows)):
            raise Interrupted
        self.rows_emitted += len(rows)

    def report(self, progress: float | None = None) -> None:
        if self.pulse.lost_at is not None:
            raise Interrupted
        if progress is not None:
            self.pulse.progress = float(progress)
