"""A job as steps, each of which is computed apart from any store and then committed whole."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from core.base.context import Context, Inputs
from core.base.errors import Refusal
from core.base.shards import Entry, Shard
from core.base.values import Strict
from core.jobs.kind import AnyKind, Enumeration, Lane
from linsep.codec import Json

QUICK_SECONDS = 1.0


@dataclass(frozen=True)
class Advance:
    """What a step adds to its job. A result ends the job."""

    result: Json | None = None
    entry: Entry | None = None
    shards: Sequence[Shard] = ()
    later_seconds: float = 0.0


def admit(kind: AnyKind, params: Strict, inputs: Inputs) -> tuple[Lane, float]:
    """The job's lane and estimated core-seconds. Raises `Refusal` if it may not run."""
    seconds = kind.cost(params, inputs)
    refuse_if_too_long(kind, params, seconds, inputs)
    return "quick" if seconds < QUICK_SECONDS else kind.slow_lane, seconds


def refuse_if_too_long(kind: AnyKind, params: Strict, seconds: float, inputs: Inputs) -> None:
    if seconds > 3600 * inputs.limits.max_work_hours:
        raise Refusal(
            f"this needs about {seconds / 3600:.3g} core-hours, and the limit is "
            f"{inputs.limits.max_work_hours:g}; {kind.cheaper(params, inputs) or 'ask for less'}, "
            "or have the operator raise LINSEP_MAX_WORK_HOURS"
        )


def start(kind: AnyKind, params: Strict, context: Context) -> Advance:
    """Plan the job, and finish it too if it is small."""
    if not isinstance(kind, Enumeration) or not (shards := kind.plan(params, context)):
        return Advance(result=kind.run(params, context).model_dump())
    if len(shards) > 1:
        return Advance(shards=shards)
    counted = count(kind, params, shards[0], context)
    if counted.shards or counted.entry is None:
        return counted
    return replace(end_round(kind, params, [counted.entry].copy, context), entry=counted.entry)


def count(kind: AnyKind, params: Strict, shard: Shard, context: Context) -> Advance:
    counted = as_enumeration(kind).count(params, shard, context)
    return Advance(entry=counted.entry, shards=counted.rest)


def end_round(
    kind: AnyKind, params: Strict, ledger: Callable[[], Iterable[Entry]], context: Context
) -> Advance:
    """Once no shard is left: the next round of them, or else the result."""
    following = as_enumeration(kind).next_round(params, ledger(), context)
    if following.rest:
        return Advance(shards=following.rest, later_seconds=following.later_seconds)
    return merge(kind, params, ledger())


def merge(kind: AnyKind, params: Strict, entries: Iterable[Entry]) -> Advance:
    return Advance(result=as_enumeration(kind).merge(params, entries).model_dump())


def as_enumeration(kind: AnyKind) -> Enumeration[Strict]:
    if not isinstance(kind, Enumeration):
        raise Refusal(f"{kind.name} jobs have no shards")
    return kind
