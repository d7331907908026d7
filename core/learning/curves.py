"""Learning curves: how a learner's test score grows with its training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.learning import scores
from core.learning.data.builtin import BuiltIn
from core.learning.encoding import Encoder
from core.learning.goal import Goal, Table
from core.learning.learner import Examples, Problem, Session, Targets
from core.learning.model import fit_model
from core.learning.model_types import settings_at
from core.learning.plan import Plan
from core.learning.splits import balanced_order


@dataclass(frozen=True)
class Trial:
    """Every learner and size sees the same trial; a size takes the first rows of `train`."""

    train: Table
    test: Table


def trial_from_table(
    table: Table, test: Table | None, most: int, test_rows: int, random: np.random.Generator
) -> Trial:
    """However the table is sorted, each size gets the classes in the proportions of the whole."""
    order = balanced_order(table.targets, random)
    return Trial(table.take(order[:most]), test or table.take(order[len(table) - test_rows :]))


def sample_of(problem: BuiltIn, rows: int, random: np.random.Generator) -> Table:
    sample = problem.sample(rows, random)
    return Table(sample.values, sample.target.codes)


class Curve:
    """One learner's scores at each size, a trial at a time: accuracy, or for regression RMSE."""

    def __init__(self, plan: Plan, goal: Goal, sizes: Sequence[int], whole: Table) -> None:
        """`whole` holds every value that a training row can have."""
        self.plan, self.goal = plan, goal
        self._shapes = [plan.shape_for(size) for size in sizes]
        self._encoder = self._encoder_for_any_rows(whole)
        self._columns = self._encoder.columns() if self._encoder else ()

    def scores(self, trial: Trial, session: Session) -> Iterator[float]:
        if self._encoder and not self._gaps_matter(trial.test):
            answers = self._answers_encoding_once(self._encoder, trial, session)
        else:
            answers = self._answers_encoding_anew(trial, session)
        for answer in answers:
            if self.goal.task == "regression":
                yield scores.regression_error(answer, trial.test.targets).rmse
            else:
                yield scores.accuracy(answer, trial.test.targets)

    def _answers_encoding_anew(self, trial: Trial, session: Session) -> Iterator[Targets]:
        for shape in self._shapes:
            model, _ = fit_model(self.plan, self.goal, trial.train.take(slice(shape.rows)), session)
            yield model.predict(trial.test.values, session, "test")

    def _answers_encoding_once(
        self, encoder: Encoder, trial: Trial, session: Session
    ) -> Iterator[Targets]:
        learner, targets, classes = self.plan.learner, trial.train.targets, self.goal.classes[0]
        inputs = encoder.encode(trial.train.values, "dataset")
        tested = encoder.encode(trial.test.values, "test")
        with settings_at(self.plan.field):
            for shape in self._shapes:
                examples = Examples(inputs[: shape.rows], targets[: shape.rows])
                fitted = learner.fit(
                    Problem(shape, examples, None, self._columns, classes), session
                )
                yield learner.predict(fitted, tested, session)

    def _encoder_for_any_rows(self, whole: Table) -> Encoder | None:
        """The encoder, if no choice of training rows could change it."""
        plan = self.plan
        validates = any(plan.learner.held_out(shape) for shape in self._shapes)
        if validates or plan.layout.pixels or self.goal.task != "classification":
            return None
        if self._gaps_matter(whole) or not plan.layout.leaves_unscaled(whole.values):
            return None
        return Encoder.fit(plan.layout, whole.values)

    def _gaps_matter(self, table: Table) -> bool:
        return self.plan.layout.form == "vectors" and bool(np.isnan(table.values).any())
