"""The task: take steps from a lane until it is empty."""

import logging
import time
from collections.abc import Callable

from core.errors import Refusal
from core.jobs import steps
from core.jobs.catalogue import KINDS
from core.jobs.context import Interrupted
from core.jobs.kind import Shard
from linsep.settings import Settings
from store import outputs, queue
from store.database import UNAVAILABLE, Database
from worker.context import SqlContext
from worker.heartbeat import Heartbeat

log = logging.getLogger(__name__)


class Runner:
    def __init__(
        self, settings: Settings, lane: str, worker_id: str, threads: int, wake: Callable[[], None]
    ) -> None:
        self._lane, self._worker_id, self._threads, self._wake = lane, worker_id, threads, wake
        self._limits, self._lease_seconds = settings.limits, settings.lease_seconds
        self._database = Database(settings)
        self._heartbeat = Heartbeat(self._database, self._lease_seconds)

    def drain(self) -> None:
        """A worker that finds more than it can take wakes another, which does the same."""
        may_need_help = True
        try:
            while held := queue.claim(
                self._database, self._lane, self._worker_id, self._lease_seconds
            ):
                if may_need_help and queue.has_work(self._database, self._lane):
                    self._wake()
                may_need_help = self._perform(held)
        except UNAVAILABLE as error:
            log.warning("the database is unavailable; the sweeper will send work again: %s", error)

    def _perform(self, held: queue.Claim) -> bool:
        """Returns whether the step made new shards."""
        with self._heartbeat.keeping(held) as pulse:
            context = SqlContext(self._database, pulse, self._limits, self._threads)
            began, used = time.monotonic(), time.process_time()
            try:
                advance = self._compute(held, context)
                spent = queue.Spent(time.monotonic() - began, time.process_time() - used)
                queue.finish(self._database, held, advance, context.models, spent)
                return bool(advance.shards)
            except Interrupted:
                log.info("job %s was cancelled, or its step taken over", held.job_id)
            except UNAVAILABLE:
                raise
            except Refusal as refusal:
                queue.fail(self._database, held, refusal.message, refusal.path)
            except MemoryError:
                queue.fail(self._database, held, "the job ran out of memory; ask for less")
            except Exception as error:
                log.exception("job %s failed", held.job_id)
                detail = f"linsep met an internal error ({type(error).__name__}); its log has more"
                queue.fail(self._database, held, detail)
        return False

    def _compute(self, held: queue.Claim, context: SqlContext) -> steps.Advance:
        kind = KINDS.get(held.kind)
        if kind is None or kind.version != held.version:
            raise Refusal("another version of linsep accepted this job; submit it again")
        if (stored := queue.params_of(self._database, held)) is None:
            raise Interrupted
        params = kind.params.model_validate(stored)
        if held.phase == "start":
            return steps.start(kind, params, context)
        if held.phase == "shard":
            return steps.count(kind, params, Shard(held.definition, held.seconds), context)
        return steps.merge(kind, params, outputs.ledger_entries(self._database, held.job_seq))
