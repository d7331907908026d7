"""The task: take steps from a lane until it is empty, and run each with a context backed by SQL."""

import functools
import logging
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from core.base.artifacts import Arrays, Artifact, ArtifactType, Packed
from core.base.context import Interrupted
from core.base.errors import Refusal
from core.base.shards import Shard
from core.grading.jobs import KINDS as GRADING_KINDS
from core.jobs import steps
from core.jobs.catalogue import KINDS
from linsep import codec
from linsep.codec import Json
from linsep.limits import Limits
from linsep.settings import Settings
from store import artifacts, checkpoints, keys, outputs, queue
from store.completion import GRADE_KIND
from store.database import UNAVAILABLE, Database, new_id
from store.disk import DiskFull
from store.errors import Missing
from worker.heartbeat import Heartbeat, Lease

OUTAGE_SECONDS, NO_ROOM_SECONDS = 120, 3
UNAIDED_SECONDS = 0.04
"""Waking another worker costs more than it would save of less work than this."""
BULK_LEASES = 8
"""Readers of files may keep the GIL, and so the heartbeat, for many seconds."""
Value = TypeVar("Value")
log = logging.getLogger(__name__)


@dataclass
class SqlContext:
    database: Database
    lease: Lease
    limits: Limits
    threads: int
    made: dict[tuple[ArtifactType, str], Packed] = field(default_factory=dict)
    rows_emitted: int = 0

    @property
    def job_id(self) -> str:
        return self.lease.held.job_id

    @functools.cached_property
    def _owner(self) -> keys.Caller:
        with self.database.read() as connection:
            return keys.caller_of(connection, self.lease.held.key_id)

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
        return self._save("model", model)

    def save_dataset(self, dataset: Artifact) -> str:
        return self._save("dataset", dataset)

    def _save(self, artifact_type: ArtifactType, artifact: Artifact) -> str:
        artifact_id = new_id()
        self.made[artifact_type, artifact_id] = Packed.of(artifact)
        return artifact_id

    def emit(self, rows: Sequence[dict[str, Json]]) -> None:
        held, start = self.lease.held, self.rows_emitted
        append = functools.partial(outputs.append_rows, self.database, held, start, rows)
        if not retried(append, waits_for_room=False):  # these rows may be what fills the disk
            raise Interrupted
        self.rows_emitted += len(rows)

    def save_checkpoint(self, name: str, arrays: Arrays) -> None:
        retried(lambda: checkpoints.save(self.database, self.lease.held, name, arrays))

    def checkpoint(self, name: str) -> Arrays | None:
        return retried(lambda: checkpoints.load(self.database, self.lease.held.job_seq, name))

    def report(self, progress: float | None = None) -> None:
        if self.lease.lost_at is not None:
            raise Interrupted
        if progress is not None:
            self.lease.progress = float(progress)


class Runner:
    def __init__(
        self, settings: Settings, lane: str, worker_id: str, threads: int, wake: Callable[[], None]
    ) -> None:
        self._lane, self._worker_id, self._threads, self._wake = lane, worker_id, threads, wake
        self._limits, self._lease_seconds = settings.limits, settings.lease_seconds
        if lane == "bulk":
            self._lease_seconds *= BULK_LEASES
        self._database = Database(settings)
        self._heartbeat = Heartbeat(self._database, self._lease_seconds, self._limits)

    def drain(self) -> None:
        """A worker that finds more than it can soon finish wakes another, which does the same."""
        may_need_help, began = True, time.monotonic()
        try:
            while held := queue.claim(
                self._database, self._lane, self._worker_id, self._lease_seconds
            ):
                if may_need_help and time.monotonic() - began + held.seconds > UNAIDED_SECONDS:
                    may_need_help = False
                    if queue.has_work(self._database, self._lane):
                        self._wake()
                may_need_help |= self._perform(held)
        except UNAVAILABLE as error:
            log.warning("the database is unavailable; the sweeper will send work again: %s", error)

    def _perform(self, held: queue.Claim) -> bool:
        """Returns whether the step made new shards."""
        about = {"job_id": held.job_id, "kind": held.kind, "step": held.phase}
        with self._heartbeat.keeping(held) as lease:
            try:
                return self._complete(held, lease, about)
            except Interrupted:
                log.info("step cancelled or taken over", extra=about)
                return False
            except DiskFull as error:
                if held.phase != "start" or held.kind == GRADE_KIND:
                    raise  # what these store is small, so they wait for room
                outputs.discard_rows(self._database, held)
                cause: tuple[str, str | None] = str(error), None
            except UNAVAILABLE:
                raise
            except Refusal as refusal:
                cause = refusal.message, refusal.path
            except MemoryError:
                most = self._limits.max_memory_mb
                cause = f"it needs more memory than its {most} MB (LINSEP_MAX_MEMORY_MB)", None
            except Exception as error:
                log.exception("internal error", extra=about)
                cause = f"{queue.INTERNAL_ERROR} ({type(error).__name__}); see its log", None
            log.info("job failed", extra=about)
            retried(lambda: queue.fail(self._database, held, *cause))
        return False

    def _complete(self, held: queue.Claim, lease: Lease, about: dict[str, str]) -> bool:
        context = SqlContext(self._database, lease, self._limits, self._threads)
        began, used = time.monotonic(), time.process_time()
        advance = self._compute(held, context)
        usage = queue.Usage(time.monotonic() - began, time.process_time() - used)
        finish = functools.partial(queue.finish, self._database, held, advance, context.made, usage)
        if retried(finish, waits_for_room=held.lane not in ("quick", "bulk")):
            details = about | {"seconds": round(usage.wall_seconds, 3)}
            if advance.result is None:
                log.debug("step finished", extra=details)
            else:
                log.info("job succeeded", extra=details)
        return bool(advance.shards)

    def _compute(self, held: queue.Claim, context: SqlContext) -> steps.Advance:
        kind = GRADING_KINDS.get(held.kind) or KINDS.get(held.kind)
        if kind is None or kind.version != held.version:
            raise Refusal("another version of linsep accepted this job; submit it again")
        params = kind.params.model_validate(codec.loads(held.params_text))
        if held.phase == "start":
            return steps.start(kind, params, context)
        if held.phase == "shard":
            return steps.count(kind, params, Shard(held.definition, held.seconds), context)
        ledger = functools.partial(outputs.ledger_entries, self._database, held.job_seq)
        return steps.end_round(kind, params, ledger, context)


def retried(transaction: Callable[[], Value], *, waits_for_room: bool = True) -> Value:
    """Wait out a database's restart, rather than lose a step's work. The token makes it safe."""
    began = time.monotonic()
    while True:
        try:
            return transaction()
        except UNAVAILABLE as error:
            gives_up_soon = isinstance(error, DiskFull) and not waits_for_room
            if time.monotonic() > began + (NO_ROOM_SECONDS if gives_up_soon else OUTAGE_SECONDS):
                raise
        # Unevenly and ever more seldom, or a cluster's logins could swamp the database again.
        time.sleep(random.uniform(0.25, 0.75) * min(1 + time.monotonic() - began, 4))
