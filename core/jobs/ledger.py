"""An enumeration's ledger as a file: JSON Lines, a heading and then one shard a line."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from core.base.context import Context
from core.base.errors import Refusal
from core.base.shards import Entry, Shard
from core.base.values import Strict
from core.jobs import steps
from core.jobs.catalogue import KINDS
from core.jobs.kind import Enumeration
from linsep import codec
from linsep.codec import Json


class Heading(Strict):
    format: Literal["linsep-ledger"] = "linsep-ledger"
    kind: str
    version: int
    """The kind's version, which fixes what the shards mean."""
    params: Json
    result: dict[str, Json] | None
    """None while the job has not succeeded."""


def write(heading: Heading, entries: Iterable[Entry]) -> Iterator[str]:
    yield codec.dumps(heading.model_dump()) + "\n"
    for entry in entries:
        yield codec.dumps(asdict(entry)) + "\n"


@dataclass(frozen=True)
class Ledger:
    heading: Heading
    kind: Enumeration[Strict]
    params: Strict
    entries: list[Entry]

    def total(self) -> Json:
        """Add the shares up, after checking that the shards cover the work exactly once."""
        try:
            total: Json = steps.merge(self.kind, self.params, self.entries).result
        except (ValueError, ArithmeticError, TypeError, AttributeError) as error:
            raise Refusal(f"the ledger does not add up: {error}") from error
        # A result may have gained fields since the ledger was written.
        if self.heading.result is not None and total != total | self.heading.result:
            raise Refusal("the shares do not add up to the result in the ledger's first line")
        return total

    def recomputes(self, index: int, context: Context) -> bool:
        """Whether counting a shard again gives its share, or in parts gives the same totals."""
        again, left = [], [Shard(self.entries[index].shard, 0)]
        while left:
            counted = self.kind.count(self.params, left.pop(), context)
            again += [counted.entry] if counted.entry else []
            left += counted.rest
        if len(again) == 1:
            return again[0] == self.entries[index]
        entries = [*self.entries[:index], *again, *self.entries[index + 1 :]]
        return bool(steps.merge(self.kind, self.params, entries).result == self.total())


def read(lines: Iterable[bytes]) -> Ledger:
    heading, entries = None, []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            if heading is None:
                heading = Heading.model_validate(codec.loads(line))
                kind = steps.as_enumeration(KINDS[heading.kind])
                params = kind.params.model_validate(kind.as_run(heading.params, heading.result))
            else:
                entries.append(Entry(**codec.loads(line)))
        except (ValueError, TypeError, KeyError) as error:
            raise Refusal(f"line {number} is not a line of a linsep ledger") from error
    if heading is None:
        raise Refusal("the file is empty")
    if heading.version != kind.version:
        raise Refusal(f"this linsep reads version {kind.version} of {kind.name} ledgers")
    return Ledger(heading, kind, params, entries)
