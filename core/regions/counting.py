"""The ways in which `regions.count` is answered, and the choice between them."""

import functools
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from weakref import WeakKeyDictionary

import numpy as np

from core.base.context import Context, Report, unreported
from core.base.errors import Refusal
from core.base.shards import Counted, Entry, Shard
from core.regions import coxeter, families
from core.regions.arrangement import perceptron_variables
from core.regions.cones.count import ConeCount
from core.regions.faces.count import FaceCount
from core.regions.factors import Factor, added_in_turn, factorise, multiply, preparation_seconds
from core.regions.families import Family
from core.regions.params import RegionsCountParams
from core.regions.restriction.count import DEADLINE_SECONDS, RestrictionCount, estimate_of
from core.regions.restriction.forecast import HUGE, NEGLIGIBLE_SECONDS, Forecast
from core.regions.results import RegionsCountResult, from_whitney
from core.regions.stretches import ESTIMATE_ROUNDS, Estimate
from core.regions.symmetry import count as symmetric
from core.regions.symmetry.count import FlatsShard, SymmetricCount
from core.regions.symmetry.group import MAX_SEARCH_SECONDS, Group, find_group
from linsep.codec import exact_integer
from linsep.limits import Limits

LARGEST_CONE = 11
"""The largest n whose fundamental cone fits the kernel."""
SEARCH_SHARE = 0.05
"""Of a count's time without symmetry, what the search for some may take. A job searches twice."""
_LEAST_SEARCH_SECONDS = 0.003
_GROUPS: WeakKeyDictionary[Factor, Group | None] = WeakKeyDictionary()
"""A small job plans and counts in one step, and searches once."""


class Method(ABC):
    @abstractmethod
    def seconds(self, limits: Limits) -> float: ...

    @abstractmethod
    def estimate(self, context: Context) -> Estimate: ...

    @abstractmethod
    def result(self, entries: Iterable[Entry]) -> RegionsCountResult: ...

    def preparation(self) -> float:
        """The seconds that even an estimate needs."""
        return 0.0

    def megabytes(self, limits: Limits) -> float:
        return 0.0

    def plan(self, context: Context) -> list[Shard]:
        return []

    def count(self, shard: Shard, context: Context) -> Counted:
        raise Refusal("this count has no shards")

    def next_round(self, entries: Iterable[Entry], context: Context) -> Counted:
        return Counted(None)


def method_for(
    params: RegionsCountParams, report: Report = unreported, *, prove: bool = True
) -> Method:
    """Without `prove` it serves only for estimates."""
    params.check()
    if params.family and not params.increments and not params.faces:
        if params.type or params.family in families.DIFFERENCES:
            return ByFormula(params)
        may_use_cone = not params.polynomial and params.symmetry is not False
        if may_use_cone and params.n is not None and params.n <= LARGEST_CONE:
            return ByCone(params.family, params.n)
    return ByFactors(params, factorise(params.arrangement, report, prove=prove), report)


class ByFactors(Method):
    """Any arrangement. Each factor is walked, or else counted by its symmetries."""

    def __init__(
        self, params: RegionsCountParams, factors: Sequence[Factor], report: Report
    ) -> None:
        self._params, self._arrangement, self._report = params, params.arrangement, report
        self._restriction = RestrictionCount(factors, increments=params.increments)
        self._faces = FaceCount(factors if params.faces else [])
        self._numbers = range(len(self._restriction.walked))
        self._walk_seconds = functools.cache(self._restriction.seconds)
        self._symmetric = functools.cache(self._with_symmetries)
        self._choice = functools.cache(self._choose)

    def preparation(self) -> float:
        return preparation_seconds(self._arrangement, self._restriction.factors)

    def seconds(self, limits: Limits) -> float:
        chosen = self._choice(limits)
        each = (
            chosen[n].seconds(limits) if n in chosen else self._walk_seconds(n)
            for n in self._numbers
        )
        return sum(each) + self._faces.seconds()

    def megabytes(self, limits: Limits) -> float:
        walks = max(map(self._restriction.megabytes, self._numbers), default=0)
        if walks > limits.max_memory_mb or self._params.estimate:
            return walks
        if self.seconds(limits) > 3600 * limits.max_work_hours:
            return walks  # the time is what is refused
        return max([walks, *(count.megabytes() for count in self._choice(limits).values())])

    def estimate(self, context: Context) -> Estimate:
        timed = {
            number: [count.seconds(context.limits, seed) for seed in range(ESTIMATE_ROUNDS)]
            for number, count in self._choice(context.limits).items()
        }
        return self._restriction.estimate(context, timed, self._faces.seconds())

    def plan(self, context: Context) -> list[Shard]:
        chosen = self._choice(context.limits)
        shards = [count.plan(context.limits) for count in chosen.values()]
        for is_chosen, run in groupby(self._numbers, chosen.__contains__):
            if not is_chosen:
                numbers = list(run)
                seconds = sum(map(self._walk_seconds, numbers))
                shards += self._restriction.split(
                    (numbers[0],), (numbers[-1] + 1,), seconds, context
                )
        return shards + self._faces.plan(self._faces.seconds(), context)

    def count(self, shard: Shard, context: Context) -> Counted:
        if (method := shard.definition.get("method")) == "flats":
            asked = FlatsShard.model_validate(shard.definition)
            return self._planned(asked.factor).count(asked, context)
        return (self._faces if method == "faces" else self._restriction).count(shard, context)

    def next_round(self, entries: Iterable[Entry], context: Context) -> Counted:
        rounds = [
            self._planned(number).next_round(done, context)
            for number, own in symmetric.by_factor(_by_method(entries)["flats"]).items()
            if (done := symmetric.last_round(own)).stop < self._restriction.walked[number].width - 3
        ]
        shards = [shard for each in rounds for shard in each.rest]
        return Counted(None, shards, sum(each.later_seconds for each in rounds))

    def result(self, entries: Iterable[Entry]) -> RegionsCountResult:
        arrangement, size, own = self._arrangement, len(self._arrangement.rows), _by_method(entries)
        for number, flats in symmetric.by_factor(own["flats"]).items():
            reduced = symmetric.reduced_whitney(
                flats, *self._restriction.walked[number].vectors.shape
            )
            own[None].append(self._restriction.entry(number, reduced))
        whitney, added = self._restriction.merge(own[None])
        result = from_whitney(
            whitney, arrangement.dimension, size, polynomial=self._params.polynomial
        )
        orders = (exact_integer(entry.share.get("symmetries", "1")) for entry in own["flats"])
        details: dict[str, object] = {
            "distinct_hyperplanes": len(arrangement.distinct),
            "variables": arrangement.variables,
            "symmetries": math.prod(orders),
        }
        if self._params.increments:
            details["increments"] = added_in_turn(size, self._restriction.factors, added)
        if self._params.faces:
            faces, details["flats"] = self._faces.merge(own["faces"])
            # Euler's relation, and the regions as counted in another way.
            if sum(faces[::2]) - sum(faces[1::2]) != 1 or faces[0] != result.regions:
                raise ArithmeticError("the faces contradict the regions")
            details["face_vector"] = [0] * (arrangement.dimension - result.rank) + faces[::-1]
        return result.model_copy(update=details)

    def _choose(self, limits: Limits) -> dict[int, SymmetricCount]:
        """The factors to count by symmetry. Fitting the limits comes before being fast."""
        chosen = {}
        for number in self._numbers:
            if count := self._symmetric(number):
                seconds = count.seconds(limits)
                if self._params.symmetry or seconds < NEGLIGIBLE_SECONDS:
                    chosen[number] = count
                elif seconds < (walk := self._walk_seconds(number)):
                    fits = count.megabytes() <= limits.max_memory_mb
                    if fits or walk > 3600 * limits.max_work_hours:
                        chosen[number] = count
        return chosen

    def _with_symmetries(self, number: int) -> SymmetricCount | None:
        factor, params = self._restriction.walked[number], self._params
        if params.symmetry is False or params.increments or factor.width < 4:
            return None
        if factor not in _GROUPS:
            seconds = SEARCH_SHARE * Forecast(factor.vectors).most_seconds()
            seconds = MAX_SEARCH_SECONDS if params.symmetry else min(seconds, MAX_SEARCH_SECONDS)
            is_worthwhile = seconds > _LEAST_SEARCH_SECONDS
            _GROUPS[factor] = (
                find_group(factor.vectors, seconds, self._report) if is_worthwhile else None
            )
        return SymmetricCount(number, group) if (group := _GROUPS[factor]) else None

    def _planned(self, number: int) -> SymmetricCount:
        if (count := self._symmetric(number)) is None:
            raise Refusal("this machine finds other symmetries than the one that planned the job")
        return count


def _by_method(entries: Iterable[Entry]) -> defaultdict[str | None, list[Entry]]:
    grouped: defaultdict[str | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        if (method := entry.shard.get("method")) not in (None, "flats", "faces"):
            raise Refusal("a shard is of no known method")
        grouped[method].append(entry)
    return grouped


class ByFormula(Method):
    """The braid, Shi, Catalan, Linial and Coxeter families, whose polynomials are known."""

    def __init__(self, params: RegionsCountParams) -> None:
        self._params, self._exponents = (
            params,
            coxeter.exponents(params.type) if params.type else [],
        )
        self._n = params.n or len(self._exponents)

    def seconds(self, limits: Limits) -> float:
        return 1e-4 + 2e-9 * self._n**3

    def estimate(self, context: Context) -> Estimate:
        regions = float(min(self.result([]).regions, HUGE))
        return estimate_of(np.full(2, regions), np.full(2, self.seconds(context.limits)), taken=0)

    def result(self, entries: Iterable[Entry]) -> RegionsCountResult:
        if list(entries):
            raise Refusal("this count has no shards")
        if (family := self._params.family) in families.DIFFERENCES:
            whitney, size = families.whitney(family, self._n), families.size(family, self._n)
        else:
            whitney, size = multiply([(1, root) for root in self._exponents]), sum(self._exponents)
        return from_whitney(whitney, self._n, size, polynomial=self._params.polynomial)


class ByCone(Method):
    """The count alone for the threshold and resonance families, from a fundamental cone."""

    def __init__(self, family: Family, n: int) -> None:
        self._family, self._n, self._is_threshold = family, n, family == "threshold"
        self._cone = (families.threshold_cone if self._is_threshold else families.resonance_cone)(n)
        self._stretches = ConeCount(self._cone.table, deadline_seconds=DEADLINE_SECONDS)

    def seconds(self, limits: Limits) -> float:
        return self._cone.seconds

    def estimate(self, context: Context) -> Estimate:
        return self._stretches.estimate(self._cone.worth(), context)

    def plan(self, context: Context) -> list[Shard]:
        return self._stretches.plan(self._cone.seconds, context)

    def count(self, shard: Shard, context: Context) -> Counted:
        return self._stretches.count(shard, context)

    def result(self, entries: Iterable[Entry]) -> RegionsCountResult:
        dimension = families.dimension(self._family, self._n)
        size = families.size(self._family, self._n)
        return RegionsCountResult(
            regions=self._cone.regions(self._stretches.regions_by_face(entries)),
            bounded_regions=0,
            rank=dimension,
            dimension=dimension,
            hyperplanes=size,
            distinct_hyperplanes=size,
            variables=perceptron_variables(self._n) if self._is_threshold else None,
            symmetries=math.factorial(self._n + 1) << self._n * self._is_threshold,
        )
