"""The three ways in which `regions.count` is answered, and the choice between them."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from core.base.context import Context, unreported
from core.base.shards import Entry
from core.base.values import Count, Output
from core.regions import families
from core.regions.arrangement import perceptron_variables
from core.regions.cones.count import ConeCount
from core.regions.factors import added_in_turn, factorise, preparation_seconds
from core.regions.families import Family
from core.regions.params import ArrangementParams
from core.regions.restriction.count import DEADLINE_SECONDS, RestrictionCount, estimate_of
from core.regions.restriction.forecast import HUGE
from core.regions.stretches import Estimate, StretchCount
from linsep.limits import Limits

LARGEST_CONE = 11
"""The largest n whose fundamental cone fits the kernel."""


class RegionsCountParams(ArrangementParams):
    polynomial: bool = True
    """False asks for the count alone, which is far faster for `threshold` and `resonance`."""
    increments: bool = False
    """Also give the regions that each hyperplane adds to those before it."""
    estimate: bool = False
    """Sample the count and its cost in seconds, instead of counting."""


class RegionsCountResult(Output):
    regions: Count
    bounded_regions: Count
    """Bounded relative to the span of the normals: |χ(1)|."""
    rank: int
    """Of the normals."""
    dimension: int
    hyperplanes: int
    distinct_hyperplanes: int
    variables: list[str] | None = None
    """The coordinates, if they have names."""
    whitney_numbers: list[Count] | None = None
    """Unsigned, from codimension 0 to the rank. They add up to `regions`."""
    characteristic_polynomial: list[Count] | None = None
    """The coefficients of χ(t), from t^dimension down."""
    increments: list[Count] | None = None
    """For each hyperplane as given. With the 1 region at the start they add up to `regions`."""


class Method(ABC):
    @property
    @abstractmethod
    def stretches(self) -> StretchCount: ...

    @abstractmethod
    def seconds(self) -> float: ...

    @abstractmethod
    def estimate(self, context: Context) -> Estimate: ...

    @abstractmethod
    def result(self, entries: Iterable[Entry]) -> RegionsCountResult: ...

    def preparation(self, limits: Limits) -> float:
        """The seconds that even an estimate needs. Raises `Refusal` if memory would not do."""
        return 0.0


def method_for(params: RegionsCountParams, context: Context | None = None) -> Method:
    params.check()
    if params.family and params.n is not None and not params.increments:
        if params.family in families.DIFFERENCES:
            return ByFormula(params.family, params.n, polynomial=params.polynomial)
        if not params.polynomial and params.n <= LARGEST_CONE:
            return ByCone(params.family, params.n)
    return ByRestriction(params, context)


class ByRestriction(Method):
    """Any arrangement."""

    def __init__(self, params: RegionsCountParams, context: Context | None) -> None:
        self._params, self._arrangement, self._context = params, params.arrangement, context

    @functools.cached_property
    def stretches(self) -> RestrictionCount:
        report = self._context.report if self._context else unreported
        factors = factorise(self._arrangement, report)
        return RestrictionCount(factors, increments=self._params.increments)

    @functools.cached_property
    def _unproved(self) -> RestrictionCount:
        return RestrictionCount(factorise(self._arrangement, prove=False))

    def preparation(self, limits: Limits) -> float:
        self._unproved.check_memory(limits)
        return preparation_seconds(self._arrangement, self._unproved.factors)

    def seconds(self) -> float:
        return (self.stretches if self._context else self._unproved).seconds()

    def estimate(self, context: Context) -> Estimate:
        return self.stretches.estimate(context)

    def result(self, entries: Iterable[Entry]) -> RegionsCountResult:
        arrangement, size = self._arrangement, len(self._arrangement.rows)
        whitney, added = self.stretches.merge(entries)
        result = _from_whitney(
            whitney, arrangement.dimension, size, polynomial=self._params.polynomial
        )
        details = {
            "distinct_hyperplanes": len(arrangement.distinct),
            "variables": arrangement.variables,
            "increments": added_in_turn(size, self.stretches.factors, added)
            if self._params.increments
            else None,
        }
        return result.model_copy(update=details)


class ByFormula(Method):
    """The braid, Shi, Catalan and Linial families, whose polynomials are known for every n."""

    def __init__(self, family: Family, n: int, *, polynomial: bool) -> None:
        self._family, self._n, self._polynomial = family, n, polynomial

    @property
    def stretches(self) -> StretchCount:
        return RestrictionCount([])

    def seconds(self) -> float:
        return 1e-4 + 2e-9 * self._n**3

    def estimate(self, context: Context) -> Estimate:
        regions = float(min(self.result([]).regions, HUGE))
        return estimate_of(np.full(2, regions), np.full(2, self.seconds()), taken=0)

    def result(self, entries: Iterable[Entry]) -> RegionsCountResult:
        self.stretches.totals(entries)
        whitney = families.whitney(self._family, self._n)
        size = families.size(self._family, self._n)
        return _from_whitney(whitney, self._n, size, polynomial=self._polynomial)


class ByCone(Method):
    """The count alone for the threshold and resonance families, from a fundamental cone."""

    def __init__(self, family: Family, n: int) -> None:
        self._family, self._n, self._is_threshold = family, n, family == "threshold"
        self._cone = (families.threshold_cone if self._is_threshold else families.resonance_cone)(n)

    @property
    def stretches(self) -> ConeCount:
        return ConeCount(self._cone.table, deadline_seconds=DEADLINE_SECONDS)

    def seconds(self) -> float:
        return self._cone.seconds

    def estimate(self, context: Context) -> Estimate:
        return self.stretches.estimate(self._cone.worth(), context)

    def result(self, entries: Iterable[Entry]) -> RegionsCountResult:
        regions = self._cone.regions(self.stretches.regions_by_face(entries))
        dimension = families.dimension(self._family, self._n)
        size = families.size(self._family, self._n)
        return RegionsCountResult(
            regions=regions,
            bounded_regions=0,
            rank=dimension,
            dimension=dimension,
            hyperplanes=size,
            distinct_hyperplanes=size,
            variables=perceptron_variables(self._n) if self._is_threshold else None,
        )


def _from_whitney(
    whitney: Sequence[int], dimension: int, hyperplanes: int, *, polynomial: bool
) -> RegionsCountResult:
    """Zaslavsky's theorem: the regions number |χ(-1)|, and the bounded ones |χ(1)|."""
    signed = [-number if codimension % 2 else number for codimension, number in enumerate(whitney)]
    rank = len(whitney) - 1
    return RegionsCountResult(
        regions=sum(whitney),
        bounded_regions=abs(sum(signed)),
        rank=rank,
        dimension=dimension,
        hyperplanes=hyperplanes,
        distinct_hyperplanes=hyperplanes,
        whitney_numbers=list(whitney) if polynomial else None,
        characteristic_polynomial=[*signed, *[0] * (dimension - rank)] if polynomial else None,
    )
