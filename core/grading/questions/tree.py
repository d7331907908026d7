"""`tree`: any decision tree that the greatest-gain rule can grow."""

from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.base.context import Context
from core.base.errors import Refusal
from core.base.values import Name, Strict
from core.data import source
from core.data.cells import number_in, text_of
from core.data.dataset import Dataset, plain
from core.data.source import DatasetSource
from core.grading import display, forms, reading
from core.grading.examples import written_out
from core.grading.question import RIGHT, Question, Verdict, wrong
from core.jobs.local import MemoryContext
from linsep.codec import Json

RowNumbers = NDArray[np.intp]
_SIDES = ("<=", ">")
_AT_ZERO_GAIN = {"either": "split or stop as you like", "split": "still split", "stop": "stop"}


class TreeConventions(Strict):
    split_ties: Literal["any", "first", "last"] = "any"
    """Which of the attributes with the greatest gain may be chosen."""
    zero_gain: Literal["either", "split", "stop"] = "either"
    max_depth: int | None = Field(default=None, ge=0)


class Split(NamedTuple):
    attribute: int
    threshold: float | None
    branches: "dict[int, Split | int]"
    """By the index of the value. A leaf is the index of its class."""


class TreeQuestion(Question):
    """A decision tree in which every split has the greatest information gain."""

    answer_format = (
        'a class, or {"split": attribute, "branches": {value: tree, …}}; an attribute in '
        '`thresholds` also has a "threshold", and the branches "<=" and ">"'
    )
    public = ("dataset", "thresholds", "conventions")
    alternatives = {
        "split_ties": {"any": "ties between attributes could go either way"},
        "zero_gain": {"either": "a split that gains nothing were optional"},
    }

    type: Literal["tree"]
    dataset: DatasetSource
    thresholds: list[Name] = []
    """Attributes that are cut at a threshold. The others have a branch for each value."""
    conventions: TreeConventions = TreeConventions()

    def settle(self, context: Context) -> Self:
        settled = self.changed(dataset=written_out(self.dataset, context, exact=False))
        data = settled._data
        if np.isnan(data.values).any() or not data.target.classes:
            raise Refusal("needs classes as labels, and no missing cells", "dataset")
        if set(self.thresholds) - {f.name for f in data.features if f.categories is None}:
            raise Refusal("should name attributes that are numbers", "thresholds")
        return settled

    @cached_property
    def _data(self) -> Dataset:
        return source.load(self.dataset, MemoryContext(), "dataset")

    @cached_property
    def _names(self) -> list[str]:
        return [feature.name for feature in self._data.features]

    def _branches(self, attribute: int, threshold: float | None) -> tuple[list[str], RowNumbers]:
        """The branches' names, and each row's branch."""
        column = self._data.values[:, attribute]
        if threshold is not None:
            return list(_SIDES), (column > threshold).astype(np.intp)
        if categories := self._data.features[attribute].categories:
            return list(categories), column.astype(np.intp)
        values, codes = np.unique(column, return_inverse=True)
        return [text_of(plain(value)) for value in values.tolist()], codes

    def _gains(self, rows: RowNumbers, chosen: RowNumbers | None = None) -> dict[int, float]:
        """Of each attribute that divides the rows, and last of the division `chosen`."""
        from core.learning.tree.tree import information_gains

        inputs = self._data.values[rows]
        categorical = [name not in self.thresholds for name in self._names]
        if chosen is not None:
            inputs, categorical = np.column_stack([inputs, chosen[rows]]), [*categorical, True]
        return information_gains(inputs, np.array(categorical), self._data.target.codes[rows])

    def _best(self, rows: RowNumbers, depth: int) -> tuple[list[int], float, bool]:
        """The attributes that may be chosen here, their gain, and whether a leaf may stand."""
        rules = self.conventions
        gains = {} if depth == rules.max_depth else self._gains(rows)
        most = max(gains.values(), default=0.0)
        best = [index for index, gain in gains.items() if gain == most]
        best = {"any": best, "first": best[:1], "last": best[-1:]}[rules.split_ties]
        if not most and rules.zero_gain == "stop":
            best = []
        return best, most, not best or (not most and rules.zero_gain == "either")

    def _commonest(self, rows: RowNumbers) -> list[int]:
        counts = np.bincount(self._data.target.codes[rows])
        return list(np.flatnonzero(counts == counts.max()).tolist())

    def solve(self, context: Context) -> Json:
        return self._grow(np.arange(len(self._data)), 0)

    def _grow(self, rows: RowNumbers, depth: int) -> Json:
        best, most, _ = self._best(rows, depth)
        if not best:
            return self._data.target.classes[self._commonest(rows)[0]]
        node: dict[str, Json] = {"split": self._names[best[0]]}
        if node["split"] in self.thresholds:
            node["threshold"] = next(
                cut
                for cut in np.unique(self._data.values[rows, best[0]]).tolist()
                if self._gain(rows, self._branches(best[0], cut)[1]) == most
            )
        names, codes = self._branches(best[0], node.get("threshold"))
        parts = {name: rows[codes[rows] == code] for code, name in enumerate(names)}
        grown = {name: self._grow(part, depth + 1) for name, part in parts.items() if len(part)}
        return node | {"branches": grown}

    def _gain(self, rows: RowNumbers, codes: RowNumbers) -> float | None:
        return self._gains(rows, codes).get(len(self._names))

    def subject(self, shown: Json) -> list[display.Block]:
        return [display.data_table(shown["dataset"])]

    def rules(self, shown: Json) -> list[str]:
        rules = self.conventions
        ties = "any" if rules.split_ties == "any" else f"the {rules.split_ties} in the table"
        lines = [
            f"Split on an attribute of the greatest information gain; of several, take {ties}.",
            "Stop where all rows have one class, or no attribute divides them.",
            f"Where the greatest gain is zero, {_AT_ZERO_GAIN[rules.zero_gain]}.",
            "A leaf has a commonest class of its rows. A branch with no rows may be left out, or "
            "has a commonest class of its parent's rows.",
        ]
        if rules.max_depth is not None:
            lines.append(f"No path has more than {rules.max_depth} splits.")
        if self.thresholds:
            lines.append(f"Cut {', '.join(self.thresholds)} at a threshold, into <= and >.")
        return lines

    def form(self, context: Context) -> list[forms.FormField]:
        cuts = [0.0 if name in self.thresholds else None for name in self._names]
        attributes = [
            forms.Attribute(name=name, branches=self._branches(at, cut)[0], threshold=cut == 0)
            for at, (name, cut) in enumerate(zip(self._names, cuts, strict=True))
        ]
        classes = list(map(text_of, self._data.target.classes))
        return [forms.Tree(label="Tree", path=[], attributes=attributes, classes=classes)]

    def read(self, answer: Json, context: Context) -> Split | int:
        return self._read(reading.structure(answer), "")

    def judge(self, given: Split | int, context: Context) -> Verdict:
        flaw = self._flaw(given, np.arange(len(self._data)), [])
        return wrong(flaw) if flaw else RIGHT

    def _flaw(self, node: Split | int, rows: RowNumbers, path: list[str]) -> str | None:
        place = f"Where {' and '.join(path)}" if path else "At the root"
        best, most, may_stop = self._best(rows, len(path))
        if isinstance(node, int):
            if not may_stop:
                return f"{place}, the tree stops although the rule splits again."
            is_right = node in self._commonest(rows)
            return None if is_right else f"{place}, the leaf is not the commonest class."
        name = self._names[node.attribute]
        if not best:
            return f"{place}, the tree splits on {name} although the rule stops."
        if node.attribute not in best:
            return f"{place}, {name} is not what the rule of the greatest gain chooses."
        names, codes = self._branches(node.attribute, node.threshold)
        if node.threshold is not None and self._gain(rows, codes) != most:
            return f"{place}, this threshold does not give {name} its greatest gain."
        for code, value in enumerate(names):
            part, child = rows[codes[rows] == code], node.branches.get(code)
            test = f"= {value}" if node.threshold is None else f"{value} {node.threshold:g}"
            if not len(part):
                if child is not None and child not in self._commonest(rows):
                    return f"{place}, no row has {name} {test}, so it takes the commonest class."
            elif child is None:
                return f"{place}, the branch for {name} {test} is missing."
            elif flaw := self._flaw(child, part, [*path, f"{name} {test}"]):
                return flaw
        return None

    def _read(self, node: Json, field: str) -> Split | int:
        if not isinstance(node, dict):
            return reading.one_of(node, list(map(text_of, self._data.target.classes)), field)
        # {attribute: {value: tree}}, as textbooks' programs print it
        if len(node) == 1 and isinstance(next(iter(node.values())), dict):
            [(name, branches)] = node.items()
            node = {"split": name, "branches": branches}
        given = reading.fields(node, field, ["split", "branches"], ["threshold"])
        attribute = reading.one_of(given["split"], self._names, reading.within(field, "split"))
        if (self._names[attribute] in self.thresholds) != ("threshold" in given):
            raise Refusal("give a `threshold` for the attributes in `thresholds` only", field)
        threshold = None
        if "threshold" in given:
            exact = reading.number(given["threshold"], reading.within(field, "threshold"))
            threshold = number_in(str(exact)) or 0.0
        names, field = self._branches(attribute, threshold)[0], reading.within(field, "branches")
        if not isinstance(given["branches"], dict):
            raise Refusal("should be an object with a tree for each value", field)
        below: dict[str, Split | int] = {}
        for value, child in given["branches"].items():
            if not reading.is_blank(child):
                name = names[reading.one_of(value, names, field)]
                reading.add_once(below, name, self._read(child, f"{field}.{value[:40]}"), field)
        return Split(attribute, threshold, {names.index(n): child for n, child in below.items()})
