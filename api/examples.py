"""The lectures' examples for students: when they may run them, and how much."""

import functools
from typing import Any

from api.problems import Problem
from api.service import database, service
from core.base.errors import Refusal
from core.jobs import steps
from core.jobs.catalogue import KINDS
from core.jobs.kind import AnyKind
from core.jobs.local import MemoryContext
from store.admission import NewJob
from store.grading import examples
from store.keys import Caller

MOST_BYTES, MOST_WAITING, MOST_A_DAY = 10_000, 3, 100


def require_allowed(student: Caller) -> None:
    if reason := examples.why_not(database(), student):
        raise Problem(403, reason)


def check_size(size: int | None) -> None:
    if size is None or size > MOST_BYTES:
        raise Problem(413, f"a student's job may have {MOST_BYTES:,} bytes")


def check_job(student: Caller, job: NewJob) -> None:
    if _stores_a_model(KINDS[job.kind]):
        raise Refusal("a student's key cannot store a model", "kind")
    if job.lane != "quick":
        raise Refusal("a student's job must take under a second; make it smaller", "params")
    waiting, today = examples.usage(database(), student)
    if waiting >= MOST_WAITING:
        raise Problem(429, f"a student may have {MOST_WAITING} jobs at once; let some finish")
    if today >= MOST_A_DAY:
        raise Problem(429, f"a student may run {MOST_A_DAY} jobs in 24 hours", retry_after=3600)


@functools.cache
def within_limits(kind: AnyKind) -> dict[str, Any]:
    """Those of a kind's examples that a student may run."""

    def is_quick(params: Any) -> bool:
        inputs = MemoryContext(service().limits)
        return steps.admit(kind, kind.params.model_validate(params), inputs)[0] == "quick"

    offered = {} if _stores_a_model(kind) else kind.examples
    return {title: params for title, params in offered.items() if is_quick(params)}


def _stores_a_model(kind: AnyKind) -> bool:
    return any("model_id" in result.model_fields for result in kind.results)
