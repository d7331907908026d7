"""What a job kind declares. Validation, OpenAPI, dispatch and the command line derive from it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel

from core.base.context import Context, Inputs
from core.base.shards import Counted, Entry, Shard
from core.base.values import Strict
from linsep.codec import Json

Lane = Literal["quick", "bulk", "train", "count"]
LANES: tuple[Lane, ...] = ("quick", "bulk", "train", "count")

Params = TypeVar("Params", bound=Strict)


class Kind(ABC, Generic[Params]):
    """A kind of job. Its docstring describes it in OpenAPI."""

    name: ClassVar[str]
    params: type[Params]
    results: ClassVar[tuple[type[BaseModel], ...]]
    rows: ClassVar[tuple[type[BaseModel], ...]] = ()
    """The shapes of the rows that it emits."""
    examples: ClassVar[Mapping[str, Json]]
    """Parameters by title. Each must run as it stands, within a second or so."""
    slow_lane: ClassVar[Lane] = "count"
    """Where the job goes if it is not quick."""
    version: ClassVar[int] = 1
    """Raise it when results or shards change their meaning, so that old ones are not reused."""

    @abstractmethod
    def cost(self, params: Params, inputs: Inputs) -> float:
        """Estimated core-seconds. The API tries it first, so it imports no Numba.

        Raises `Refusal` for whatever can be seen to be wrong without doing the work.
        """

    @abstractmethod
    def run(self, params: Params, context: Context) -> BaseModel:
        """Do the whole job in one step."""

    def cheaper(self, params: Params, inputs: Inputs) -> str | None:
        """For a job that is too large: how to ask for less, so that it is within the limits."""
        return None

    def as_run(self, params: Json, result: Json) -> Json:
        """A stored job's parameters, with what its result shows of how they were read then."""
        return params

    def reusable(self, params: Params) -> bool:
        """Whether the parameters alone decide the result, so that any key may be given it."""
        return False


class HiddenKind(Kind[Params]):
    """The work behind a route. It has no examples, so users cannot submit it by name."""

    examples = {}
    slow_lane = "bulk"


class Enumeration(Kind[Params]):
    """A kind whose work divides into shards that are counted apart and added up."""

    @abstractmethod
    def plan(self, params: Params, context: Context) -> list[Shard]:
        """The shards, in the order to run them. With none, `run` answers instead."""

    @abstractmethod
    def count(self, params: Params, shard: Shard, context: Context) -> Counted: ...

    def next_round(self, params: Params, entries: Iterable[Entry], context: Context) -> Counted:
        """Asked whenever no shard is left. Its `rest` is work that needed all the shards so far."""
        return Counted(None)

    @abstractmethod
    def merge(self, params: Params, entries: Iterable[Entry]) -> BaseModel:
        """Add up a ledger. Raises `Refusal` unless its shards cover the work exactly once."""


AnyKind = Kind[Any]
