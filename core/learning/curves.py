"""Learning curves: how a learner's test score grows with its training rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.data.builtin import BuiltIn
from core.data.dataset import Dataset
from core.learning import scores
from core.learning.encoding import Encoder
from core.learning.learner import Examples, Matrix, Problem, Session, Targets, settings_at
from core.learning.model import prepare
from core.learning.pipeline import Pipeline
from core.learning.splits import Indices, RawExamples, balanced_order, split
from core.learning.targets import TargetEncoder

_MOST_LISTED_INPUTS = 16_384
_MOST_CELLS_KEPT = 1_000_000


@dataclass(frozen=True)
class Trial:
    """Every learner and size sees the same trial; a size takes the first rows of `train`."""

    pool: RawExamples
    train: Indices
    test_pool: RawExamples
    test: Indices


Draw = Callable[[np.random.Generator], Trial]


def table_trials(table: RawExamples, test: RawExamples | None, most: int, test_rows: int) -> Draw:
    """However the table is sorted, each size gets the classes in the proportions of the whole."""

    table = table if test else table.with_copies()

    def draw(random: np.random.Generator) -> Trial:
        if table.groups is not None:
            kept, held = split(table.targets, test_rows, random, table.groups)
            # If whole groups leave too few rows for the largest size, some are taken twice.
            order = np.resize(kept[balanced_order(table.targets[kept], random)], most)
            return Trial(table, order, table, held)
        order = balanced_order(table.targets, random)
        held = np.arange(len(test)) if test else order[len(table) - test_rows :]
        return Trial(table, order[:most], test or table, held)

    return draw


def fresh_trials(problem: BuiltIn, test: RawExamples | None, most: int, test_rows: int) -> Draw:
    """Independent uniform rows. A small problem is listed once, and rows are picked from that."""
    drawn = most + (0 if test else test_rows)
    listed = _table(problem.everything()) if problem.population <= _MOST_LISTED_INPUTS else None

    def draw(random: np.random.Generator) -> Trial:
        pool = listed or _table(problem.sample(drawn, random))
        rows = random.integers(len(pool), size=drawn) if listed else np.arange(drawn)
        return Trial(pool, rows[:most], test or pool, np.arange(len(test)) if test else rows[most:])

    return draw


def _table(dataset: Dataset) -> RawExamples:
    return RawExamples(dataset.values, dataset.target.codes)


class Curve:
    """One learner's scores at each size, a trial at a time: accuracy, or for regression RMSE."""

    def __init__(
        self,
        pipeline: Pipeline,
        target_encoder: TargetEncoder,
        sizes: Sequence[int],
        kinds: Sequence[RawExamples],
    ) -> None:
        """`kinds` hold every value that a row can have, with those to train on first."""
        self.pipeline, self.target_encoder = pipeline, target_encoder
        self._shapes = [pipeline.shape_for(size) for size in sizes]
        self._encoder = self._encoder_for_any_rows(kinds)
        self._columns = self._encoder.columns() if self._encoder else ()
        self._encoded: tuple[RawExamples, Matrix] | None = None

    def scores(self, trial: Trial, session: Session) -> Iterator[float]:
        wanted = trial.test_pool.targets[trial.test]
        if self._encoder:
            answers = self._answers_encoding_once(self._encoder, trial, session)
        else:
            answers = self._answers_encoding_anew(trial, session)
        for answer in answers:
            if self.target_encoder.task == "regression":
                yield scores.regression_error(answer, wanted).rmse
            else:
                yield scores.accuracy(answer, wanted)

    def _answers_encoding_anew(self, trial: Trial, session: Session) -> Iterator[Targets]:
        train, tested = trial.pool.take(trial.train), trial.test_pool.values[trial.test]
        for shape in self._shapes:
            rows = train.take(slice(shape.rows))
            model = prepare(self.pipeline, self.target_encoder, rows, session).fit(
                self.pipeline, session
            )
            yield model.predict(tested, session, "test")
            del model  # Or it would stay in memory through the next fit.

    def _answers_encoding_once(
        self, encoder: Encoder, trial: Trial, session: Session
    ) -> Iterator[Targets]:
        learner, classes = self.pipeline.learner, self.target_encoder.classes[0]
        inputs = self._inputs(encoder, trial.pool, trial.train)
        tested = self._inputs(encoder, trial.test_pool, trial.test)
        targets, groups = trial.pool.targets[trial.train], trial.pool.groups
        with settings_at(self.pipeline.field):
            for shape in self._shapes:
                examples = Examples(inputs[: shape.rows], targets[: shape.rows])
                copies = None if groups is None else groups[trial.train[: shape.rows]]
                problem = Problem(shape, examples, None, self._columns, classes, groups=copies)
                yield learner.predict(learner.fit(problem, session), tested, session)

    def _inputs(self, encoder: Encoder, pool: RawExamples, rows: Indices) -> Matrix:
        """A small pool is encoded whole and kept, since the next trial mostly has the same."""
        if len(pool) * self.pipeline.layout.width > _MOST_CELLS_KEPT:
            return encoder.encode(pool.values[rows], "dataset")
        if self._encoded is None or self._encoded[0] is not pool:
            self._encoded = pool, encoder.encode(pool.values, "dataset")
        return self._encoded[1].take(rows, axis=0)

    def _encoder_for_any_rows(self, kinds: Sequence[RawExamples]) -> Encoder | None:
        """The encoder, if no choice of training rows could change what it does."""
        layout, values = self.pipeline.layout, kinds[0].values
        validates = any(self.pipeline.learner.held_out(shape) for shape in self._shapes)
        if validates or layout.pixels or self.target_encoder.task != "classification":
            return None
        fills = layout.form == "vectors" and any(np.isnan(table.values).any() for table in kinds)
        return None if fills or not layout.leaves_unscaled(values) else Encoder.fit(layout, values)
