"""`knn`: the classes of some points by their k nearest neighbours, worked out by hand."""

from collections import Counter
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, Self

from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Strict
from core.data.cells import text_of
from core.data.source import DatasetSource, ExactDataset
from core.exact.reader import Exact
from core.grading import credit, display, failures, forms, lists, reading
from core.grading.examples import exact_rows, written_out
from core.grading.failures import Failure
from core.grading.question import RIGHT, Question, Verdict
from core.networks.description import numbered
from linsep.codec import Json

MAX_ROWS = 200
_DISTANCES = {
    "euclidean": "Euclidean",
    "manhattan": "Manhattan: the sum of the differences' sizes",
    "chebyshev": "Chebyshev: the largest difference in any one feature",
}
_DISTANCE_TIES = {"any": "any may be taken", "first": "the earlier row is nearer"}
_VOTE_TIES = {
    "any": "any of them is right",
    "nearest": "the one with the nearest neighbour wins",
    "first": "the first in the order {classes} wins",
}


class KnnConventions(Strict):
    distance: Literal["euclidean", "manhattan", "chebyshev"] = "euclidean"
    distance_ties: Literal["any", "first"] = "any"
    vote_ties: Literal["any", "nearest", "first"] = "any"


class _Neighbourhood(NamedTuple):
    sure: frozenset[int]
    """The rows that are nearer than the k-th."""
    tied: list[int]
    """Those as far as the k-th, from which the rest are taken."""
    winners: list[int]
    """The classes that some choice of those makes right."""


class KnnQuestion(Question):
    """Distances are compared exactly, and every way of breaking an open tie is right."""

    answer_format = (
        'a class for each query, in order; or an object with what `ask` lists: "classes", and '
        '"neighbours", which has a list of points or of rows from 0 for each query'
    )
    public = ("dataset", "queries", "k", "ask", "conventions")
    alternatives = {"distance": {name: f"distance were {name.title()}" for name in _DISTANCES}}

    type: Literal["knn"]
    dataset: DatasetSource
    queries: list[list[Exact]] = Field(min_length=1, max_length=50)
    k: int = Field(1, ge=1)
    ask: list[Literal["classes", "neighbours"]] = Field(["classes"], min_length=1)
    partial_credit: bool = True
    conventions: KnnConventions = KnnConventions()

    def settle(self, context: Context) -> Self:
        settled = self.changed(dataset=written_out(self.dataset, context, exact=True))
        data = settled._data
        if len(data.classes) < 2 or not self.k < len(data.rows) <= MAX_ROWS:
            raise Refusal(f"needs two classes, and more than k rows up to {MAX_ROWS}", "dataset")
        for index, query in enumerate(self.queries):
            if len(query) != len(data.features):
                raise Refusal(f"needs {len(data.features)} values", f"queries[{index}]")
        for index, found in enumerate(settled._truth if "classes" in self.ask else ()):
            if len(found.winners) == len(data.classes):
                mend = "move it, or set conventions.distance_ties and vote_ties"
                raise Refusal(f"ties make every class right; {mend}", f"queries[{index}]")
        return settled

    @cached_property
    def _data(self) -> ExactDataset:
        return exact_rows(self.dataset, any_classes=True)

    @cached_property
    def _classes(self) -> list[str]:
        return list(map(text_of, self._data.classes))

    @cached_property
    def _truth(self) -> list[_Neighbourhood]:
        return list(map(self._neighbourhood, self.queries))

    def _distance(self, query: list[Fraction], row: int) -> tuple[Fraction, int]:
        """In an order that the true distances have, with ties broken if the conventions do that."""
        gaps = [abs(a - b) for a, b in zip(query, self._data.rows[row], strict=True)]
        if self.conventions.distance == "euclidean":
            gaps = [gap**2 for gap in gaps]
        size = max(gaps) if self.conventions.distance == "chebyshev" else sum(gaps, Fraction(0))
        return size, row if self.conventions.distance_ties == "first" else 0

    def _neighbourhood(self, query: list[Fraction]) -> _Neighbourhood:
        codes = list(map(self._data.classes.index, self._data.labels))
        distances = [self._distance(query, row) for row in range(len(codes))]
        last = sorted(distances)[self.k - 1]
        sure = [row for row, distance in enumerate(distances) if distance < last]
        tied = [row for row, distance in enumerate(distances) if distance == last]
        votes, spare = (Counter(codes[row] for row in rows) for rows in (sure, tied))
        nearest = {code: d for d, code in sorted(zip(distances, codes, strict=True), reverse=True)}

        def can_win(code: int) -> bool:
            """It takes all the tied rows that it can, and the others share out the rest."""
            taken = min(spare[code], self.k - len(sure))
            room, rule = taken, self.conventions.vote_ties
            for other in nearest.keys() - {code}:
                ahead = {
                    "any": False,
                    "first": other < code,
                    "nearest": nearest[other] < nearest[code],
                }
                if (more := votes[code] + taken - ahead[rule] - votes[other]) < 0:
                    return False
                room += min(more, spare[other])
            return room >= self.k - len(sure)

        return _Neighbourhood(frozenset(sure), tied, sorted(filter(can_win, nearest)))

    def solve(self, context: Context) -> Json:
        parts = {
            "classes": [self._classes[found.winners[0]] for found in self._truth],
            "neighbours": [
                [f"row {row}" for row in [*sorted(found.sure), *found.tied][: self.k]]
                for found in self._truth
            ],
        }
        return {name: parts[name] for name in self.ask}

    @property
    def _names(self) -> list[str]:
        return numbered("Q", len(self.queries))

    def subject(self, shown: Json) -> list[display.Block]:
        rows = [[name, *query] for name, query in zip(self._names, shown["queries"], strict=True)]
        columns = ["Query", *display.feature_names(shown["dataset"])]
        queries = display.Table(caption="Points to classify", columns=columns, rows=rows)
        return [*display.data_and_plot(shown["dataset"], self._data.rows, self.queries), queries]

    def rules(self, shown: Json) -> list[str]:
        rules = self.conventions
        votes = _VOTE_TIES[rules.vote_ties].format(classes=", ".join(self._classes))
        return [
            f"k is {self.k}, and each neighbour has one vote. Features are not scaled.",
            f"Distance is {_DISTANCES[rules.distance]}.",
            f"Of rows that are equally far, {_DISTANCE_TIES[rules.distance_ties]}.",
            f"Of classes with equally many votes, {votes}.",
        ]

    def form(self, context: Context) -> list[forms.FormField]:
        rows = [
            forms.Option(value=f"row {row}", label=f"Row {row}")
            for row in range(len(self._data.rows))
        ]
        labels = {"classes": "Class", "neighbours": "Neighbours"}
        return [
            forms.Choices(
                label=f"{labels[part]} of {name}",
                path=[part, index],
                options=rows if part == "neighbours" else forms.options(self._classes),
                several=part == "neighbours",
            )
            for index, name in enumerate(self._names)
            for part in self.ask
        ]

    def read(self, answer: Json, context: Context) -> dict[str, list[Json]]:
        given, count = reading.parts(answer, self.ask), len(self.queries)
        found: dict[str, list[Json]] = {}
        if "classes" in given:
            named = enumerate(lists.entries(given["classes"], "classes", count))
            found["classes"] = [reading.one_of(c, self._classes, f"classes[{n}]") for n, c in named]
        if "neighbours" in given:
            sets = given["neighbours"]
            if count == 1 and not (
                isinstance(sets, list) and len(sets) == 1 and self._is_set(sets[0])
            ):
                sets = [sets]
            listed = enumerate(reading.items(sets, "neighbours", count))
            found["neighbours"] = [self._read_rows(rows, f"neighbours[{n}]") for n, rows in listed]
        return found

    def _is_set(self, given: Json) -> bool:
        """Or else it is the one point of the one set, for k = 1."""
        return self.k > 1 or not isinstance(given, list) or len(given) == 1

    def _read_rows(self, answer: Json, field: str) -> frozenset[int]:
        if len(rows := lists.row_set(answer, field, self._data.rows)) != self.k:
            raise Refusal(f"has {len(rows)} different rows and needs {self.k}", field)
        return rows

    def judge(self, given: dict[str, list[Json]], context: Context) -> Verdict:
        flaws = [self._flaw(given, index) for index in range(len(self.queries))]
        if not any(flaws):
            return RIGHT
        winners = Counter(code for found in self._truth for code in found.winners)
        guessed = 0 if "neighbours" in given else max(winners.values())
        share = credit.beyond_guessing(flaws.count(None), guessed, len(flaws))
        first = next(index for index, flaw in enumerate(flaws) if flaw)
        query = self.queries[first]
        failure = Failure(at=failures.plotted(query, len(query)))
        return Verdict(share * self.partial_credit, flaws[first] or "", failure)

    def _flaw(self, given: dict[str, list[Json]], index: int) -> str | None:
        sure, tied, winners = self._truth[index]
        if "neighbours" in given and not sure <= given["neighbours"][index] <= sure.union(tied):
            return f"These are not the nearest neighbours of Q{index + 1}."
        if "classes" in given and given["classes"][index] not in winners:
            return f"The class of Q{index + 1} is wrong."
        return None
